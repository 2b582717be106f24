"""The weighted linear regression that stands for the model, and the criterion that scores it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...formula.design import Design
from ...linalg.arrays import Array
from ...linalg.covariance import compute_jackknife_covariance
from ...linalg.dependence import Dependence
from ...linalg.fixed_effects import make_fixed_effects
from ...linalg.least_squares import Solution, solve_least_squares
from ...models.fit import Fit
from ...models.likelihood import Likelihood
from ..settings import AIC_PENALTY, MAX_GLM_RESIDUAL_SD, MIN_EFFECT_SIZE

MAX_NEWTON_STEP_COUNT = 10  # from a good start, a finite maximum takes 2 to 5


@dataclass(frozen=True, eq=False)
class LinearizedModel:
    """The model on its n inlier rows. A GLM is represented by its working response and weights.

    Attributes:
        design: The design on those rows.
        y: (n,).
        weights: (n,), all 1 if the model has none.
        solution: The least-squares fit of the model as it is written.
        dispersion: The error variance, if a GLM's family fixes it.
    """

    design: Design
    y: Array
    weights: Array
    solution: Solution
    dependence: Dependence
    likelihood: Likelihood | None
    dispersion: float | None

    @property
    def spans_constant(self) -> bool:
        """Whether the model has a constant, if only as the sum of a factor's dummy variables."""
        return self.design.has_constant or any(
            t.kind == "factor" for t in self.design.written_terms
        )

    @cached_property
    def block_count(self) -> int:
        """The number of independent rows, clusters or stretches of time."""
        return self.dependence.compute_df(len(self.y)) + 1

    @cached_property
    def min_gain(self) -> float:
        """The fall in deviance from an effect of MIN_EFFECT_SIZE residual SDs.

        No coefficient costs less. BIC alone would give every term a spline, given enough rows.
        """
        information = float(self.solution.df_residual)
        if self.dispersion:
            information = min(information, MAX_GLM_RESIDUAL_SD**2 * self.weights.sum())
        return information * MIN_EFFECT_SIZE**2

    def compute_penalty(self, design_effect: Array | float = 1.0) -> Any:
        """Return the cost of a coefficient: BIC's for complex samples (Lumley and Scott 2015)."""
        effective_count = np.maximum(len(self.y) / design_effect, self.block_count)
        bic_penalty = np.maximum(np.log(effective_count), AIC_PENALTY)
        return np.maximum(design_effect * bic_penalty, self.min_gain)

    def compute_deviance(self, sum_of_squares: Array | float, column_count: Array | int) -> Array:
        """Return -2 log-likelihood up to a constant, for fits with `column_count` columns.

        With an estimated variance it includes the small-sample term of Hurvich and Tsai (1989),
        which is infinite for a fit that leaves no residual.
        """
        row_count = self.solution.df_residual + self.design.X.shape[1]  # less any fixed effects
        spare_count = row_count - np.asarray(column_count) - 1
        if self.dispersion:
            return np.where(spare_count >= 0, sum_of_squares / self.dispersion, np.inf)
        correction = 2 * column_count * (column_count + 1) / np.maximum(spare_count, 1)
        log_sum = np.log(np.maximum(sum_of_squares, np.finfo(float).tiny))
        return np.where(spare_count > 0, row_count * log_sum + correction, np.inf)

    def solve(self, X: Array, y: Array) -> Solution:
        """Regress y on X with the model's weights and fixed effects."""
        return solve_least_squares(X, y, self.solution.weights, self.solution.fixed_effects)

    def estimate_design_effects(self, solution: Solution, blocks: list[range]) -> list[float]:
        """Return how far the jackknife inflates the variance of each block of coefficients.

        This is the first-order correction of Rao and Scott (1981), and at least 1. It is large
        for dependent rows, for an unequal spread, and for a coefficient that rests on one row.
        """
        robust, _ = compute_jackknife_covariance(solution, self.dependence)
        variance = self.dispersion or solution.variance
        if variance == 0:
            return [1.0] * len(blocks)
        classical = variance * solution.inverse_r @ solution.inverse_r.T
        ratios = [np.linalg.solve(classical[np.ix_(b, b)], robust[np.ix_(b, b)]) for b in blocks]
        return [max(float(np.diag(ratio).mean()), 1.0) for ratio in ratios]

    def find_divergence(self, solution: Solution) -> Array | None:
        """Return the direction in which a GLM's coefficients run to infinity, or None if finite.

        Newton's method converges quickly to a finite maximum. If the columns of `solution`
        separate the outcomes, its steps stay the same length (Albert and Anderson 1984).
        """
        if self.likelihood is None:
            return None
        X, coefficients = solution.X, solution.coefficients
        tolerance = MIN_EFFECT_SIZE**2 * (self.dispersion or solution.variance)
        for _ in range(MAX_NEWTON_STEP_COUNT):
            with np.errstate(all="ignore"):
                y, weights = self.likelihood.linearize(X @ coefficients)
                if not np.isfinite(y * weights).all():
                    return coefficients
            step = solve_least_squares(X, y, weights).coefficients - coefficients
            if self.weights @ (X @ step) ** 2 < tolerance:
                return None
            coefficients = coefficients + step
        return step


def linearize_model(
    model: Fit, inlier_mask: Array, linear_predictor: Array | None, dependence: Dependence
) -> LinearizedModel:
    """Restrict `model` to its inlier rows, and linearize a GLM at `linear_predictor`."""
    design, y, weights = model._design, model._design.y, model._solution.weights
    solution = model._solution
    if likelihood := model._likelihood:
        eta = model._fitted_values if linear_predictor is None else linear_predictor
        y, weights = likelihood.linearize(eta)
        likelihood = likelihood.select_rows(inlier_mask)
    if not inlier_mask.all():
        design, y = design.select_rows(inlier_mask), y[inlier_mask]
        weights = None if weights is None else weights[inlier_mask]
        dependence = dependence.select_rows(inlier_mask)
    if y is not model._design.y:
        fixed_effects = make_fixed_effects(design.absorbed_codes, weights)
        solution = solve_least_squares(design.X, y, weights, fixed_effects)
    weights = np.ones(len(y)) if weights is None else weights
    return LinearizedModel(design, y, weights, solution, dependence, likelihood, model._dispersion)
