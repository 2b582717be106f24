"""A GLM's likelihood, maximized by iteratively reweighted least squares (IRLS)."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import ConvergenceWarning
from ..linalg.arrays import Array
from ..linalg.least_squares import Solution, solve_least_squares

MAX_ITERATION_COUNT = 50
MAX_HALVING_COUNT = 50
DEVIANCE_TOLERANCE = 1e-12  # IRLS stops at this relative change in deviance,
STEP_TOLERANCE = 1e-22  # or when a step explains this fraction of the working residuals' squares
SEPARATED_DEVIANCE = 1e-6  # a smaller deviance means complete separation


@dataclass(frozen=True, eq=False)
class Likelihood:
    """A statsmodels family with an (n,) response, offset and prior weights.

    The linear predictor `eta` never includes the offset.
    """

    family: Any
    y: Array
    offset: Array
    weights: Array

    @property
    def family_name(self) -> str:
        return type(self.family).__name__

    @property
    def is_discrete(self) -> bool:
        return self.family_name in ("Binomial", "Poisson", "NegativeBinomial")

    def select_rows(self, rows: Array) -> Likelihood:
        return Likelihood(self.family, self.y[rows], self.offset[rows], self.weights[rows])

    def compute_mean(self, eta: Array) -> Array:
        with np.errstate(over="ignore"):  # a separated row's logit is very large
            return self.family.link.inverse(eta + self.offset)

    def compute_deviance(self, eta: Array) -> float:
        with np.errstate(all="ignore"):  # an overshooting step gives NaN, and is then halved
            return float(self.family.deviance(self.y, self.compute_mean(eta), self.weights))

    def linearize(self, eta: Array) -> tuple[Array, Array]:
        """Return the working response and the working weights at `eta`."""
        mean = self.compute_mean(eta)
        link_derivative = self.family.link.deriv(mean)
        # The link clips the mean at machine epsilon. The variance must too, or the weights diverge.
        variance = self.family.variance(np.maximum(np.abs(mean), np.finfo(float).eps))
        working_response = eta + (self.y - mean) * link_derivative
        return working_response, self.weights / (link_derivative**2 * variance)

    def maximize(self, X: Array, eta: Array) -> Solution:
        """Fit the (n, p) X by IRLS with step halving (Marschner 2011), starting from `eta`.

        Returns:
            The weighted least-squares step at the maximum, whose residuals are working residuals.
        """
        deviance = None
        for _ in range(MAX_ITERATION_COUNT):
            working_response, weights = self.linearize(eta)
            solution = solve_least_squares(X, working_response, weights)
            step = X @ solution.coefficients - eta
            if weights @ step**2 <= STEP_TOLERANCE * solution.residual_sum_of_squares:
                return solution
            previous_deviance = self.compute_deviance(eta) if deviance is None else deviance
            eta, deviance = self._backtrack_step(eta, step, previous_deviance)
            if previous_deviance - deviance <= DEVIANCE_TOLERANCE * (deviance + 1):
                break
        else:
            message = f"IRLS did not converge in {MAX_ITERATION_COUNT} iterations."
            warnings.warn(f"{message} Check for separation.", ConvergenceWarning, stacklevel=2)
        return solve_least_squares(X, *self.linearize(eta))

    def _backtrack_step(self, eta: Array, step: Array, deviance: float) -> tuple[Array, float]:
        """Halve `step` until the deviance does not increase; return the new eta and deviance."""
        for _ in range(MAX_HALVING_COUNT):
            new_deviance = self.compute_deviance(eta + step)
            if new_deviance <= deviance + 1e-9:
                break
            step = step / 2
        return eta + step, new_deviance
