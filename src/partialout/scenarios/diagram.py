"""A scenario's causal diagram."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..plots.drawing import DATA, AutoClosingFigure
from ..plots.layout import LITERAL_TEXT
from .effects import Variable

BEND_X = 0.68  # where the edges bend toward the response
RESPONSE_X = 0.95


def plot_diagram(variables: Mapping[str, Variable], noise: float, ax: Axes | None = None) -> Figure:
    causes = [
        (name, f"{variable.distribution}", variable._format_effect(name), variable.omitted)
        for name, variable in variables.items()
    ]
    causes.append(("noise", f"N(0, {noise:g}²)", "", True))
    if ax is None:
        figsize = (5.6, 0.62 * len(causes) + 0.3)
        ax = plt.figure(
            figsize=figsize, layout="constrained", FigureClass=AutoClosingFigure
        ).add_subplot()
    middle = (len(causes) - 1) / 2
    for row, (name, distribution, form, is_unobserved) in enumerate(causes):
        status = "\nomitted" if is_unobserved and name != "noise" else ""
        linestyle = ":" if is_unobserved else "-"
        draw_node(ax, 0.14, row, f"{name} ~ {distribution}{status}", linestyle)
        ax.plot(
            [0.14, BEND_X], [row, row], color=DATA, linestyle=linestyle, linewidth=1.3, zorder=1
        )
        ax.annotate(
            form, (0.5, row), (0, 5), textcoords="offset points", ha="center", **LITERAL_TEXT
        )
        arrow = {"arrowstyle": "-|>", "color": DATA, "linestyle": linestyle, "linewidth": 1.3}
        ax.annotate(
            "",
            (RESPONSE_X, middle),
            (BEND_X, row),
            arrowprops=arrow | {"shrinkA": 0, "shrinkB": 17},
        )
    draw_node(ax, RESPONSE_X, middle, " y ", "-")
    ax.set(xlim=(-0.06, 1.02), ylim=(len(causes) - 0.5, -0.6))
    ax.set_axis_off()
    return ax.figure.figure


def draw_node(ax: Axes, x: float, y: float, text: str, linestyle: str) -> None:
    box: dict[str, Any] = {"boxstyle": "round,pad=0.35", "fc": "white", "ec": DATA, "ls": linestyle}
    ax.text(x, y, text, ha="center", va="center", bbox=box, **LITERAL_TEXT)
