"""Natural cubic splines in the Demmler-Reinsch basis: orthonormal, and ordered by roughness."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .arrays import Array
from .dependence import Dependence
from .splines import compute_knot_curvatures, evaluate_natural_splines

MIN_LACK_OF_FIT_DF = 10  # with fewer, the lack-of-fit variance is too noisy to use
MAX_LEVERAGE = 0.5  # above this, a row's residual says little about its error


@dataclass(frozen=True, eq=False)
class SplineBasis:
    """The k splines on k knots: a constant and a line, and then ever rougher curves.

    x is rounded to m values, so the (n, k) columns are `table[codes]` and are never stored.

    Attributes:
        knots: (k,).
        values: The (m,) sorted values to which x is rounded.
        codes: The (n,) index of each row's value.
        table: (m, k), the columns at `values`. They are orthonormal under the rows' weights.
        roughness: The (k,) penalty on each column's curvature, 0 for the first two.
        knot_heights: (k, k), the columns at `knots`.
    """

    knots: Array
    values: Array
    codes: Array
    table: Array
    roughness: Array
    knot_heights: Array

    def evaluate(self, x: Array) -> Array:
        """Return the (len(x), k) columns at any x."""
        return evaluate_natural_splines(self.knots, self.knot_heights, x)

    def multiply(self, coefficients: Array) -> Array:
        """Return the (n,) fitted values for (k,) coefficients."""
        return (self.table @ coefficients)[self.codes]

    def multiply_transposed(self, vector: Array) -> Array:
        """Return the (k,) inner products of the columns with an (n,) vector."""
        return np.bincount(self.codes, vector) @ self.table


def build_spline_basis(knots: Array, values: Array, codes: Array, weights: Array) -> SplineBasis:
    """Rotate the splines on `knots` so that both their Gram matrix and their penalty are diagonal.

    This is the basis of Demmler and Reinsch (1975). Curvature is measured per knot spacing, as in
    a P-spline, so the curve is stiffer where the rows are sparse. `values` and `codes` come from
    `discretize`, and `weights` has shape (n,).
    """
    cardinal_table = evaluate_natural_splines(knots, np.eye(len(knots)), values)
    totals = np.bincount(codes, weights)
    root_weights = np.sqrt(totals)
    to_orthonormal = np.linalg.inv(np.linalg.qr(cardinal_table * root_weights[:, None], mode="r"))
    curvature = compute_knot_curvatures(knots) * np.gradient(knots)[:, None] ** 2
    _, singular_values, directions = np.linalg.svd(curvature @ to_orthonormal)
    knot_heights = to_orthonormal @ directions[::-1].T

    # The SVD gives an arbitrary rotation of the two columns that have no curvature.
    mean = totals @ values / totals.sum()
    knot_heights[:, 0] = 1 / np.linalg.norm(root_weights)
    knot_heights[:, 1] = (knots - mean) / np.linalg.norm(root_weights * (values - mean))
    roughness = np.r_[0, 0, singular_values[::-1][2:] ** 2]
    return SplineBasis(knots, values, codes, cardinal_table @ knot_heights, roughness, knot_heights)


def estimate_lack_of_fit_variance(
    basis: SplineBasis, residuals: Array, weights: Array, edf: float
) -> float:
    """Return the mean square between the values of x, of the residuals of a fit with `edf`.

    It exceeds the error variance if rows are replicates, which would make a curve too rough.
    """
    df = len(basis.values) - edf
    if df < MIN_LACK_OF_FIT_DF:
        return 0.0
    sums = np.bincount(basis.codes, weights * residuals)
    return float(np.sum(sums**2 / np.bincount(basis.codes, weights)) / df)


def compute_discretized_meat(
    table: Array, codes: Array, weights: Array, residuals: Array, edf: Array, dependence: Dependence
) -> Array:
    """Return the (k, k) sandwich meat for the orthonormal columns `table[codes]`.

    It is HC3, with each cluster's leverage in place of each row's if there are clusters.
    `edf` holds the (k,) effective degrees of freedom of the fit that left these `residuals`.
    """
    leverage = weights * (table**2 @ edf)[codes]
    scores = weights * residuals / (1 - np.minimum(leverage, MAX_LEVERAGE))
    if not dependence:
        meat = table.T * np.bincount(codes, scores**2) @ table
    elif len(dependence.cluster_codes) == 1:
        cells = (dependence.cluster_codes[0], codes)
        totals = sparse.coo_array((weights * residuals, cells)) @ table
        column_sums = sparse.coo_array((weights, cells)) @ table
        cluster_leverage = column_sums**2 @ edf / np.bincount(cells[0], weights)
        totals /= 1 - np.minimum(cluster_leverage, MAX_LEVERAGE)[:, None]
        meat = totals.T @ totals
    else:
        meat = dependence.compute_meat(table[codes] * scores[:, None])

    # A row that is fitted almost exactly also gets the pooled variance.
    rows = np.flatnonzero(leverage > MAX_LEVERAGE)
    pooled_variance = weights @ residuals**2 / max(len(residuals) - edf.sum(), 1)
    return meat + pooled_variance * table[codes[rows]].T * weights[rows] @ table[codes[rows]]
