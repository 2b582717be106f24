"""The distributions from which a scenario draws its variables."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ..errors import InvalidArgumentError
from ..linalg.arrays import Array

QUADRATURE_NODE_COUNT = 100  # enough to integrate a smooth effect to rounding error


@dataclass(frozen=True)
class Uniform:
    """Equally likely anywhere from low to high."""

    low: float
    high: float

    def __post_init__(self) -> None:
        if not self.low < self.high:
            raise InvalidArgumentError(f"{self} is empty: low must be below high.")

    def _draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return rng.uniform(self.low, self.high, shape)

    def _compute_quadrature(self) -> tuple[Array, Array]:
        """Return the Gaussian quadrature nodes of the distribution, and their probabilities."""
        points, weights = special.roots_legendre(QUADRATURE_NODE_COUNT)
        return self.low + (points + 1) / 2 * (self.high - self.low), weights / weights.sum()

    def __str__(self) -> str:
        return f"U({self.low:g}, {self.high:g})".replace("-", "−")


@dataclass(frozen=True)
class Normal:
    """Normal, with this mean and standard deviation."""

    mean: float
    sd: float

    def __post_init__(self) -> None:
        if not self.sd > 0:
            raise InvalidArgumentError(f"{self} has no spread: sd must be positive.")

    def _draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return rng.normal(self.mean, self.sd, shape)

    def _compute_quadrature(self) -> tuple[Array, Array]:
        points, weights = special.roots_hermitenorm(QUADRATURE_NODE_COUNT)
        return self.mean + self.sd * points, weights / weights.sum()

    def __str__(self) -> str:
        return f"N({self.mean:g}, {self.sd:g}²)".replace("-", "−")
