"""Weighted least squares with optional fixed effects: the package's one solver."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag

from .arrays import (
    ALL_ROWS,
    Array,
    compute_column_norms,
    scale_rows,
    stack_columns,
    sum_row_squares,
)
from .fixed_effects import FixedEffects
from .gram import compute_weighted_gram, invert_cholesky_factor
from .qr import compute_r_factor, solve_from_r_factor
from .threads import map_row_blocks

FLOAT_PRECISION = 1e-15  # the relative error of a stored value
DIRECT_TOLERANCE = 1e-11  # a column is redundant if a smaller fraction of its norm remains
ITERATIVE_TOLERANCE = 1e-8  # the same, after the iterative solution for fixed effects


@dataclass(frozen=True, eq=False)
class Solution:
    """A least-squares fit of n rows and p columns, r of which are estimable.

    Attributes:
        X: The (n, p) predictors, residualized on any fixed effects.
        weights: (n,) weights, or None.
        estimable_columns: The indices of the r columns that earlier ones do not explain.
        coefficients: (p,), or (p, k) for k responses; zero for a redundant column.
        residuals: (n,) or (n, k), unweighted.
        inverse_r: (p, r), such that inverse_r @ inverse_r.T is the inverse of X'WX.
    """

    X: Array
    weights: Array | None
    estimable_columns: list[int]
    coefficients: Array
    residuals: Array
    inverse_r: Array
    fixed_effects: FixedEffects | None = None

    @property
    def df_residual(self) -> int:
        absorbed_count = self.fixed_effects.rank if self.fixed_effects else 0
        return len(self.X) - len(self.estimable_columns) - absorbed_count

    @cached_property
    def residual_sum_of_squares(self) -> float:
        return float(compute_column_norms(self.residuals, self.weights) ** 2)

    @property
    def variance(self) -> float:
        """The unbiased estimate of the error variance at weight 1."""
        return self.residual_sum_of_squares / self.df_residual

    @cached_property
    def leverage(self) -> Array:
        """The diagonal of the hat matrix: the squared norm of each row of Q."""

        def compute_block_leverage(rows: slice) -> Array:
            return sum_row_squares(self.compute_q_factor(rows)[:, : len(self.estimable_columns)])

        leverage = np.concatenate(map_row_blocks(compute_block_leverage, *self.X.shape))
        if self.fixed_effects:
            leverage += self.fixed_effects.leverage
        return np.minimum(leverage, 1)  # rounding, or the fixed effects' approximation

    def weight_rows(self, values: Array, rows: slice = ALL_ROWS) -> Array:
        """Multiply each row of `values` by the square root of its weight."""
        return values if self.weights is None else scale_rows(values, np.sqrt(self.weights[rows]))

    def compute_q_factor(self, rows: slice = ALL_ROWS) -> Array:
        """Return these rows of Q: r orthonormal columns that span the weighted X."""
        return self.weight_rows((self.inverse_r.T @ self.X[rows].T).T, rows)

    def regress(self, columns: Array) -> tuple[Array, Array]:
        """Return the coefficients and residuals of other columns, reusing the factorization.

        A column in the span of X gets residuals of exactly zero.
        """
        y = self.fixed_effects.residualize(columns) if self.fixed_effects else columns
        X, weights = self.X, self.weights
        coefficients, residuals = solve_seminormal_equations(X, y, weights, self.inverse_r)
        min_norms = compute_min_norms(columns, self.weights, self.fixed_effects)
        residuals *= compute_column_norms(residuals, self.weights) > min_norms
        return coefficients, residuals

    def add_columns(self, columns: Array) -> Solution:
        """Add (n, k) columns by the theorem: regress the residuals on the residualized columns."""
        slopes, residualized = self.regress(columns)
        min_norms = compute_min_norms(columns, self.weights, self.fixed_effects)
        added = solve_columns(residualized, self.residuals, self.weights, min_norms)
        demeaned = residualized + self.X @ slopes if self.fixed_effects else columns
        added_indices = [self.X.shape[1] + j for j in added.estimable_columns]
        adjusted_coefficients = self.coefficients - slopes @ added.coefficients
        upper_blocks = [self.inverse_r, -slopes @ added.inverse_r]
        lower_blocks = [np.zeros((columns.shape[1], self.inverse_r.shape[1])), added.inverse_r]
        return replace(
            self,
            X=stack_columns([self.X, demeaned]),
            estimable_columns=self.estimable_columns + added_indices,
            coefficients=np.concatenate([adjusted_coefficients, added.coefficients]),
            residuals=added.residuals,
            inverse_r=np.block([upper_blocks, lower_blocks]),
        )

    def append_absorbed_column(self, column: Array) -> Solution:
        """Append an (n,) column in the fixed effects' span, to get its coefficient's covariance.

        It is orthogonal to X and already counted, so it changes no residual, leverage or df.
        """
        inverse_r = block_diag(self.inverse_r, 1 / compute_column_norms(column, self.weights))
        return replace(self, X=stack_columns([self.X, column]), inverse_r=inverse_r)


def compute_min_norms(
    columns: Array, weights: Array | None, fixed_effects: FixedEffects | None
) -> Array:
    """Return, for each column, the norm below which its residuals are only rounding error."""
    tolerance = ITERATIVE_TOLERANCE if fixed_effects else DIRECT_TOLERANCE
    return tolerance * compute_column_norms(columns, weights)


def solve_least_squares(
    X: Array, y: Array, weights: Array | None = None, fixed_effects: FixedEffects | None = None
) -> Solution:
    """Regress y, of shape (n,) or (n, k), on X. A column that earlier ones explain is omitted."""
    if fixed_effects is None:
        return solve_columns(X, y, weights)
    min_norms = compute_min_norms(X, weights, fixed_effects)
    r_X = fixed_effects.residualize(X)
    r_y = fixed_effects.residualize(y)
    return replace(solve_columns(r_X, r_y, weights, min_norms), fixed_effects=fixed_effects)


def solve_columns(
    X: Array, y: Array, weights: Array | None, min_norms: Array | None = None
) -> Solution:
    """Regress y on X, omitting each column whose residual norm is at most its `min_norms`."""
    with np.errstate(over="ignore", invalid="ignore"):  # QR takes over if a square overflows
        inverse_r = invert_cholesky_factor(compute_weighted_gram([X], weights))
    if inverse_r is None or min_norms is not None and (1 / inverse_r.diagonal() <= min_norms).any():
        return solve_by_qr(X, y, weights, min_norms)
    coefficients, residuals = solve_seminormal_equations(X, y, weights, inverse_r)
    return Solution(X, weights, list(range(X.shape[1])), coefficients, residuals, inverse_r)


def solve_seminormal_equations(
    X: Array, y: Array, weights: Array | None, inverse_r: Array
) -> tuple[Array, Array]:
    """Return the coefficients and residuals of (n,) or (n, k) y, given the inverse of X's R.

    A second pass removes the rounding error of the first (Björck 1987).
    """
    coefficients, residuals = np.zeros((X.shape[1], *y.shape[1:])), y
    for _ in range(2):
        cross_products = X.T @ scale_rows(residuals, weights)
        update = inverse_r @ (inverse_r.T @ cross_products)
        coefficients = coefficients + update
        residuals = residuals - (update.T @ X.T).T
    return coefficients, residuals


def solve_by_qr(X: Array, y: Array, weights: Array | None, min_norms: Array | None) -> Solution:
    """Do as `solve_columns` does for nearly collinear columns, at several times the cost."""
    p = X.shape[1]
    R = compute_r_factor([X, y], weights)
    if min_norms is None:
        min_norms = compute_min_norms(R[:, :p], None, None)
    R, estimable = drop_redundant_columns(R, min_norms)
    rank = len(estimable)
    coefficients = np.zeros((p, len(R) - rank))
    inverse_r = np.zeros((p, rank))
    coefficients[estimable], inverse_r[estimable] = solve_from_r_factor(R, rank)
    coefficients = coefficients.reshape(p, *y.shape[1:])
    return Solution(X, weights, estimable, coefficients, y - X @ coefficients, inverse_r)


def drop_redundant_columns(R: Array, min_norms: Array) -> tuple[Array, list[int]]:
    """Return the R factor of [X, y] without X's redundant columns, and the indices that remain.

    A diagonal entry of R is the norm of that column's residuals on the columns before it.
    """
    p = len(min_norms)
    kept = np.flatnonzero(compute_column_norms(R[:, :p]) > min_norms).tolist()
    if len(kept) < p:
        R = compute_r_factor([R[:, kept], R[:, p:]])
    while (is_redundant := np.abs(np.diag(R)[: len(kept)]) <= min_norms[kept]).any():
        first = is_redundant.argmax()
        del kept[first]
        R = compute_r_factor([np.delete(R, first, axis=1)])
    return R, kept


def detect_explained_columns(columns: Array, residuals: Array) -> Array:
    """Return a mask of the (n, k) uncentred `columns` whose `residuals` are only rounding error."""
    solver_errors = ITERATIVE_TOLERANCE * compute_column_norms(columns - columns.mean(axis=0))
    storage_errors = FLOAT_PRECISION * compute_column_norms(columns)
    return compute_column_norms(residuals) <= solver_errors + storage_errors
