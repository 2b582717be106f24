"""Axis labels that fit, and a grid of panels with margins for them."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from ..formatting import format_compact_number
from ..linalg.arrays import Array
from .panel import Panel

LITERAL_TEXT: dict[str, Any] = {"parse_math": False}  # a dollar sign in a name is not TeX
ROTATED_TEXT = {"rotation": 50, "ha": "right", "rotation_mode": "anchor", "size": "small"}
TICK_STEPS = [1, 2, 5, 10]
MAX_LEVEL_TICK_COUNT = 12
MAX_LEVEL_NAME_LENGTH = 20


class PlainTickFormatter(ScalarFormatter):
    """Tick labels that need no offset or multiplier beside the axis."""

    def format_ticks(self, values: Any) -> list[str]:
        magnitude = float(np.max(np.abs(values), initial=0))
        return [format_compact_number(value, 12, magnitude).replace("-", "−") for value in values]


def measure_tick_length(ticks: Any) -> int:
    """Return the character count of the longest tick label, or -1 if there are no ticks."""
    return max(map(len, PlainTickFormatter().format_ticks(ticks)), default=-1)


def wrap_label(text: str, line_length: int) -> str:
    """Wrap long lines, preferring to break before a parenthesis."""
    lines = []
    for line in text.splitlines():
        lines += line.replace(" (", "\n(").splitlines() if len(line) > line_length else [line]
    return "\n".join(textwrap.fill(line, line_length) for line in lines)


def label_axes(ax: Axes, panel: Panel) -> None:
    line_length = max(int(14 * ax.bbox.width / ax.figure.dpi), 23)  # about 14 characters an inch
    ax.set_title(wrap_label(panel.title, line_length), fontsize="medium", y=1, **LITERAL_TEXT)
    ax.set_xlabel(wrap_label(panel.xlabel, line_length), **LITERAL_TEXT)
    ax.set_ylabel(wrap_label(panel.ylabel, 28), **LITERAL_TEXT)
    ax.spines[["top", "right"]].set_visible(False)
    ax.yaxis.set_major_locator(MaxNLocator(5, steps=TICK_STEPS))
    ax.yaxis.set_major_formatter(PlainTickFormatter())
    if panel.levels is None:
        set_numeric_ticks(ax, panel.x, line_length)
    else:
        set_level_ticks(ax, panel.levels, line_length)


def set_numeric_ticks(ax: Axes, x: Array, line_length: int) -> None:
    sample = x[:999]
    is_integer = len(sample) > 0 and np.allclose(sample, sample.round(), 0, 1e-9)
    locator = MaxNLocator(5, steps=TICK_STEPS, integer=is_integer)
    tick_length = measure_tick_length(locator.tick_values(*ax.get_xlim()))
    locator.set_params(nbins=np.clip(line_length // (tick_length + 2), 2, 5))
    ax.xaxis.set(major_locator=locator, major_formatter=PlainTickFormatter())


def set_level_ticks(ax: Axes, levels: list[str], line_length: int) -> None:
    positions = range(0, len(levels), math.ceil(len(levels) / MAX_LEVEL_TICK_COUNT))
    names = [abbreviate_level(levels[i]) for i in positions]
    is_crowded = len(names) * (max(map(len, names)) + 0.5) > line_length
    ax.set_xticks(positions, names, **(LITERAL_TEXT | ROTATED_TEXT if is_crowded else LITERAL_TEXT))


def abbreviate_level(name: str) -> str:
    return name if len(name) <= MAX_LEVEL_NAME_LENGTH else f"{name[:11]}…{name[-8:]}"


def estimate_margins(ax: Axes) -> list[float]:
    """Return the left, bottom and top margins that the labels need, in ems."""
    ylabel_lines, xlabel_lines, title_lines = (
        len(text.splitlines()) for text in (ax.get_ylabel(), ax.get_xlabel(), ax.get_title())
    )
    tick_height = 1.7 if len(ax.get_xticks()) else 0.0
    tick_overhang = 0.0  # a rotated level name extends to the left
    if not isinstance(ax.xaxis.get_major_formatter(), PlainTickFormatter):
        for tick in ax.get_xticklabels():
            length = 0.5 * len(tick.get_text()) if tick.get_rotation() > 0 else 0
            tick_height = max(tick_height, 1.4 + 0.77 * length)
            tick_overhang = max(tick_overhang, 0.64 * length)
    left = 1.6 + 0.64 * measure_tick_length(ax.get_yticks()) + 1.4 * ylabel_lines
    bottom = tick_height + 0.6 + 1.3 * xlabel_lines
    return [max(left, tick_overhang), bottom, 0.8 + 1.3 * title_lines]


def arrange_axes(grid: Sequence[Axes], column_count: int, panel_height: float) -> None:
    """Give every panel the same size, and grow the figure to hold the labels and the legend.

    The margins are estimated from character counts. With matplotlib's constrained layout
    instead, saving a figure of six panels takes 1.5 times as long.
    """
    figure = grid[0].figure.figure
    em = plt.rcParams["font.size"] / 72  # in inches
    margins = np.zeros((math.ceil(len(grid) / column_count), column_count, 3))
    margins.reshape(-1, 3)[: len(grid)] = [estimate_margins(ax) for ax in grid]
    left = em * margins[..., 0].max(axis=0)
    bottom, top = em * margins[..., 1:].max(axis=1).T

    panel_width = (figure.get_figwidth() - left.sum() - 1.8 * em) / column_count
    column_ends = np.cumsum(left + panel_width)
    row_ends = np.cumsum(top + panel_height + bottom)  # from the top of the figure
    legend_height = em * (2.2 if len(figure.legends[0].texts) <= 3 else 3.8)
    figure.set_figheight(row_ends[-1] + legend_height)
    for i, ax in enumerate(grid):
        row, column = divmod(i, column_count)
        x = column_ends[column] - panel_width
        y = figure.get_figheight() - row_ends[row] + bottom[row]
        box = np.array([x, y, panel_width, panel_height])
        ax.set_position(tuple(box / np.tile(figure.get_size_inches(), 2)))
        ax.set_in_layout(True)
