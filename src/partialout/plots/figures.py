"""The plotting functions. Each returns a matplotlib Figure, or draws on the given `axes`."""

from dataclasses import replace
from typing import Any

from matplotlib.figure import Figure

from ..arguments import Names, to_name_list
from ..errors import SizeLimitError
from ..methods.lineup import PANEL_COUNT, lineup
from ..methods.partial_residuals import select_terms
from ..models.fit import Fit
from ..models.grouping import split_rows
from ..models.statsmodels_results import to_fit
from .drawing import draw_panels
from .effect_panels import build_effect_panels
from .residual_panels import (
    Truth,
    build_added_variable_panel,
    build_partial_residual_panels,
    build_residual_panel,
)

MAX_PANEL_COUNT = 60
LINEUP_COLUMN_COUNT = 4


def plot_residuals(
    model: Any,
    terms: Names | None = None,
    *,
    smoother: bool = True,
    truth: Truth | None = None,
    axes: Any = None,
) -> Figure:
    """Residuals against the fitted values and against each term: is anything left over?

    Args:
        model: From `fit`, or a statsmodels result.
        terms: The panels to draw; "fitted" is the one against fitted values. All by default.
        smoother: Draw a smoother with its 95% band.
        truth: In a simulation, each term's true effect as a function, such as
            ``scenario.effects``. What the model has missed of it is drawn dashed.
        axes: Axes to draw on, one a panel.
    """
    model = to_fit(model)
    design = model._design
    if terms is None:
        selected = [None, *design.terms]
    else:
        names = to_name_list(terms)
        selected = [None if name == "fitted" else design.find_term(name) for name in names]
    validate_panel_count(len(selected))
    e = model._residuals
    panels = [build_residual_panel(model, term, e, smoother, truth) for term in selected]
    return draw_panels(panels, axes)


def plot_added_variable(
    model: Any,
    terms: Names | None = None,
    *,
    cov: str | None = None,
    label: int = 3,
    axes: Any = None,
) -> Figure:
    """Added-variable plots, with the model's own slope and interval: which rows make each slope?

    Args:
        model: From `fit`, or a statsmodels result.
        terms: Coefficients or terms. A factor has a panel for each of its coefficients.
        cov: The type of standard error behind the interval, as in `Fit.table`.
        label: How many rows to name, by their index: those that move this slope the most.
        axes: Axes to draw on, one a panel.
    """
    model = to_fit(model)
    names = select_coefficients(model, terms)
    validate_panel_count(len(names))
    table = model.table(cov)
    panels = [build_added_variable_panel(model, name, table.loc[name], label) for name in names]
    return draw_panels(panels, axes)


def plot_partial_residuals(
    model: Any,
    terms: Names | None = None,
    *,
    method: str = "plain",
    by: str | None = None,
    bins: int | None = None,
    smoother: bool = True,
    truth: Truth | None = None,
    axes: Any = None,
) -> Figure:
    """Centred partial residuals against each term: what shape does its effect have?

    Args:
        model: From `fit`, or a statsmodels result.
        terms: The terms to draw; all by default.
        method: As in `partial_residuals`.
        by: A column that splits each term into a row of panels: by level, or into thirds.
            Smoothers that differ in slope show an interaction that the model lacks.
        bins: Draw means in this many bins in place of the points; with the plain method and no
            split they are `binned_means`, centred. 0 draws the points. By default a GLM, or
            over 10,000 rows, gets the means of its partial residuals in up to 20 bins.
        smoother: Draw a smoother with its 95% band.
        truth: In a simulation, each term's true effect as a function, such as
            ``scenario.effects``. It is centred and drawn dashed.
        axes: Axes to draw on, one a panel.
    """
    model = to_fit(model)
    selected = select_terms(model, terms)
    if terms is None:
        selected = [term for term in selected if term.variable != by]
    group_count = len(split_rows(model, by))
    validate_panel_count(len(selected) * group_count)
    panels = list(build_partial_residual_panels(model, selected, method, by, smoother, truth, bins))
    return draw_panels(panels, axes, column_count=None if by is None else group_count)


def plot_effect(
    model: Any,
    variable: str,
    by: str | None = None,
    *,
    residuals: bool = True,
    back_transform: bool = True,
    axes: Any = None,
) -> Figure:
    """The curve of `estimate_effect` with its 95% band: how does the response follow a variable?

    Args:
        model: From `fit`, or a statsmodels result.
        variable: A column of the data, drawn in its own units whatever terms it enters.
        by: A column that splits the rows into a panel a level, or into thirds.
        residuals: Draw the partial residuals, which are the curve plus each row's residual.
            A GLM, or over 10,000 rows, gets their means in up to 20 bins.
        back_transform: Draw a response such as ``log(y)`` or ``sqrt(y)`` in the units of y. For
            a logarithm the curve is then a geometric mean, and the axis says so.
        axes: Axes to draw on, one a panel.
    """
    panels = build_effect_panels(to_fit(model), variable, by, residuals, back_transform)
    return draw_panels(panels, axes)


def plot_lineup(model: Any, term: str, seed: int = 0, *, axes: Any = None) -> Figure:
    """The residuals against one term, hidden among nineteen decoys: can you pick them out?

    Choose the panel whose smoother curves most, then call ``lineup_answer(seed)``. If the term
    is straight, the chance of choosing the real panel is 1 in 20. See `lineup` for the decoys.
    """
    model = to_fit(model)
    selected = model._design.find_term(term)
    panels = []
    for number, (_, e) in enumerate(lineup(model, seed).items(), start=1):
        panel = build_residual_panel(model, selected, e.to_numpy(), smoother=True)
        is_last_row = number > PANEL_COUNT - LINEUP_COLUMN_COUNT
        xlabel = panel.xlabel if is_last_row else ""
        panels.append(replace(panel, title=str(number), xlabel=xlabel, group="all"))
    return draw_panels(panels, axes, LINEUP_COLUMN_COUNT, hide_ticks=True)


def select_coefficients(model: Fit, names: Names | None) -> list[str]:
    """Return the coefficients' names, expanding each term; all but the intercept by default."""
    design = model._design
    if names is None:
        return [name for name in design.column_names if name != "Intercept"]
    selected = []
    for name in to_name_list(names):
        if name in design.column_names:
            selected.append(name)
        else:
            selected += [design.column_names[j] for j in design.find_term(name).columns]
    return selected


def validate_panel_count(panel_count: int) -> None:
    if not 0 < panel_count <= MAX_PANEL_COUNT:
        raise SizeLimitError(
            f"A figure holds 1 to {MAX_PANEL_COUNT} panels, and this one would have "
            f"{panel_count}. Choose predictors with terms=."
        )
