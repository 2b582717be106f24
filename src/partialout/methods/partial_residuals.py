"""Partial residuals: a term's component plus the residuals."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..arguments import Names, to_name_list
from ..errors import validate_option
from ..formula.terms import Term
from ..linalg.arrays import Array, stack_columns
from ..linalg.least_squares import solve_least_squares
from ..linalg.splines import build_nonlinear_columns, place_quantile_knots
from ..models.components import compute_component_mean
from ..models.fit import Fit
from ..models.refitting import AugmentedFit, augment_terms, select_explained_combinations
from ..models.statsmodels_results import to_fit

METHODS = ("plain", "augmented", "ceres", "additive")
INTERIOR_KNOT_COUNT = 3  # four degrees of freedom a term, the usual default


def partial_residuals(
    model: Any, method: str = "plain", center: bool = True, *, terms: Names | None = None
) -> pd.DataFrame:
    """Each term's component plus the residuals, a column a term (Chapters 5 and 9).

    Terms in one variable, such as ``x + I(x**2)`` or x and its stored square, are added back
    together, under the variable's name. A predictor in an interaction is added back with its
    average slope, and the interaction has no column of its own.

    Args:
        model: From `fit`, or a statsmodels result.
        method: "plain" uses the model as it is. The others refit it so that a curve cannot
            leak into related predictors: "augmented" with the term's square, "ceres" with the
            other columns' cubic conditional means, "additive" with every numeric term a spline.
        center: Subtract the component's mean, as R does. False gives e + b x.
        terms: The terms to return; all by default.
    """
    model = to_fit(model)
    columns = {}
    for term, refit in refit_for_each_term(model, select_terms(model, terms), method):
        e = refit.model._residuals  # with the plain method, the model's own
        component = refit.compute_component(term)  # b (x - mean of x), for a straight line
        if not center:
            component = component + compute_component_mean(model, term)
        columns[term.name] = e + component
    return pd.DataFrame(columns, index=model._design.index, copy=False)


def select_terms(model: Fit, names: Names | None) -> list[Term]:
    if names is None:
        return model._design.terms
    return [model._design.find_term(name) for name in to_name_list(names)]


def refit_for_each_term(
    model: Fit, terms: list[Term], method: str
) -> Iterator[tuple[Term, AugmentedFit]]:
    """Yield each term, with the fit from which `method` takes its partial residuals."""
    validate_option("method", method, METHODS)
    unchanged = AugmentedFit(model, extra_components={})
    shared_fit = refit_with_splines(model) if method == "additive" else unchanged
    for term in terms:
        if method == "augmented" and term.kind == "numeric":
            yield term, refit_with_square(model, term)
        elif method == "ceres" and term.kind == "numeric":
            yield term, refit_with_conditional_means(model, term)
        else:
            yield term, shared_fit


def refit_with_square(model: Fit, term: Term) -> AugmentedFit:
    """Add x², for Mallows' (1986) augmented partial residuals."""
    x = standardize(model._design.get_predictor_values(term))
    return augment_terms(model, {term: x[:, None] ** 2})


def refit_with_conditional_means(model: Fit, term: Term) -> AugmentedFit:
    """Add E(z | x) for every other column z, for Cook's (1993) CERES residuals.

    Each conditional mean is a cubic in x, and the model has x already. So however many columns
    z there are, at most two combinations of x² and x³ need adding: those that some z follows.
    """
    x = standardize(model._design.get_predictor_values(term))
    line = stack_columns([np.ones(len(x)), x])
    powers = stack_columns([x * x, x * x * x])
    curves = solve_least_squares(line, powers, model._weights).residuals
    # Some z follows a combination of these curves exactly when the model explains part of it.
    return augment_terms(model, {term: select_explained_combinations(model, curves)})


def refit_with_splines(model: Fit) -> AugmentedFit:
    """Make every numeric term a natural spline, spending at most half of the residual df."""
    terms = [term for term in model._design.terms if term.kind != "factor"]
    df_per_term = model.df_residual // (2 * max(len(terms), 1))
    if df_per_term == 0:
        return augment_terms(model, {})

    spline_columns = {}
    for term in terms:
        x = model._design.get_predictor_values(term)
        knots = place_quantile_knots(x, min(INTERIOR_KNOT_COUNT, df_per_term))
        columns = build_nonlinear_columns(x, knots)
        if term.kind == "curve":  # a term such as log(x) + I(x**2) lacks the straight line
            columns = stack_columns([standardize(x), columns])
        spline_columns[term] = columns
    return augment_terms(model, spline_columns)


def standardize(x: Array) -> Array:
    return (x - x.mean()) / (x.std() or 1)
