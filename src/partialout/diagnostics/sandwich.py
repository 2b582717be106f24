"""The test of an increment that allows for any spread and for dependent rows."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ..linalg.arrays import Array, scale_rows, sum_row_squares
from ..linalg.dependence import Dependence
from ..linalg.factors import count_levels
from ..linalg.spline_basis import MAX_LEVERAGE
from .columns import ColumnBlock
from .partialling import Increment

MIN_RESIDUAL_FRACTION = 0.01  # the least value of 1 - leverage, which keeps the scores finite


@dataclass(frozen=True, eq=False)
class Sandwich:
    """The rows behind an increment.

    Attributes:
        effects: The increment's coefficients.
        dependence: Which rows' errors may be correlated.
        R: The (n, k) weighted tested columns, residualized and orthonormal.
        residuals: The (n,) weighted residuals without them.
        leverage: The (n,) leverage of each row, or of its cluster, without them.
        loadings: (n, k), whose squares are what each one adds to that leverage.
    """

    effects: Array
    dependence: Dependence
    R: Array
    residuals: Array
    leverage: Array
    loadings: Array

    def compute_scores(self, count: int, is_hc3: bool) -> Array:
        """Return (n, count) HC2 or HC3 scores, with these columns in the model."""
        R = self.R[:, :count]
        e = self.residuals - R @ self.effects[:count]
        leverage = self.leverage + sum_row_squares(self.loadings[:, :count])
        complement = np.maximum(1 - leverage, MIN_RESIDUAL_FRACTION)
        return scale_rows(R, e / (complement if is_hc3 else np.sqrt(complement)))

    def compute_p_value(self, count: int, *, is_hc3: bool) -> float:
        """Compare the first `count` effects' sum of squares with its sandwich expectation.

        Both degrees of freedom are Satterthwaite's, as in Bell and McCaffrey (2002).
        """
        V = self.dependence.compute_meat(self.compute_scores(count, is_hc3))
        if not (expected := np.trace(V)):
            return 0.0
        V /= expected
        effects, R = self.effects[:count], self.R[:, :count]
        shares = self.sum_by_block(sum_row_squares(R)) / count
        # If one row or cluster carries most of the fitted curve, only that curve's rows count.
        curve_shares = self.sum_by_block((R @ effects) ** 2) / (effects @ effects or 1)
        if curve_shares.max() > MAX_LEVERAGE:
            shares = curve_shares
        return special.fdtrc(1 / np.sum(V**2), 1 / (shares @ shares), effects @ effects / expected)

    def sum_by_block(self, values: Array) -> Array:
        """Sum (n,) values within the blocks of rows that are independent of one another."""
        if not self.dependence:
            return values
        return np.bincount(self.dependence.label_blocks(len(values)), values)


def build_sandwich(increment: Increment, dependence: Dependence, count: int) -> Sandwich:
    """Residualize the response and the first `count` tested columns, row by row."""
    controls, regression = increment.controls, increment.controls.regression
    basis, to_tested = build_residual_basis(increment)
    R = (to_tested[:, :count].T @ basis.T).T  # column-major
    excluded = basis[:, : increment.excluded.shape[1]]
    residuals = controls.residuals + excluded @ (controls.response_coordinates @ increment.excluded)

    if dependence and count_levels(groups := dependence.label_groups(len(R))) < len(R):
        leverage, loadings = compute_cluster_leverage(increment, R, groups)
    else:
        of_fixed_effects = 1 - regression.equations.df / len(R)
        leverage, loadings = of_fixed_effects + controls.leverage - sum_row_squares(excluded), R
    return Sandwich(increment.effects, dependence, R, residuals, leverage, loadings)


def build_residual_basis(increment: Increment) -> tuple[Array, Array]:
    """Return weighted columns B and a matrix T, such that B @ T is the sandwich's `R`.

    A residual on this test's controls is a combination of the excluded directions, plus the
    residual on all the controls, which is 0 for a control. So B holds those directions, and then
    that residual for each tested column that is not a control.
    """
    controls, directions, transform = increment.controls, increment.excluded, increment.transform
    is_new = ~np.isin(increment.columns, controls.columns)
    regression, excluded_count, new_count = controls.regression, directions.shape[1], is_new.sum()
    coordinates = np.hstack([directions, -increment.coordinates[:, is_new]])
    coefficients = np.zeros((regression.columns.column_count, excluded_count + new_count))
    coefficients[controls.columns] = controls.root @ coordinates
    coefficients[increment.columns[is_new], excluded_count:] = np.eye(new_count)
    basis = regression.columns.multiply_matrix(coefficients)
    basis *= np.sqrt(regression.weights)[:, None]
    return basis, np.vstack([directions.T @ increment.coordinates @ transform, transform[is_new]])


def compute_cluster_leverage(increment: Increment, R: Array, groups: Array) -> tuple[Array, Array]:
    """Return the `leverage` and `loadings` of each row's cluster, under this test's controls.

    A cluster's hat matrix is reduced to its Rayleigh quotient along the first tested column.
    """
    norms = np.sqrt(np.bincount(groups, R[:, 0] ** 2))
    directions = R[:, 0] / np.maximum(norms, 1e-300)[groups]
    controls, regression = increment.controls, increment.controls.regression
    columns = regression.columns.select_columns(controls.columns)
    sums = columns.sum_by_group(groups, directions * np.sqrt(regression.weights)) @ controls.root
    leverage = sum_row_squares(sums) - sum_row_squares(sums @ increment.excluded)
    loadings = ColumnBlock(R).sum_by_group(groups, len(norms), directions)
    return leverage[groups], loadings.T.take(groups, axis=1).T
