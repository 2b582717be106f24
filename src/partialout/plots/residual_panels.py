"""The panels of residuals, partial residuals and added variables."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..formatting import format_compact_number
from ..formula.columns import to_factor
from ..formula.terms import Term
from ..linalg.arrays import ALL_ROWS, Array, Rows, scale_rows
from ..linalg.covariance import LEVERAGE_TOLERANCE
from ..methods.binned_means import BinnedFit, fit_bins
from ..methods.frisch_waugh_lovell import added_variable
from ..methods.partial_residuals import refit_for_each_term
from ..models.components import compute_component
from ..models.fit import Fit
from ..models.grouping import split_rows
from .overlays import add_overlays, choose_bin_count
from .panel import Panel, trace_curve

type Truth = Mapping[str, Callable[[Array], Array]]  # each term's true effect

METHOD_LABELS = {
    "plain": "partial residual",
    "augmented": "augmented partial residual",
    "ceres": "CERES residual",
    "additive": "additive partial residual",
}


def build_term_panel(
    model: Fit,
    term: Term,
    residuals: Array,
    weights: Array | None,
    line: Array,
    rows: Rows = ALL_ROWS,
    *,
    smoother: bool = False,
    true_offset: Array | None = None,
    bin_count: int = 0,
) -> Panel:
    """Plot (n,) `residuals` of any kind against a term, for the given `rows`.

    Args:
        line: The (n,) values that the model expects the residuals to have.
        true_offset: The (n,) distance of the true curve above `line`, if it is known.
    """
    x, levels = compute_axis_positions(model, term)
    xlabel = term.name if term.kind == "numeric" else term.variable
    weights = None if weights is None else weights[rows]
    panel = Panel(x[rows], residuals[rows], xlabel, "", weights=weights, levels=levels)
    if levels:
        heights = pd.Series(line[rows]).groupby(panel.x).mean()
        panel = replace(panel, line=pd.DataFrame({"x": heights.index, "y": heights.to_numpy()}))
    else:
        is_straight = term.kind == "numeric"
        panel = replace(panel, line=trace_curve(panel.x, line[rows], straight=is_straight))
        if true_offset is not None:
            panel = replace(panel, truth=trace_curve(panel.x, (line + true_offset)[rows]))
    return add_overlays(model, panel, rows, smoother, bin_count)


def compute_axis_positions(model: Fit, term: Term) -> tuple[Array, list[str] | None]:
    """Return each row's x coordinate, and the level names of a factor or a binary variable."""
    if term.kind == "factor":
        factor = to_factor(model._design.get_column(term.variable))
        return factor.codes.astype(float), [str(level) for level in factor.categories]
    x = model._design.get_predictor_values(term)
    low, high = x.min(), x.max()
    if np.all((x == low) | (x == high)):
        levels = [format_compact_number(round(value, 12), 6) for value in (low, high)]
        return (x > low).astype(float), levels
    return x, None


def compute_true_offset(model: Fit, term: Term, truth: Truth | None) -> Array | None:
    """Return a term's centred true effect minus its fitted component, if the truth is known."""
    if not truth or term.name not in truth or term.kind == "factor":
        return None
    effect = truth[term.name](model._design.get_predictor_values(term))
    return effect - effect.mean() - compute_component(model, term)


def build_residual_panel(
    model: Fit, term: Term | None, e: Array, smoother: bool, truth: Truth | None = None
) -> Panel:
    """Plot the residuals e against a term, or against the fitted values if `term` is None."""
    zero = np.zeros(model.n)
    bin_count = choose_bin_count(model) if model._is_glm else 0
    if term is None:
        x = model._fitted_values
        xlabel = "linear predictor" if model._is_glm else "fitted value"
        line = trace_curve(x, zero, straight=True)
        panel = Panel(x, e, xlabel, "", weights=model._weights, line=line)
        panel = add_overlays(model, panel, ALL_ROWS, smoother, bin_count)
    else:
        true_offset = compute_true_offset(model, term, truth)
        options: Any = {"smoother": smoother, "true_offset": true_offset, "bin_count": bin_count}
        panel = build_term_panel(model, term, e, model._weights, zero, **options)
    return replace(panel, ylabel="working residual" if model._is_glm else "residual")


def build_partial_residual_panels(
    model: Fit,
    terms: list[Term],
    method: str,
    by: str | None,
    smoother: bool,
    truth: Truth | None,
    bins: int | None = None,
) -> Iterator[Panel]:
    """Yield a panel for each term and, within it, for each group of rows."""
    groups = split_rows(model, by)
    bin_count = choose_bin_count(model) if bins is None else bins
    uses_binned_fit = bool(bins) and method == "plain" and by is None
    for term, refit in refit_for_each_term(model, terms, method):
        binned = fit_finite_bins(model, term, bin_count) if uses_binned_fit else None
        true_offset = compute_true_offset(model, term, truth)
        options: Any = {"smoother": smoother, "true_offset": true_offset, "bin_count": bin_count}
        for title, rows in groups.items():
            line = compute_component(model, term, rows)
            if binned:
                y, weights = binned.partial_residuals, binned.weights
            else:
                y = refit.compute_component(term, rows) + refit.model._residuals
                weights = refit.model._weights
            panel = build_term_panel(refit.model, term, y, weights, line, rows, **options)
            yield replace(
                substitute_binned_means(panel, binned) if binned else panel,
                ylabel=METHOD_LABELS[method],
                title=title or describe_averaging(model, term),
                group=term.name if by else "",
            )


def fit_finite_bins(model: Fit, term: Term, bin_count: int) -> BinnedFit | None:
    """Return the binned fit, or None if the term has levels or some height is infinite."""
    _, levels = compute_axis_positions(model, term)
    if levels:
        return None
    binned = fit_bins(model, term, bin_count)
    return None if binned.table.y.hasnans else binned


def substitute_binned_means(panel: Panel, binned: BinnedFit) -> Panel:
    """Replace the means of the points with the refit's heights and intervals, centred alike."""
    assert panel.means is not None
    means = binned.table.loc[panel.means.index].copy()
    means[["y", "lower", "upper"]] += (panel.means.y - means.y).mean()
    return replace(panel, means=means)


def describe_averaging(model: Fit, term: Term) -> str:
    """Name the predictors that interact with the term, over which its component is averaged."""
    interactions = model._design.find_interactions(term)
    others = {name for product in interactions for name in product.predictors}
    others -= set(term.predictors)
    return f"averaged over {', '.join(sorted(others))}" if others else ""


def build_added_variable_panel(model: Fit, name: str, row: pd.Series, label_count: int) -> Panel:
    """Plot the coefficient `name`, whose `row` of the model's table gives the line and band."""
    points = added_variable(model, name)
    x, y = points.x.to_numpy(), points.y.to_numpy()
    vertices = np.array([x.min(), 0, x.max()])
    lower, upper = np.sort([row.lower * vertices, row.upper * vertices], axis=0)
    line = {"x": vertices, "y": row.estimate * vertices, "lower": lower, "upper": upper}
    slope, low, high = map(format_compact_number, row[["estimate", "lower", "upper"]])
    response = "working response" if model._is_glm else model._design.formula.response_label
    panel = Panel(
        x,
        y,
        xlabel=f"{name} | others",
        ylabel=f"{response} | others",
        title=f"slope {slope}\n95% CI {low} to {high}",
        weights=model._weights,
        line=pd.DataFrame(line),
        labels={int(i): str(points.index[i]) for i in rank_by_dfbeta(model, x)[:label_count]},
    )
    return add_overlays(model, panel, ALL_ROWS, smoother=False, bin_count=0)


def rank_by_dfbeta(model: Fit, r_x: Array) -> Array:
    """Return the row indices, in decreasing order of how far deleting each moves the slope."""
    complement = np.maximum(1 - model.leverage.to_numpy(), LEVERAGE_TOLERANCE)
    influence = np.abs(scale_rows(r_x * model._residuals, model._weights)) / complement
    return np.argsort(-influence, kind="stable")
