"""The smoother: a natural spline with many knots, whose curvature is penalized (Chapters 5, 19)."""

from typing import Any

import numpy as np
import pandas as pd

from ..errors import InvalidArgumentError
from ..formula.columns import encode_clusters, to_finite_array
from ..linalg.arrays import Array
from ..linalg.dependence import Dependence
from ..linalg.inference import compute_contrast_variances, tabulate_band
from ..linalg.penalized import (
    MIN_RETAINED_FRACTION,
    NormalEquations,
    PenalizedFit,
    Penalty,
    fit_penalized,
    solve_penalized,
)
from ..linalg.spline_basis import (
    SplineBasis,
    build_spline_basis,
    compute_discretized_meat,
    estimate_lack_of_fit_variance,
)
from ..linalg.splines import discretize, place_penalized_knots, place_quantile_knots

GRID_POINT_COUNT = 200
MAX_VALUE_COUNT = 2000  # x is rounded to this many values, far more than a figure can resolve
MAX_DF = 100


def smooth(
    x: Any, y: Any, df: int | None = None, *, weights: Any = None, clusters: Any = None
) -> pd.DataFrame:
    """A smooth curve for the mean of y at each x, with a pointwise 95% band.

    It is a natural spline with up to 30 knots, whose curvature is penalized as much as the
    data ask for. With `df` it is instead the least-squares natural spline with that many
    degrees of freedom, as in R's ``ns(x, df)``. The band allows for changing spread and for
    clusters. `weights` and `clusters` are arrays with a value for each row, like x and y, and
    none may have missing values.

    Returns:
        The columns x, y, lower and upper, on an even grid across the range of x.
    """
    x, y = to_finite_array(x, "x"), to_finite_array(y, "y")
    w = np.ones(x.shape) if weights is None else to_finite_array(weights, "weights")
    cluster_codes = () if clusters is None else (encode_clusters(clusters, "clusters"),)
    validate_arguments(x, y, w, cluster_codes, df)
    return smooth_arrays(x, y, w, Dependence(cluster_codes), (x.min(), x.max()), df)


def smooth_arrays(
    x: Array,
    y: Array,
    w: Array,
    dependence: Dependence,
    x_limits: tuple[float, float],
    df: int | None = None,
) -> pd.DataFrame:
    """Smooth validated (n,) arrays with weights `w`, and tabulate the curve over `x_limits`."""
    # 1. Turn x into spline columns that are uncorrelated, and run from smooth to rough.
    values, codes = discretize(x, MAX_VALUE_COUNT)
    if df is None:
        knots = place_penalized_knots(values, len(x))
    else:
        knots = place_quantile_knots(x, int(df) - 1)
    basis = build_spline_basis(knots, values, codes, w)

    # 2. Regress y on them. Each coefficient is then one weighted sum.
    coefficients = basis.multiply_transposed(w * y)
    equations = NormalEquations(np.eye(len(knots)), coefficients, w @ y**2, df=len(y))

    # 3. Shrink the coefficients of the rough columns, by as much as the data ask for.
    if df is None and len(knots) > 2:
        fit = shrink_rough_columns(basis, equations, y, w, dependence)
    else:
        fit = fit_penalized(equations, penalties=[])

    # 4. The residuals give the sandwich covariance of the coefficients.
    e = y - basis.multiply(fit.coefficients)
    meat = compute_discretized_meat(basis.table, codes, w, e, fit.edf, dependence)
    covariance = fit.compute_covariance(meat)

    # 5. Evaluate the curve and its variance on a grid.
    grid = np.linspace(*x_limits, GRID_POINT_COUNT)
    columns = basis.evaluate(grid)
    variance = compute_contrast_variances(columns, covariance)
    df_residual = dependence.compute_df(len(x)) if dependence else fit.df_residual
    return tabulate_band(grid, columns @ fit.coefficients, variance, df_residual)


def shrink_rough_columns(
    basis: SplineBasis, equations: NormalEquations, y: Array, w: Array, dependence: Dependence
) -> PenalizedFit:
    """Choose the penalty by REML, against a robust estimate of the coefficients' noise."""
    curved = np.arange(2, len(basis.knots))  # the constant and the line are not penalized
    penalty = Penalty(curved, basis.roughness[curved], min_retained_fraction=MIN_RETAINED_FRACTION)

    # What rows with one x share, and no spline can follow, is noise too.
    unpenalized_residuals = y - basis.multiply(equations.moments)
    lack_of_fit = estimate_lack_of_fit_variance(basis, unpenalized_residuals, w, len(basis.knots))

    # Start from the stiffest curve. A better curve then gives a better estimate of the noise.
    _, max_strength = penalty.compute_strength_bounds(equations.gram)
    fit = solve_penalized(equations, [penalty], np.array([max_strength]))
    for _ in range(2):
        e = y - basis.multiply(fit.coefficients)
        meat = compute_discretized_meat(basis.table, basis.codes, w, e, fit.edf, dependence)
        noise = max(meat.diagonal()[curved].mean(), lack_of_fit)
        fit = fit_penalized(equations, [penalty], variance_bounds=(noise, noise))
    return fit


def validate_arguments(
    x: Array, y: Array, w: Array, cluster_codes: tuple[Array, ...], df: int | None
) -> None:
    shapes = [array.shape for array in (x, y, w, *cluster_codes)]
    if set(shapes) != {(x.size,)}:
        raise InvalidArgumentError(
            f"x, y, weights and clusters must be single columns of one length; got shapes {shapes}."
        )
    if len(x) < 3:
        raise InvalidArgumentError(f"Smoothing needs at least 3 rows; got {len(x)}.")
    if np.ptp(x) == 0:
        raise InvalidArgumentError(f"x must have 2 or more values; it is always {x[0]:g}.")
    if w.min() <= 0:
        raise InvalidArgumentError(f"weights must be positive; got minimum {w.min():g}.")
    max_df = min(len(x) - 2, MAX_DF)
    if df is not None and df not in range(1, max_df + 1):
        raise InvalidArgumentError(f"df must be a whole number from 1 to {max_df}; got {df!r}.")
