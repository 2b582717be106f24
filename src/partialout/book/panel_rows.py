"""The position of each row of a figure's panels, so that a slide can show one row."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

METADATA_KEY = "panel_rows"

type Strip = tuple[float, float]  # the top and bottom of a full-width strip, in display pixels


def build_row_bundle(figure: Figure) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return a MIME bundle with no data, whose metadata lists the strips of each row.

    A strip is stored as its top and bottom, in fractions of the height from the figure's top.
    """
    # IPython calls this function instead of the method by which a package plot closes itself.
    if hasattr(figure, "_repr_mimebundle_"):
        figure._repr_mimebundle_()
    if len(figure.axes) < 2 or len(group_rows(figure)) < 2:
        return {}, {}
    figure.draw_without_rendering()  # applies the layout
    rows, height = group_rows(figure), figure.bbox.height
    strips = [
        [[round(1 - y / height, 3) for y in strip] for strip in find_strips(rows, index)]
        for index in range(len(rows))
    ]
    return {}, {METADATA_KEY: strips}


def group_rows(figure: Figure) -> list[list[Axes]]:
    """Group the visible axes that overlap vertically, from the top of the figure."""
    rows: list[list[Axes]] = []
    for ax in sorted(figure.axes, key=lambda ax: -ax.bbox.y1):
        if not ax.get_visible():
            continue
        if rows and ax.bbox.y1 > min(other.bbox.y0 for other in rows[-1]):
            rows[-1].append(ax)
        else:
            rows.append([ax])
    return rows


def find_strips(rows: list[list[Axes]], index: int) -> list[Strip]:
    """Return the strip of row `index`, with the titles, x axis and legend that all rows share."""
    row, first_row, last_row = rows[index], rows[0], rows[-1]
    titles = []
    if has_title(first_row) and not has_title(row):
        titles = [(measure_strip(first_row)[0], first_row[0].bbox.y1 + 3)]
    panels, ticks, labels = split_row(row)
    _, last_ticks, last_labels = split_row(last_row)
    if has_x_ticks(last_row) and not has_x_ticks(row):
        ticks = last_ticks
    if not any(ax.get_xlabel() for ax in row):
        labels = last_labels
    legend = (last_labels[1], 0)
    return [*titles, panels, ticks, labels, legend]


def split_row(row: list[Axes]) -> tuple[Strip, Strip, Strip]:
    """Divide a row's strip into its panels, its x ticks and its x labels."""
    top, bottom = measure_strip(row)
    panel_bottom = min(ax.bbox.y0 for ax in row) - 2
    label_tops = [ax.xaxis.label.get_window_extent().y1 for ax in row if ax.get_xlabel()]
    label_top = min(max(label_tops, default=bottom), panel_bottom)
    return (top, panel_bottom), (panel_bottom, label_top), (label_top, bottom)


def has_x_ticks(row: list[Axes]) -> bool:
    return any(ax.get_xticklabels() for ax in row)


def has_title(row: list[Axes]) -> bool:
    return any(ax.get_title() or ax.get_title("left") for ax in row)


def measure_strip(row: list[Axes]) -> Strip:
    box = Bbox.union([box for ax in row if (box := ax.get_tightbbox())])
    return box.y1 + 2, box.y0 - 2
