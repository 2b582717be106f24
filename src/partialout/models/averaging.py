"""Means of a model's predictions and slopes over its rows, with their gradients.

A gradient is taken with respect to the coefficients. With their covariance V, the delta method
gives the mean's variance as gradient' V gradient.
"""

from itertools import batched
from typing import Any, NamedTuple

import numpy as np

from ..linalg.arrays import ALL_ROWS, Array, Rows
from ..linalg.threads import BATCH_COUNT, limit_blas_threads, map_in_threads
from .counterfactuals import FocalVariable
from .covariances import Covariance, compute_covariance
from .fit import Fit


class Averages(NamedTuple):
    values: Array  # (k,)
    gradients: Array  # (k, p)
    covariance: Covariance  # of the p coefficients


def normalize_weights(model: Fit, rows: Rows = ALL_ROWS) -> Array:
    """Return (n,) weights that sum to 1: the model's own in `rows`, and 0 elsewhere."""
    row_weights = np.zeros(model.n)
    row_weights[rows] = 1 if model._design.weights is None else model._design.weights[rows]
    return row_weights / row_weights.sum()


@limit_blas_threads()
def average_predictions(
    model: Fit, focal: FocalVariable, values: Any, rows: Rows = ALL_ROWS
) -> Averages:
    """Return the mean prediction over `rows`, with the variable set to each of k `values`."""
    if model._likelihood:
        return average_glm_predictions(model, focal, values, rows)
    row_weights = normalize_weights(model, rows)
    representatives, codes = focal.group_by_moderators(np.arange(model.n)[rows])
    group_weights = np.bincount(codes, row_weights[rows])

    # A linear model's mean prediction is its prediction at the columns' means.
    J = focal.column_indices
    means = [group_weights @ columns for columns in focal.iterate_columns(values, representatives)]
    shifts = np.zeros((len(values), len(model._estimates)))
    shifts[:, J] = means - (row_weights @ model._design.X)[J]
    estimates = row_weights @ model._fitted_values + shifts @ model._estimates
    gradients = row_weights @ model._solution.X + shifts
    if model._solution.fixed_effects:
        return include_fixed_effects(model, row_weights, estimates, gradients)
    return Averages(estimates, gradients, model._compute_covariance())


def include_fixed_effects(
    model: Fit, row_weights: Array, estimates: Array, gradients: Array
) -> Averages:
    """Treat the rows' mean fixed effect as one more coefficient, as dummy variables would.

    That mean is u'Wy, where u is the projection of row_weights / weights on the dummies. So it is
    u'Wu times the coefficient of u.
    """
    solution = model._solution
    assert solution.fixed_effects is not None
    weights = np.ones(model.n) if solution.weights is None else solution.weights
    u = row_weights / weights - solution.fixed_effects.residualize(row_weights / weights)
    extended = solution.append_absorbed_column(u)
    covariance = compute_covariance(model._design, extended, model.cov, None)
    u_gradient = np.full(len(estimates), weights @ u**2)
    return Averages(estimates, np.column_stack([gradients, u_gradient]), covariance)


def average_glm_predictions(model: Fit, focal: FocalVariable, values: Any, rows: Rows) -> Averages:
    assert model._likelihood is not None
    link, J = model._likelihood.family.link, focal.column_indices
    X, b = model._design.X[rows], model._estimates
    row_weights = normalize_weights(model, rows)[rows]
    representatives, codes = focal.group_by_moderators(np.arange(model.n)[rows])
    other_terms = X @ b - X[:, J] @ b[J]

    def average_prediction(columns: Array) -> tuple[float, Array]:
        eta = other_terms + (columns @ b[J]).take(codes)
        with np.errstate(over="ignore"):  # a very large logit
            estimate = row_weights @ link.inverse(eta)
            sensitivities = row_weights * link.inverse_deriv(eta)
        sensitivities[np.isnan(sensitivities)] = 0
        gradient = sensitivities @ X
        totals = np.bincount(codes, sensitivities) if len(columns) > 1 else [sensitivities.sum()]
        gradient[J] = totals @ columns
        return estimate, gradient

    averages = []
    for batch in batched(focal.iterate_columns(values, representatives), BATCH_COUNT, strict=False):
        averages += map_in_threads(average_prediction, batch, len(X))
    estimates, gradients = map(np.array, zip(*averages, strict=True))
    return Averages(estimates, gradients, model._compute_covariance())


@limit_blas_threads()
def average_slopes(model: Fit, focal: FocalVariable) -> Averages:
    """Return the mean, over the rows, of the prediction's derivative in the variable."""
    row_weights, J = normalize_weights(model), focal.column_indices
    column_slopes = focal.differentiate()
    row_slopes = column_slopes @ model._estimates[J]  # of the linear predictor
    gradient = np.zeros(len(model._estimates))
    if model._likelihood:  # the chain rule, through the inverse link
        link, eta = model._likelihood.family.link, model._fitted_values
        gradient += (row_weights * row_slopes * link.inverse_deriv2(eta)) @ model._design.X
        row_weights = row_weights * link.inverse_deriv(eta)
    gradient[J] += row_weights @ column_slopes
    return Averages(
        np.array([row_weights @ row_slopes]), gradient[None], model._compute_covariance()
    )


def get_mean_range(model: Fit) -> tuple[float, float]:
    """Return the range of the response's mean, such as 0 to 1 for a probability."""
    family = model._likelihood.family_name if model._likelihood else "Gaussian"
    return {"Gaussian": (-np.inf, np.inf), "Binomial": (0, 1)}.get(family, (0, np.inf))
