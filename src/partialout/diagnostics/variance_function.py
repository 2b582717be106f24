"""Weights for a changing spread, by adaptive least squares (Romano and Wolf 2017)."""

from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np
from scipy import special

from ..linalg.arrays import Array, scale_rows
from ..linalg.dependence import Dependence
from ..linalg.penalized import Penalty, fit_penalized
from ..linalg.threads import map_in_threads
from . import settings
from .additive import AdditiveModel
from .columns import ColumnBlock, ColumnSet
from .expansions import Spline
from .regression import build_regression


def estimate_relative_variances(model: AdditiveModel, dependence: Dependence) -> Array | None:
    """Return each row's variance over the mean, or None if no predictor clearly affects it."""
    if model.steps:  # a step fitted to a noisy tail would hide that noise
        model = model.remove_expansions(model.steps.values())
    deleted_residuals = model.residuals / (
        1 - np.minimum(approximate_leverage(model), settings.MAX_APPROXIMATE_LEVERAGE)
    )
    squares = model.regression.weights * deleted_residuals**2
    squares = squares / (squares.mean() or 1) + settings.VARIANCE_FLOOR
    centered = np.log(squares)
    centered -= centered.mean()
    splines = list(model.splines.values())
    test = partial(explains_spread, log_squares=centered, dependence=dependence)
    related = list(compress(splines, map_in_threads(test, splines, len(squares))))
    return fit_log_linear_variances(related, squares) if related else None


def approximate_leverage(model: AdditiveModel) -> Array:
    """Return each row's leverage in the penalized fit, as if the columns were uncorrelated."""
    regression = model.regression
    shares = model.fit.edf / regression.equations.gram.diagonal()
    return regression.weights * regression.columns.sum_row_squares(shares)


def explains_spread(spline: Spline, log_squares: Array, dependence: Dependence) -> bool:
    """Test a stiff spline against the centred `log_squares`, by n R² as in Koenker (1981)."""
    codes = spline.basis.codes
    root = np.sqrt(np.bincount(codes))
    stiff = spline.basis.table[:, : 1 + settings.STIFF_COLUMN_COUNT]
    table = np.linalg.qr(scale_rows(stiff, root)).Q[:, 1:] / root[:, None]
    explained = np.sum((np.bincount(codes, log_squares) @ table) ** 2)
    variance = log_squares @ log_squares / len(codes) or 1
    if dependence:
        meat = dependence.compute_meat(scale_rows(table[codes], log_squares))
        variance = max(variance, meat.diagonal().mean())
    return bool(special.chdtrc(table.shape[1], explained / variance) < settings.STRICT_LEVEL)


def fit_log_linear_variances(splines: list[Spline], squares: Array) -> Array:
    """Fit an additive gamma model to the squared residuals, and return its (n,) means."""
    row_count = len(squares)
    ones = np.ones(row_count)
    constant = ColumnBlock(ones[:, None] * np.abs(splines[0].basis.table[0, 0]))
    columns = ColumnSet(
        (constant, *(ColumnBlock(s.basis.table[:, 1:], s.basis.codes) for s in splines))
    )
    penalties = [
        Penalty(np.arange(own.start + 1, own.stop), spline.roughness)
        for spline, own in zip(splines, columns.slices[1:], strict=True)
    ]
    equations = build_regression(columns, np.log(squares), ones, row_count).equations
    eta = columns.multiply(fit_penalized(equations, penalties).coefficients)

    # That fit to the logs understates large variances. One scoring step corrects it, and its
    # weights are constant, so the Gram matrix is the same.
    eta += np.log(np.mean(squares / np.exp(eta)))
    max_ratio = special.chdtri(1, settings.STRICT_LEVEL)  # bounds the influence of one outlier
    response = eta + np.minimum(squares / np.exp(eta), max_ratio) - 1
    moments = columns.multiply_transposed(response[:, None], ones)[:, 0]
    equations = replace(equations, moments=moments, sum_of_squares=response @ response)
    eta = columns.multiply(fit_penalized(equations, penalties).coefficients)
    return np.exp(np.clip(eta, np.log(squares.min()), np.log(squares.max())))
