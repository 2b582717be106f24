"""A slider: effects that grow with time turn a two-way fixed-effects estimate negative."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ...errors import InvalidArgumentError
from ...methods.frisch_waugh_lovell import added_variable
from ...models.linear import fit
from ...plots.panel import Panel, trace_curve
from ..style import GROUPS
from .frames import Frame, SliderFigure, View, compute_limits
from .residuals import format_signed

GROWTHS = np.linspace(0, 2, 21)


def animate_growing_effects(simulate: Callable[[float], pd.DataFrame]) -> SliderFigure:
    """Show a panel's outcomes, and its treatment's added-variable plot, as the effects grow.

    Args:
        simulate: Maps the effects' yearly growth to a table with the columns cohort, year,
            treated, effect and y. It must give the same rows each time.
    """
    tables = [simulate(growth) for growth in GROWTHS]
    cohorts = tables[0].cohort
    if cohorts.nunique() > len(GROUPS):
        raise InvalidArgumentError(
            f"Expected at most {len(GROUPS)} cohorts; got {cohorts.nunique()}."
        )
    pairs = [(build_outcome_panel(table), build_residual_panel(table)) for table in tables]
    x_limits = [
        compute_limits(pairs[0][0].x),
        compute_limits(np.r_[pairs[0][1].x, -0.6, 0.6]),
    ]  # few ticks
    y_limits = [
        compute_limits(np.concatenate([p.y for p in panels])) for panels in zip(*pairs, strict=True)
    ]
    frames = []
    for growth, pair in zip(GROWTHS, pairs, strict=True):
        views = list(map(View, pair, x_limits, y_limits, strict=True))
        frames.append(Frame(f"growth {growth:.1f} a year", views))
    groups = cohorts.astype(pd.CategoricalDtype(cohorts.unique()))
    return SliderFigure("Let the effects grow", frames, static_indices=[0, 10, 20], groups=groups)


def build_outcome_panel(table: pd.DataFrame) -> Panel:
    average_effect = table.effect[table.treated == 1].mean()
    title = f"average effect {format_signed(average_effect, 2)}"
    return Panel(table.year.to_numpy(float), table.y.to_numpy(float), "year", "outcome", title)


def build_residual_panel(table: pd.DataFrame) -> Panel:
    model = fit("y ~ treated | cohort + year", table)
    r_x, r_y = added_variable(model, "treated").to_numpy().T
    b = model.coefficients["treated"]
    line, title = trace_curve(r_x, b * r_x, straight=True), f"estimate {format_signed(b, 2)}"
    return Panel(r_x, r_y, "treatment, residual", "outcome, residual", title, line=line)
