"""Penalized least squares from cross-products, with the penalties chosen by REML.

The fit minimizes  |y - Z b|² + sum over terms of  strength * sum(roughness * b²).
It needs only Z'Z, Z'y and y'y, so its cost does not depend on the row count.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack, solve_triangular

from ..errors import ConvergenceWarning
from .arrays import Array, sum_row_squares

EDF_TOLERANCE = 0.01  # the updates stop when no term's edf changes by more than this,
DEVIANCE_TOLERANCE = 0.001  # or when the restricted likelihood is this flat
MAX_ITERATION_COUNT = 200
STRENGTH_GRID_COUNT = 200
STRENGTH_RANGE = 1e6  # at its bounds, a penalty is this far from halving any coefficient
MIN_RETAINED_FRACTION = 0.9  # of a plotted spline's smoothest column; this leaves about 3 edf
BIAS_FACTOR = 2  # real curvature is concentrated, so locally the squared bias exceeds its mean


@dataclass(frozen=True, eq=False)
class NormalEquations:
    """The weighted cross-products of q columns Z and a response y.

    Attributes:
        gram: Z'WZ, (q, q).
        moments: Z'Wy, (q,).
        sum_of_squares: y'Wy.
        df: The row count, less any absorbed fixed effects.
    """

    gram: Array
    moments: Array
    sum_of_squares: float
    df: float

    def select_columns(self, columns: Array) -> NormalEquations:
        gram = self.gram.take(columns, axis=0).take(columns, axis=1)
        return NormalEquations(gram, self.moments[columns], self.sum_of_squares, self.df)

    def partial_out(self, controls: Array, columns: Array) -> NormalEquations:
        """Return the equations of `columns`, with them and y residualized on `controls`."""
        L = factorize_gram(self.select_columns(controls).gram, overwrite=True)
        products = np.vstack([self.gram[columns], self.moments])[:, controls]
        coordinates = solve_triangular(L, products.T, lower=True, check_finite=False)
        on_columns, on_response = coordinates[:, :-1], coordinates[:, -1]
        return NormalEquations(
            self.gram[np.ix_(columns, columns)] - on_columns.T @ on_columns,
            self.moments[columns] - on_columns.T @ on_response,
            self.sum_of_squares - on_response @ on_response,
            self.df - len(controls),
        )


@dataclass(frozen=True, eq=False)
class Penalty:
    """The diagonal penalty of one term.

    Attributes:
        columns: The indices of the penalized columns.
        roughness: The positive penalty of each one at strength 1.
        design_effect: The factor by which dependent rows inflate the variance of its coefficients.
        min_retained_fraction: If positive, the strength is capped so that the smoothest column
            keeps this fraction of its coefficient, and the term cannot shrink to nothing.
    """

    columns: Array
    roughness: Array
    design_effect: float = 1.0
    min_retained_fraction: float = 0.0

    def compute_strength_bounds(self, gram: Array) -> tuple[float, float]:
        halving_strengths = gram.diagonal()[self.columns] / self.roughness
        fraction = self.min_retained_fraction
        ratio = 1 / fraction - 1 if fraction else STRENGTH_RANGE
        return halving_strengths.min() / STRENGTH_RANGE, halving_strengths.max() * ratio


@dataclass(frozen=True, eq=False)
class PenalizedFit:
    """A penalized fit. With H = Z'WZ + diag(ridge), the coefficients are H⁻¹ Z'Wy.

    Attributes:
        coefficients: (q,).
        strengths: One for each penalty.
        ridge: The (q,) penalty of each column, 0 if it has none.
        root: (q, q), such that root @ root.T is H⁻¹.
        edf: The (q,) effective degrees of freedom of each column, from 0 to 1.
        df_residual: The degrees of freedom of the data, less the total edf.
        variance: The error variance at weight 1.
        deviance: -2 times the restricted log-likelihood, up to a constant.
    """

    coefficients: Array
    strengths: Array
    ridge: Array
    root: Array
    edf: Array
    df_residual: float
    variance: float
    deviance: float

    def compute_covariance(self, meat: Array) -> Array:
        """Return the sandwich covariance, plus an allowance for the penalty's bias.

        With BIAS_FACTOR 1 and a classical `meat`, this is Wahba's (1983) Bayesian covariance.
        """
        bread = self.root @ self.root.T
        return bread @ (meat + np.diag(BIAS_FACTOR * self.variance * self.ridge)) @ bread


def fit_penalized(
    equations: NormalEquations,
    penalties: Sequence[Penalty],
    variance_bounds: tuple[float, float] = (0, np.inf),
    start: Array | None = None,
) -> PenalizedFit:
    """Choose each penalty's strength by REML, with Fellner-Schall updates (Wood and Fasiolo 2017).

    Args:
        equations: The cross-products. The columns without a penalty must have full rank.
        penalties: One for each term, on disjoint columns.
        variance_bounds: Limits on the estimated error variance; equal if it is known.
        start: The initial strengths. By default, or if NaN, they are weak, so that a rough curve
            is found.
    """
    bounds = np.reshape([p.compute_strength_bounds(equations.gram) for p in penalties], (-1, 2)).T
    weak = np.array([choose_initial_strength(p, equations.gram) for p in penalties])
    start = weak if start is None else np.where(np.isnan(start), weak, start)
    fit = solve_penalized(equations, penalties, np.clip(start, *bounds), variance_bounds)
    for _ in range(MAX_ITERATION_COUNT):
        strengths = np.clip([update_strength(p, fit) for p in penalties], *bounds)
        previous, fit = fit, solve_penalized(equations, penalties, strengths, variance_bounds)
        edf_change = np.abs(fit.edf - previous.edf)
        is_flat = abs(fit.deviance - previous.deviance) < DEVIANCE_TOLERANCE
        if is_flat or all(edf_change[p.columns].sum() < EDF_TOLERANCE for p in penalties):
            return fit
    message = f"The spline penalties did not converge in {MAX_ITERATION_COUNT} iterations."
    warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return fit


def compute_min_deviance(equations: NormalEquations, roughness: Array, variance: float) -> float:
    """Return the least REML deviance over a grid of strengths, less that of an infinite one.

    All the columns have one penalty, and the error `variance` is known. In the penalty's
    eigenvectors the columns are uncorrelated, so every strength is scored at once.
    """
    scales = roughness**-0.5
    eigenvalues, eigenvectors = np.linalg.eigh(equations.gram * np.outer(scales, scales))
    eigenvalues = np.maximum(eigenvalues, np.finfo(float).eps * eigenvalues[-1])
    squares = ((equations.moments * scales) @ eigenvectors) ** 2 / variance
    strengths = np.geomspace(eigenvalues[0] / 1e3, eigenvalues[-1] * 1e3, STRENGTH_GRID_COUNT)[
        :, None
    ]
    deviances = np.log1p(eigenvalues / strengths) - squares / (eigenvalues + strengths)
    return float(deviances.sum(axis=1).min())


def choose_initial_strength(penalty: Penalty, gram: Array) -> float:
    """Return the strength that halves the coefficient of the term's middle column."""
    middle = len(penalty.columns) // 2
    return gram.diagonal()[penalty.columns[middle]] / penalty.roughness[middle]


def update_strength(penalty: Penalty, fit: PenalizedFit) -> float:
    """Return the error variance over the term's roughness per effective degree of freedom."""
    roughness = penalty.roughness @ fit.coefficients[penalty.columns] ** 2
    edf = fit.edf[penalty.columns].sum()
    noise = fit.variance * penalty.design_effect * edf
    return noise / roughness if roughness > 0 and edf > 0 else np.inf


def solve_penalized(
    equations: NormalEquations,
    penalties: Sequence[Penalty],
    strengths: Array,
    variance_bounds: tuple[float, float] = (0, np.inf),
) -> PenalizedFit:
    """Fit at the given `strengths`, one for each penalty."""
    ridge = np.zeros(len(equations.moments))
    for penalty, strength in zip(penalties, strengths, strict=True):
        ridge[penalty.columns] = strength * penalty.roughness
    root = compute_inverse_root(add_to_diagonal(equations.gram, ridge), overwrite=True)
    coefficients = root @ (root.T @ equations.moments)
    edf = 1 - ridge * sum_row_squares(root)

    # REML estimates the variance from the minimized objective, on the unpenalized columns' df.
    objective = equations.sum_of_squares - coefficients @ equations.moments
    objective = max(objective, np.finfo(float).eps * equations.sum_of_squares, 1e-300)
    df = max(equations.df - np.count_nonzero(ridge == 0), 1)
    variance = float(np.clip(objective / df, *variance_bounds)) or 1e-300
    log_determinants = -2 * np.log(root.diagonal()).sum() - np.log(ridge[ridge > 0]).sum()
    deviance = objective / variance + df * np.log(variance) + log_determinants
    df_residual = equations.df - edf.sum()
    return PenalizedFit(coefficients, strengths, ridge, root, edf, df_residual, variance, deviance)


def add_to_diagonal(matrix: Array, diagonal: Array | float) -> Array:
    """Return a row-major copy of the square `matrix`, with `diagonal` added to its diagonal."""
    total = matrix.copy()
    total.ravel()[:: len(total) + 1] += diagonal
    return total


def factorize_gram(gram: Array, *, overwrite: bool = False) -> Array:
    """Return the lower Cholesky factor. With `overwrite`, a row-major `gram` is not copied."""
    L, failed_pivot = lapack.dpotrf(gram.T, lower=True, overwrite_a=overwrite)
    if failed_pivot:
        raise np.linalg.LinAlgError(f"gram is not positive definite at column {failed_pivot - 1}.")
    return L


def compute_inverse_root(gram: Array, *, overwrite: bool = False) -> Array:
    """Return the inverse of the upper Cholesky factor, so that root @ root.T inverts `gram`."""
    L = factorize_gram(gram, overwrite=overwrite)
    return lapack.dtrtri(L, lower=True, overwrite_c=True)[0].T
