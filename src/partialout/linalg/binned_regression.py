"""A regression with an intercept for each bin. The bins are absorbed, so they need no dummies."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag

from .arrays import Array, scale_rows, stack_columns, sum_by_group
from .covariance import adjust_residuals, compute_jackknife_covariance, compute_sandwich
from .dependence import Dependence
from .fixed_effects import FixedEffects
from .inference import compute_contrast_variances
from .least_squares import ITERATIVE_TOLERANCE, solve_least_squares
from .orthonormalization import orthonormalize


class BinnedRegression:
    """The regression of y on the (n, p) X, on J bins, and on any other `fixed_effects`.

    Attributes:
        solution: The fit of y on X, with the bins and the other fixed effects absorbed.
        intercepts: The (J,) fitted value in each bin, at X = 0 and the mean fixed effect.
    """

    def __init__(
        self,
        X: Array,
        y: Array,
        weights: Array | None,
        bin_codes: Array,
        fixed_effects: FixedEffects | None = None,
    ) -> None:
        self._X, self._bin_codes, self._fixed_effects = X, bin_codes, fixed_effects
        other_factors = fixed_effects.factors if fixed_effects else []
        absorbed = FixedEffects([*other_factors, bin_codes], weights)
        self.solution = solve_least_squares(X, y, weights, absorbed)

        # Other fixed effects hold the constant, so only the bins' differences are identified.
        bin_weights = np.bincount(bin_codes, weights)
        self._centering = np.eye(len(bin_weights))
        if fixed_effects:
            self._centering -= bin_weights / bin_weights.sum()
        overall_mean = np.average(y, weights=weights) if fixed_effects else 0

        # By the theorem, the intercepts are y's bin effects minus X's times the coefficients.
        effects = [absorbed.solve_effects(column)[-1] for column in (y, *X.T)]
        effects = self._centering @ np.column_stack(effects)
        self._X_effects = effects[:, 1:]
        self.intercepts = (
            overall_mean + effects[:, 0] - self._X_effects @ self.solution.coefficients
        )
        self._transform = orthonormalize_bins(bin_codes, weights, fixed_effects)

    @property
    def is_identified(self) -> bool:
        """Whether the bins are collinear with nothing, except a constant that the model holds."""
        bin_count, bin_rank = self._transform.shape
        deficiency = self._X.shape[1] - len(self.solution.estimable_columns) + bin_count - bin_rank
        if deficiency == 1:
            return self._fixed_effects is not None or spans_constant(self._X)
        return deficiency == 0

    def compute_variances(self, X_by_bin: Array, dependence: Dependence) -> tuple[Array, int]:
        """Return the (J,) variances of the fitted values at the (J, p) `X_by_bin`, and their df."""
        # The orthonormalized bins are orthogonal to the residualized X, so R is block diagonal.
        inverse_r = block_diag(np.eye(self._transform.shape[1]), self.solution.inverse_r)
        full = replace(self.solution, inverse_r=inverse_r, fixed_effects=self._fixed_effects)
        if dependence or self._fixed_effects:
            X = stack_columns([self._build_bin_columns(), self.solution.X])
            full = replace(full, X=X, estimable_columns=list(range(inverse_r.shape[1])))
            covariance, df = compute_jackknife_covariance(full, dependence)
        else:
            covariance = compute_sandwich(full, self._compute_hc3_meat())
            df = self.solution.df_residual
        contrasts = np.hstack([self._centering @ self._transform, X_by_bin - self._X_effects])
        return compute_contrast_variances(contrasts, covariance), df

    def _build_bin_columns(self) -> Array:
        columns = self._transform[self._bin_codes]
        return self._fixed_effects.residualize(columns) if self._fixed_effects else columns

    def _compute_hc3_meat(self) -> Array:
        """Compute the meat from sums by bin, so that its cost does not grow with the bin count."""
        e = adjust_residuals(self.solution, "HC3")
        bin_scores = self.solution.weight_rows(e * self._transform.diagonal()[self._bin_codes])
        X_scores = scale_rows(self.solution.compute_q_factor(), e)
        bin_block = np.diag(np.bincount(self._bin_codes, bin_scores**2))
        cross_block = sum_by_group(self._bin_codes, scale_rows(X_scores, bin_scores))
        return np.block([[bin_block, cross_block], [cross_block.T, X_scores.T @ X_scores]])


def orthonormalize_bins(
    bin_codes: Array, weights: Array | None, fixed_effects: FixedEffects | None
) -> Array:
    """Return the (J, r) transform that makes the residualized bin dummies orthonormal."""
    scales = np.bincount(bin_codes, weights) ** -0.5
    gram = np.eye(len(scales))
    if fixed_effects:
        entries = scale_rows(scales[bin_codes], weights)
        gram -= fixed_effects.compute_explained_gram(
            lambda codes: sparse.coo_array((entries, (codes, bin_codes))).toarray()
        )
    _, transform = orthonormalize(gram, ITERATIVE_TOLERANCE)
    return scale_rows(transform, scales)


def spans_constant(X: Array) -> bool:
    residuals = solve_least_squares(X, np.ones(len(X))).residuals
    return np.abs(residuals).max() < ITERATIVE_TOLERANCE
