"""A slider figure's frames, as a static image, a text summary and data for the page.

A notebook stores the image as the output and the page's data as its metadata. nbval compares
neither, but it compares the summary, which covers every frame.
"""

import base64
import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from ...linalg.arrays import Array
from ...plots import drawing
from ...plots.panel import Panel
from ..style import GROUPS
from ..summary import SUMMARY_HEADING, describe_points, format_rounded

ZERO_LINE = {"color": "black", "linewidth": 0.8, "label": "zero"}
CURVE_STYLES = {
    "line": drawing.LINE,
    "smoother": drawing.SMOOTHER,
    "truth": drawing.TRUTH,
    "zero": ZERO_LINE,
}
AXIS_STEP_COUNT = 1000  # the page positions a point to a thousandth of its axis
CURVE_POINT_COUNT = 40
METADATA_KEY = "slider"  # of a stored output


@dataclass(frozen=True)
class View:
    """A panel, and the limits of its axes."""

    panel: Panel
    x_limits: Array
    y_limits: Array
    has_zero_line: bool = False

    def get_curves(self) -> dict[str, pd.DataFrame]:
        panel = self.panel
        zero = pd.DataFrame({"x": self.x_limits, "y": 0.0}) if self.has_zero_line else None
        curves = {
            "line": panel.line,
            "smoother": panel.smoother,
            "truth": panel.truth,
            "zero": zero,
        }
        return {name: curve for name, curve in curves.items() if curve is not None}

    def format_overflow_note(self) -> str:
        low, high = self.y_limits
        clipped_count = np.sum((self.panel.y < low) | (self.panel.y > high))
        return f"{clipped_count:,} beyond the axis" if clipped_count else ""


@dataclass(frozen=True)
class Frame:
    """One position of the slider."""

    setting: str
    views: list[View]


@dataclass(frozen=True, repr=False)
class SliderFigure:
    """A slider's label and frames, those that the static image shows, and each point's group."""

    label: str
    frames: list[Frame]
    static_indices: list[int]
    groups: pd.Series | None = None

    def __repr__(self) -> str:
        return "\n".join(summarize_frames(self))

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        data = json.dumps(serialize_slider(self), separators=(",", ":"), ensure_ascii=False)
        return {"image/png": encode_palette_png(draw_static_figure(self))}, {METADATA_KEY: data}

    def split_groups(self, panel: Panel) -> Iterator[tuple[Array, Array, dict[str, Any]]]:
        """Yield the points of each group, with its style. Ungrouped points have no style."""
        if self.groups is None:
            yield panel.x, panel.y, {}
            return
        for name, style in zip(self.groups.cat.categories, GROUPS, strict=False):
            row_mask = (self.groups == name).to_numpy()
            yield panel.x[row_mask], panel.y[row_mask], {**style, "label": str(name)}


def compute_limits(values: Array) -> Array:
    """Return the range of `values`, with a 5% margin on each side."""
    return np.array([values.min(), values.max()]) + np.ptp(values) * np.array([-0.05, 0.05])


def summarize_frames(slider: SliderFigure) -> Iterator[str]:
    yield f"{SUMMARY_HEADING}: {slider.label!r}, with stills of frames {slider.static_indices}"
    for frame in slider.frames:
        yield frame.setting
        for view in frame.views:
            panel = view.panel
            yield f"  {panel.title!r}: {panel.ylabel!r} against {panel.xlabel!r}"
            yield f"    from {format_rounded(view.x_limits)} by {format_rounded(view.y_limits)}"
            for x, y, style in slider.split_groups(panel):
                yield f"    {style.get('label', 'points')} {describe_points(np.c_[x, y])}"
            for name, curve in view.get_curves().items():
                for column in curve.columns.drop("x"):
                    yield f"    {name} {column} {describe_points(curve[['x', column]].to_numpy())}"


def draw_static_figure(slider: SliderFigure) -> Figure:
    """Draw the frames at `slider.static_indices`, a column each."""
    frames = [slider.frames[i] for i in slider.static_indices]
    row_count = len(frames[0].views)
    figure = Figure(figsize=(7.2, 1.95 * row_count + 1), layout="constrained")
    grid = figure.subplots(row_count, len(frames), squeeze=False)
    for frame, column in zip(frames, grid.T, strict=True):
        for view, ax in zip(frame.views, column, strict=True):
            draw_view(ax, view, slider)
        heading = frame.setting.replace(", ", "\n")
        column[0].set_title(f"{heading}\n{column[0].get_title()}", **drawing.LITERAL_TEXT)
    drawing.add_legend(figure)
    return figure


def draw_view(ax: Axes, view: View, slider: SliderFigure) -> None:
    for x, y, style in slider.split_groups(view.panel):
        if style:
            ax.scatter(x, y, s=10, alpha=0.7, linewidths=0, **style)
        elif len(x):
            drawing.draw_points(ax, x, y)
    for name, curve in view.get_curves().items():
        drawing.draw_curve(ax, curve, CURVE_STYLES[name])
    drawing.label_axes(ax, view.panel)
    ax.set(xlim=view.x_limits, ylim=view.y_limits)
    drawing.limit_y_axis(ax, view.panel.y, *view.y_limits)
    for label in (ax.xaxis.label, ax.yaxis.label):
        label.set_text(label.get_text().replace("\n", " ").replace(", ", ",\n"))


def encode_palette_png(figure: Figure) -> str:
    """Return `figure` as a base64 PNG with a palette, which is a third of the size of RGBA."""
    rgba_buffer, palette_buffer = io.BytesIO(), io.BytesIO()
    figure.savefig(rgba_buffer, format="png", pil_kwargs={"compress_level": 0})
    image = Image.open(rgba_buffer).convert("RGB")
    image.quantize(128, Image.Quantize.MAXCOVERAGE).save(palette_buffer, "png")
    return base64.b64encode(palette_buffer.getvalue()).decode()


def serialize_slider(slider: SliderFigure) -> dict[str, Any]:
    """Return what _static/sliders.js draws. Frames share arrays, by their index in one list."""
    arrays: dict[str, int] = {}
    frames = [
        {
            "setting": frame.setting,
            "views": [serialize_view(v, slider, arrays) for v in frame.views],
        }
        for frame in slider.frames
    ]
    return {
        "label": slider.label,
        "steps": AXIS_STEP_COUNT,
        "frames": frames,
        "arrays": list(arrays),
    }


def serialize_view(view: View, slider: SliderFigure, arrays: dict[str, int]) -> dict[str, Any]:
    def store_array(values: Any, limits: Array) -> int:
        max_position = 30 * AXIS_STEP_COUNT  # fits in an int16
        positions = np.clip(compute_positions(values, limits), -max_position, max_position)
        text = base64.b64encode(positions.astype("<i2").tobytes()).decode()
        return arrays.setdefault(text, len(arrays))

    panel, points, curves = view.panel, [], []
    for x, y, style in slider.split_groups(panel):
        point_style = style or {"color": drawing.DATA, "marker": "o"}
        points.append(
            {**point_style, "x": store_array(x, view.x_limits), "y": store_array(y, view.y_limits)}
        )
    for name, curve in view.get_curves().items():
        indices = np.unique(np.linspace(0, len(curve) - 1, CURVE_POINT_COUNT).astype(int))
        column_limits = {
            column: view.x_limits if column == "x" else view.y_limits for column in curve
        }
        curves.append(
            CURVE_STYLES[name]
            | {c: store_array(curve[c].iloc[indices], column_limits[c]) for c in column_limits}
        )
    return {
        "title": panel.title,
        "note": view.format_overflow_note(),
        "x": serialize_axis(panel.xlabel, view.x_limits),
        "y": serialize_axis(panel.ylabel, view.y_limits),
        "points": points,
        "curves": curves,
    }


def compute_positions(values: Any, limits: Array) -> Array:
    """Scale `values` so that `limits` map to 0 and `AXIS_STEP_COUNT`, and round them."""
    return np.rint(AXIS_STEP_COUNT * (np.asarray(values) - limits[0]) / np.ptp(limits))


def serialize_axis(label: str, limits: Array) -> dict[str, Any]:
    ticks = np.asarray(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(*limits))
    ticks = ticks[(ticks >= limits[0]) & (ticks <= limits[1])]
    labels = [f"{tick:zg}".replace("-", "−") for tick in ticks]
    positions = compute_positions(ticks, limits).astype(int).tolist()
    return {"label": label, "ticks": list(zip(positions, labels, strict=True))}
