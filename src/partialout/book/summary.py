"""A figure as text, so that nbval can tell when what it shows has changed.

The summary depends on the plotted numbers, the labels and each artist's style, never on fonts,
figure size or dpi.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection, PathCollection, QuadMesh
from matplotlib.colors import to_hex, to_rgba
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Patch
from matplotlib.text import Annotation, Text
from matplotlib.ticker import ScalarFormatter

SUMMARY_HEADING = "Figure summary"
SIGNIFICANT_DIGITS = 5
ROUNDING_OFFSET = 0.0137  # keeps round data, such as 0.125, away from rounding boundaries


def summarize_figure(figure: Figure) -> str:
    lines = [SUMMARY_HEADING]
    for number, ax in enumerate(figure.axes, start=1):
        lines += [
            f"axes {number}{describe_appearance(ax)}",
            *(f"  {line}" for line in describe_axes(ax)),
        ]
    lines += [f"text {text.get_text()!r}{describe_appearance(text)}" for text in figure.texts]
    lines += [describe_legend(legend) for legend in figure.legends]
    return "\n".join(lines)


def describe_axes(ax: Axes) -> Iterator[str]:
    for line in ax.lines:
        yield f"line {describe_points(line.get_xydata())}{describe_appearance(line)}"
    for collection in ax.collections:
        description = describe_collection(collection) + describe_appearance(collection)
        yield f"{type(collection).__name__} {description}"
    if vertices := [get_vertices(patch) for patch in ax.patches]:
        appearances = "".join(
            f"{text} ×{len(list(run))}"
            for text, run in groupby(map(describe_appearance, ax.patches))
        )
        yield f"{len(vertices)} patches {describe_points(np.vstack(vertices))}{appearances}"
    for image in ax.images:
        values, extent = describe_values(image.get_array()), format_rounded(image.get_extent())
        yield f"image {values} at {extent}{describe_appearance(image)}"
    for text in ax.texts:
        position = [*text.get_position(), *(text.xy if isinstance(text, Annotation) else ())]
        yield f"text {text.get_text()!r} at {format_rounded(position)}{describe_appearance(text)}"
    for name, axis in (("x", ax.xaxis), ("y", ax.yaxis)):
        scale, limits = axis.get_scale(), format_rounded(axis.get_view_interval())
        is_numeric = isinstance(axis.get_major_formatter(), ScalarFormatter)
        is_automatic = type(axis.get_major_locator()).__name__ == "AutoLocator"
        has_text_ticks = scale == "linear" and not is_numeric and not is_automatic
        ticks = [tick.get_text() for tick in axis.get_ticklabels()] if has_text_ticks else ""
        yield f"{name} axis {axis.get_label_text()!r}, {scale}, {limits} {ticks}".strip()
    if titles := [title for side in ("left", "center", "right") if (title := ax.get_title(side))]:
        yield f"title {titles}"
    if legend := ax.get_legend():
        yield describe_legend(legend)


def describe_legend(legend: Any) -> str:
    return f"legend {[text.get_text() for text in legend.get_texts()]}{describe_appearance(legend)}"


def describe_appearance(artist: Artist) -> str:
    """Describe the artist's visibility and style, on which prose such as "the blue line" relies."""
    if not artist.get_visible() or np.all(artist.get_alpha() == 0):
        return "; hidden"
    parts = describe_style(artist)
    return f"; {' '.join(parts)}" if parts else ""


def describe_style(artist: Any) -> list[str]:
    if isinstance(artist, Line2D):
        return describe_line_style(artist)
    if isinstance(artist, Collection | AxesImage) and artist.get_array() is not None:
        return [artist.get_cmap().name]  # its colours follow from its values
    if isinstance(artist, Collection | Patch):
        return describe_shape_style(artist)
    return [describe_colours(to_rgba(artist.get_color()))] if isinstance(artist, Text) else []


def describe_line_style(line: Line2D) -> list[str]:
    colour = describe_colours(to_rgba(line.get_color(), line.get_alpha()))
    parts = [colour, f"{line.get_linestyle()} {line.get_linewidth():.3g}"]
    if line.get_marker() != "None":
        parts.append(f"{line.get_marker()} {line.get_markersize():.3g} {line.get_fillstyle()}")
    return parts


def describe_shape_style(shape: Any) -> list[str]:
    fill, edge = describe_colours(shape.get_facecolor()), describe_colours(shape.get_edgecolor())
    parts = [f"fill {fill}", f"edge {edge} {np.max(shape.get_linewidth(), initial=0):.3g}"]
    if isinstance(shape, Patch):
        parts.append(str(shape.get_linestyle()))
    elif any(dashes for _, dashes in shape.get_linestyle()):
        parts.append("dashed")
    if isinstance(shape, PathCollection):
        vertex_count = sum(len(path) for path in shape.get_paths())  # identifies the marker
        parts.append(f"size {shape.get_sizes().max(initial=0):.3g} corners {vertex_count}")
    return parts


def describe_colours(rgba: Any) -> str:
    """Return the hex code of a single colour, or a description of several colours' channels."""
    rows = np.reshape(rgba, (-1, 4))
    if len(rows) and (rows == rows[0]).all():
        return to_hex(rows[0], keep_alpha=True)
    return describe_values(rows)


def get_vertices(patch: Any) -> Any:
    if isinstance(patch, FancyArrowPatch):
        raise ValueError("An arrow's outline depends on the dpi. Draw it with ax.annotate.")
    return patch.get_patch_transform().transform(patch.get_path().vertices)


def describe_collection(collection: Collection) -> str:
    points: Any
    if isinstance(collection, QuadMesh):
        points = collection.get_coordinates()
    else:
        points = [path.vertices for path in collection.get_paths()]
        if isinstance(collection, PathCollection) or np.any(collection.get_offsets()):
            points = [collection.get_offsets()]
        points = np.vstack([np.empty((0, 2)), *points])
    text = describe_points(points)
    if isinstance(collection, PathCollection) and len(collection.get_sizes()) > 1:
        text += f"; sizes {describe_values(collection.get_sizes())}"
    values = collection.get_array()
    return text if values is None else f"{text}; shades {describe_values(values)}"


def describe_points(points: Any) -> str:
    x, y = np.reshape(points, (-1, 2)).T
    return f"n={len(x)}; x {describe_values(x)}; y {describe_values(y)}"


def describe_values(values: Any) -> str:
    """Describe the mean, the SD, and a weighted sum that detects one changed or swapped value."""
    values = np.ma.masked_invalid(np.ma.ravel(values).astype(float))
    if not values.count():
        return "empty"
    weights = 1 + np.arange(len(values)) * 0.618034 % 1
    return format_rounded(
        [values.mean(), values.std(), np.sum(weights * values)], np.abs(values).max()
    )


def format_rounded(numbers: Any, scale: float | None = None) -> str:
    """Round `numbers` relative to `scale`, so that floating-point noise around zero reads 0."""
    scale = np.abs(numbers).max() if scale is None else scale
    exponent = int(np.floor(np.log10(max(scale, 1e-4)) + ROUNDING_OFFSET))
    decimal_count = SIGNIFICANT_DIGITS - 1 - exponent
    steps = np.floor(np.asarray(numbers, dtype=float) * 10.0**decimal_count + 0.5 + ROUNDING_OFFSET)
    return " ".join(f"{step / 10.0**decimal_count:.12g}" for step in steps)
