"""The same model with more columns, or with bins. A GLM is refitted to convergence."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..formula.terms import Term
from ..linalg.arrays import ALL_ROWS, Array, Rows, scale_rows, stack_columns
from ..linalg.binned_regression import BinnedRegression
from ..linalg.factors import count_levels
from ..linalg.least_squares import Solution, solve_least_squares
from .components import compute_component
from .fit import Fit

MIN_R_SQUARED = 1e-14  # a smaller one is rounding error


@dataclass(frozen=True, eq=False)
class AugmentedFit:
    """A model refitted with extra columns for some of its terms."""

    model: Fit
    extra_components: Mapping[Term, Array]  # each term's extra columns times their coefficients

    def compute_component(self, term: Term, rows: Rows = ALL_ROWS) -> Array:
        """Return the term's centred component, including that of its extra columns."""
        return compute_component(self.model, term, rows) + self.extra_components.get(term, 0)


def refit_with_columns(model: Fit, columns: Array) -> Fit:
    """Append the (n, k) `columns` to the model. A redundant one gets the coefficient zero."""
    if model._likelihood:
        X = stack_columns([model._solution.X, columns])
        solution = model._likelihood.maximize(X, model._fitted_values)
    else:
        solution = model._solution.add_columns(columns)
    return model._replace(model._design, solution)


def augment_terms(model: Fit, extra_columns: Mapping[Term, Array]) -> AugmentedFit:
    """Refit with (n, k) extra columns for each given term, and a constant if there is none."""
    constant = np.ones((model.n, 0 if model._design.has_constant else 1))
    larger = refit_with_columns(model, stack_columns([*extra_columns.values(), constant]))
    extra_components = {}
    start = len(model._estimates)
    for term, columns in extra_columns.items():
        component = columns @ larger._estimates[start : start + columns.shape[1]]
        extra_components[term] = component - component.mean()
        start += columns.shape[1]
    return AugmentedFit(larger, extra_components)


def select_explained_combinations(model: Fit, columns: Array) -> Array:
    """Return the canonical variates of (n, k) `columns` that are correlated with the model's."""
    inverse_r = solve_least_squares(columns, model._residuals, model._weights).inverse_r
    orthonormal = columns @ inverse_r
    explained = orthonormal - model._residualize(orthonormal)
    r_squared, combinations = np.linalg.eigh(explained.T @ scale_rows(explained, model._weights))
    return orthonormal @ combinations[:, r_squared > MIN_R_SQUARED]


def refit_with_bins(model: Fit, bin_codes: Array, column_indices: list[int]) -> BinnedRegression:
    """Fit the response on an intercept for each bin, and on the model's `column_indices`."""
    X = model._design.X.T[column_indices].T  # indexing the transpose keeps column-major order
    y, weights = model._design.y, model._weights
    if model._likelihood:
        dummies = bin_codes[:, None] == np.arange(count_levels(bin_codes))
        full_X = stack_columns([dummies, X])
        eta = full_X @ maximize_on_columns(model, full_X).coefficients
        y, weights = model._likelihood.linearize(eta)
    return BinnedRegression(X, y, weights, bin_codes, model._solution.fixed_effects)


def maximize_on_columns(model: Fit, X: Array) -> Solution:
    """Fit a GLM on other columns, starting from the projection of its linear predictor on them."""
    assert model._likelihood is not None
    start = X @ solve_least_squares(X, model._fitted_values, model._weights).coefficients
    return model._likelihood.maximize(X, start)


def detect_moved_rows(model: Fit, previous_fitted: Array) -> Array:
    """Return a mask of the rows whose fitted value has moved by over 1% of the residual SD."""
    mean_weight = 1 if model._weights is None else model._weights.mean()
    tolerance = 0.01 * model.sigma / np.sqrt(mean_weight) + 1e-8 * np.abs(previous_fitted).max()
    return np.abs(model._fitted_values - previous_fitted) > tolerance
