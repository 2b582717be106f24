"""Drawing panels, in one style. Nothing here computes a statistic."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure

from ..errors import InvalidArgumentError
from ..linalg.arrays import Array
from .layout import LITERAL_TEXT, arrange_axes, label_axes
from .panel import MAX_POINT_COUNT, Panel

# One meaning for each colour and line, from Okabe and Ito's colour-blind-safe set.
DATA = "#66717e"
LINE: dict[str, Any] = {"color": "#0072b2", "linewidth": 1.4, "label": "fitted model"}
SMOOTHER: dict[str, Any] = {"color": "#d55e00", "linewidth": 2.6, "label": "smoother"}
TRUTH: dict[str, Any] = {"color": "black", "linewidth": 1.5, "linestyle": "--", "label": "truth"}
SMOOTHER["zorder"] = 1.9  # under the thinner lines, which it would hide
MEANS: dict[str, Any] = {"color": "#2f3740", "markersize": 4, "label": "binned means"}
DENSITY_COLORMAP = LinearSegmentedColormap.from_list("density", ["#d9dde1", "#7f8994"])
BAND_OPACITY = 0.22
GOLDEN_RATIO_CONJUGATE = 0.618034


class AutoClosingFigure(Figure):
    """A figure that closes when a notebook displays it, so that it is not displayed twice."""

    def _repr_html_(self) -> None:
        plt.close(self)


def draw_panels(
    panels: Sequence[Panel],
    axes: Any = None,
    column_count: int | None = None,
    *,
    hide_ticks: bool = False,
) -> Figure:
    """Draw on the given `axes`, or on a new figure that is narrow enough for a small screen."""
    panel_count = len(panels)
    if axes is not None:
        grid = list(np.ravel(axes))[:panel_count]
        if len(grid) < panel_count:
            raise InvalidArgumentError(
                f"{panel_count} panels need as many axes; got {len(grid)}. Use terms=."
            )
        fill_axes(grid, panels, hide_ticks)
        return grid[0].figure.figure

    column_count = min(panel_count, column_count or choose_column_count(panel_count))
    width, panel_height = choose_dimensions(panel_count, column_count, hide_ticks)
    figure = plt.figure(figsize=(width, 4), layout="none", FigureClass=AutoClosingFigure)
    row_count = math.ceil(panel_count / column_count)
    grid = [figure.add_subplot(row_count, column_count, i + 1) for i in range(panel_count)]
    # Only the first panel of each row keeps its y label.
    panels = [replace(p, ylabel="") if i % column_count else p for i, p in enumerate(panels)]
    fill_axes(grid, panels, hide_ticks)
    add_legend(figure)
    arrange_axes(grid, column_count, panel_height)
    return figure


def choose_column_count(panel_count: int) -> int:
    if panel_count in (2, 4):
        return 2
    return 3 if panel_count <= 12 else 5


def choose_dimensions(panel_count: int, column_count: int, hide_ticks: bool) -> tuple[float, float]:
    """Return the figure's width and each panel's height, in inches."""
    if hide_ticks:
        return 6.4, 1.1
    if panel_count == 1:
        return 5.2, 2.9
    return max(6.4, 2.4 * column_count), 2.0


def fill_axes(grid: Sequence[Axes], panels: Sequence[Panel], hide_ticks: bool) -> None:
    pairs = list(zip(grid, panels, strict=True))
    for ax, panel in pairs:
        draw_panel(ax, panel)
    for group in {panel.group for panel in panels} - {""}:
        share_limits([ax for ax, panel in pairs if panel.group == group])
    for ax, panel in pairs:
        label_axes(ax, panel)
        if hide_ticks:
            ax.set(xticks=[], yticks=[])


def add_legend(figure: Figure) -> None:
    """Add one legend under the figure, with an entry for each label on any of its axes."""
    handles_by_label: dict[str, Any] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        handles_by_label.update(zip(labels, handles, strict=True))
    style: dict[str, Any] = {"ncols": 2 if len(handles_by_label) == 4 else 3, "frameon": False}
    figure.legend(handles_by_label.values(), handles_by_label, loc="outside lower center", **style)


def draw_panel(ax: Axes, panel: Panel) -> None:
    if panel.means is not None:
        draw_means(ax, panel.means)
    elif len(panel.x):
        x = panel.x + compute_jitter(len(panel.x)) if panel.levels else panel.x
        draw_points(ax, x, panel.y, panel.weights, panel.limits)
        if panel.points_label:
            ax.collections[-1].set_label(panel.points_label)
    line = panel.line
    style: dict[str, Any] = LINE | {"label": panel.line_label}
    if panel.levels:
        draw_level_heights(ax, line, style)
    else:
        draw_curve(ax, line, style)
    draw_curve(ax, panel.smoother, SMOOTHER)
    draw_curve(ax, panel.truth, TRUTH)
    if not len(panel.x):  # with no points, the band sets the axis limits
        ax.update_datalim(np.c_[np.r_[line.x, line.x], np.r_[line.lower, line.upper]])
        ax.autoscale_view()
    if panel.limits is not None:
        limit_y_axis(ax, panel.y, *panel.limits)
    label_rows(ax, panel)


def compute_jitter(point_count: int) -> Array:
    """Return offsets that fill ±0.25 evenly with no random draw: a low-discrepancy sequence."""
    return 0.5 * (np.arange(point_count) * GOLDEN_RATIO_CONJUGATE % 1 - 0.5)


def draw_points(ax: Axes, x: Array, y: Array, weights: Any = None, limits: Any = None) -> None:
    """Draw points with areas by weight or, above MAX_POINT_COUNT, their density within `limits`."""
    if len(x) > MAX_POINT_COUNT:
        draw_density(ax, x, y, limits or (y.min(), y.max()))
        return
    area: Any = np.clip(500 / np.sqrt(len(x)), 6, 28) * (0.6 if len(x) > 500 else 1)
    if weights is not None:
        area = area * np.clip(weights / weights.mean(), 0.2, 8)
    ax.scatter(x, y, s=area, color=DATA, alpha=np.clip(150 / len(x), 0.2, 0.8), linewidths=0)


def draw_density(ax: Axes, x: Array, y: Array, y_range: Any) -> None:
    """Draw a 2D histogram on a log scale, so that a single outlier is still visible."""
    counts, x_edges, y_edges = np.histogram2d(x, y, 80, [(x.min(), x.max()), y_range])
    nonzero_counts = np.ma.masked_equal(counts.T, 0)
    ax.pcolormesh(x_edges, y_edges, nonzero_counts, cmap=DENSITY_COLORMAP, norm=LogNorm())
    ax.use_sticky_edges = False


def draw_means(ax: Axes, means: pd.DataFrame) -> None:
    """Draw means with error bars. The axis fits the typical interval, and may clip a wide one."""
    x, y, lower, upper = means.to_numpy().T
    ax.plot(x, y, "o", zorder=3, **MEANS)
    bars = np.c_[x, lower, x, upper].reshape(-1, 2, 2)
    ax.add_collection(LineCollection(list(bars), color=DATA, linewidth=1), autolim=False)
    margin = np.minimum(upper - y, 1.5 * np.median(upper - y))
    ax.update_datalim(np.c_[np.r_[x, x], np.r_[y - margin, y + margin]])


def draw_curve(ax: Axes, curve: pd.DataFrame | None, style: dict[str, Any]) -> None:
    """Draw a curve and any band. The band sets no axis limit, since it may be very wide."""
    if curve is None:
        return
    x = curve.x.to_numpy()
    ax.plot(x, curve.y.to_numpy(), **style)
    if "lower" in curve:
        outline = np.c_[np.r_[x, x[::-1]], np.r_[curve.lower, curve.upper.to_numpy()[::-1]]]
        ax.add_artist(plt.Polygon(outline, color=style["color"], alpha=BAND_OPACITY, linewidth=0))


def draw_level_heights(ax: Axes, heights: pd.DataFrame, style: dict[str, Any]) -> None:
    """Draw a horizontal line for each level of a factor, and any interval as a box behind it."""
    ax.hlines(heights.y, heights.x - 0.4, heights.x + 0.4, **style)
    if "lower" in heights:
        lengths = heights.upper - heights.lower
        ax.bar(heights.x, lengths, 0.8, heights.lower, color=style["color"], alpha=BAND_OPACITY)
        ax.use_sticky_edges = False


def limit_y_axis(ax: Axes, y: Array, low: float, high: float) -> None:
    if hidden_count := np.sum((y < low) | (y > high)):
        ax.set_ylim(low, high)
        note = f"{hidden_count:,} beyond the axis"
        ax.text(0.98, 0.02, note, transform=ax.transAxes, ha="right", fontsize="small")


def label_rows(ax: Axes, panel: Panel) -> None:
    """Circle and name the labelled rows, with the text facing inward and stacked from the top."""
    text_y = np.inf
    for row in sorted(panel.labels, key=lambda row: -panel.y[row]):
        x, y = panel.x[row], panel.y[row]
        direction = -1 if x > (panel.x.min() + panel.x.max()) / 2 else 1
        text_x = x + direction * 0.04 * np.ptp(panel.x)
        text_y = min(y, text_y - 0.08 * np.ptp(panel.y))
        alignment: dict[str, Any] = {"ha": "right" if direction < 0 else "left", "va": "center"}
        ax.plot(x, y, "o", color="black", fillstyle="none", markersize=7)
        ax.text(text_x, text_y, panel.labels[row], fontsize="small", **(LITERAL_TEXT | alignment))


def share_limits(axes: Sequence[Axes]) -> None:
    """Give these axes the same ranges. Autoscaling stays on, so later points are not clipped."""
    limits = np.array([np.c_[ax.get_xlim(), ax.get_ylim()] for ax in axes])
    low, high = limits.min(axis=(0, 1)), limits.max(axis=(0, 1))
    for ax in axes:
        margins = np.array(ax.margins())
        padding = (high - low) * margins / (1 + 2 * margins)  # which autoscaling adds back
        ax.update_datalim([low + padding, high - padding])
        ax.set_xlim(low[0], high[0], auto=None)
        ax.set_ylim(low[1], high[1], auto=None)
