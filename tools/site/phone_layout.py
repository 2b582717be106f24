"""A figure's layout for a phone: narrow, with stacked panels and legible labels.

Only the site's build makes these. It calls `install_display_hook` in each notebook's kernel.
"""

import base64
import copy
import hashlib
import json
import math
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec

from . import phone_labels

WIDTH = 3.9  # inches, which a 360-pixel screen shows in 300 pixels or more
DPI = 180
MAX_STACKED_PANEL_COUNT = 9  # more panels than this are set in two or three columns
MAX_PANEL_HEIGHT = 2.6  # inches, labels included
PANEL_GAP = 0.22  # inches between one panel's axis label and the next one's title

type Panels = dict[SubplotSpec, list[Axes]]  # twin axes share a grid cell


def install_display_hook(shell: Any, output_directory: str) -> None:
    """Make the IPython `shell` save a phone layout of every figure that it displays as a PNG."""
    Path(output_directory).mkdir(parents=True, exist_ok=True)
    format_object = shell.display_formatter.format

    def format_and_save(value: object, *args: Any, **kwargs: Any) -> tuple[dict, dict]:
        bundle, metadata = format_object(value, *args, **kwargs)
        if isinstance(value, Figure) and "image/png" in bundle:
            file_name = build_file_name(base64.b64decode(bundle["image/png"]))
            save_phone_layout(value, Path(output_directory, file_name))
        return bundle, metadata

    shell.display_formatter.format = format_and_save


def build_file_name(full_size_png: bytes) -> str:
    return f"{hashlib.sha256(full_size_png).hexdigest()[:20]}-phone.png"


def save_phone_layout(figure: Figure, path: Path) -> None:
    """Write a PNG whose "Description" is the JSON of `metadata` below."""
    phone_figure = build_phone_figure(figure)
    phone_figure.canvas.draw()
    has_rotated_ticks = phone_labels.rotate_overlapping_ticks(phone_figure)
    if has_rotated_ticks or phone_labels.find_clipped_labels(phone_figure):
        phone_figure.draw_without_rendering()  # constrained layout converges over several passes
        phone_figure.canvas.draw()
    metadata = {
        "min_font_size": phone_labels.find_min_font_size(phone_figure),
        "clipped_labels": phone_labels.find_clipped_labels(phone_figure),
        "is_stacked": count_columns(phone_figure) != count_columns(figure),
    }
    pixels = phone_figure.canvas.buffer_rgba()  # type: ignore[attr-defined]
    plt.imsave(path, pixels, dpi=DPI, metadata={"Description": json.dumps(metadata)})


def copy_figure(figure: Figure) -> Figure:
    """Return a deep copy with an Agg canvas, which pyplot does not manage."""
    # A categorical axis's units hold an itertools.count, which cannot be copied, so share them.
    memo = {id(axis.units): axis.units for axis in figure.findobj(Axis)}
    figure_copy = copy.deepcopy(figure, memo)
    plt.close(figure_copy)  # pyplot registers the copy of any figure that it manages
    FigureCanvasAgg(figure_copy)
    return figure_copy


def build_phone_figure(figure: Figure) -> Figure:
    """Return a copy of `figure` that is `WIDTH` inches wide."""
    phone_figure = copy_figure(figure)
    phone_figure.set_dpi(DPI)
    phone_figure.set_layout_engine("constrained")
    panels = find_panels(phone_figure)
    is_diagram = not any(ax.axison for ax in figure.axes)
    if can_stack(phone_figure, panels):
        height = stack_panels(phone_figure, panels)
    elif count_columns(figure) == 1 and (len(panels) > 1 or is_diagram):
        height = figure.get_figheight()  # rows of text or of panels keep their height
    else:
        height = figure.get_figheight() * min(1, 1.25 * WIDTH / figure.get_figwidth())
    phone_figure.set_size_inches(WIDTH, height)
    phone_labels.enlarge_fonts(phone_figure)
    phone_labels.wrap_labels(phone_figure, count_columns(phone_figure))
    phone_figure.set_figheight(height + phone_labels.rebuild_legends(phone_figure))
    return phone_figure


def find_panels(figure: Figure) -> Panels:
    """Return the visible axes in each cell of the figure's grid, in reading order."""
    panels: Panels = {}
    for ax in figure.axes:
        if (spec := ax.get_subplotspec()) is not None and ax.get_visible():
            panels.setdefault(spec, []).append(ax)
    return dict(sorted(panels.items(), key=lambda item: item[0].num1))


def count_columns(figure: Figure) -> int:
    return max((spec.get_geometry()[1] for spec in find_panels(figure)), default=1)


def can_stack(figure: Figure, panels: Panels) -> bool:
    """Return whether `panels` form one grid of several columns, with no narrow side panel."""
    if figure.subfigs or len({id(spec.get_gridspec()) for spec in panels}) != 1:
        return False
    width_ratios: Any = next(iter(panels)).get_gridspec().get_width_ratios()
    return len(width_ratios) > 1 and max(width_ratios) < 3 * min(width_ratios)


def stack_panels(figure: Figure, panels: Panels) -> float:
    """Move `panels` to a grid with fewer columns. Return the height that it needs, in inches."""
    original_row_count = next(iter(panels)).get_geometry()[0]
    panels = {spec: axes for spec, axes in panels.items() if not is_placeholder(axes[0])}
    primary_axes = [axes[0] for axes in panels.values()]
    has_ticks = any(len(ax.get_xticks()) or len(ax.get_yticks()) for ax in primary_axes)
    column_count = 1 if len(panels) <= MAX_STACKED_PANEL_COUNT else 2 if has_ticks else 3
    row_count = math.ceil(len(panels) / column_count)
    phone_labels.copy_shared_labels(primary_axes)
    height = row_count * min(figure.get_figheight() / original_row_count, MAX_PANEL_HEIGHT)
    if column_count > 1:
        height = min(height, 1.15 * row_count * WIDTH / column_count)
        shrink_markers(figure)
    gap = PANEL_GAP if column_count == 1 else 0
    grid = figure.add_gridspec(row_count, column_count, hspace=gap * row_count / height)
    for ax in figure.axes:
        if ax.get_subplotspec() is not None and ax.get_subplotspec() not in panels:
            figure.delaxes(ax)
    for index, axes in enumerate(panels.values()):
        for ax in axes:
            ax.set_subplotspec(grid[index])
    return height + gap * (row_count - 1)


def shrink_markers(figure: Figure) -> None:
    """Halve the markers' areas, which in a small panel would hide the lines."""
    for markers in figure.findobj(PathCollection):
        markers.set_sizes(markers.get_sizes() / 2)


def is_placeholder(ax: Axes) -> bool:
    """Return whether `ax` is empty and switched off, to leave a gap in the grid."""
    return not (ax.axison or ax.has_data() or ax.texts or ax.get_legend())
