"""A scenario's effects, and the variables that pair one with a distribution."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..linalg.arrays import Array
from .distributions import Normal, Uniform


@dataclass(frozen=True)
class Effect:
    """A function with a label for the diagram, in which {x} stands for the variable."""

    function: Callable[[Array], Array]
    template: str

    def __call__(self, x: Array) -> Array:
        return self.function(x)


def linear(b: float) -> Effect:
    """b x"""
    return Effect(lambda x: b * x, f"{b:g} · {{x}}")


def square(b: float) -> Effect:
    """b x²"""
    return Effect(lambda x: b * x**2, f"{b:g} · {{x}}²")


def exponential(b: float, rate: float) -> Effect:
    """b exp(rate x)"""
    return Effect(lambda x: b * np.exp(rate * x), f"{b:g} · exp({rate:g} · {{x}})")


def logarithm(b: float) -> Effect:
    """b log(x)"""
    return Effect(lambda x: b * np.log(x), f"{b:g} · log({{x}})")


@dataclass(frozen=True)
class Variable:
    """A cause of y: how it is drawn, what it adds to y, and whether the model leaves it out."""

    distribution: Uniform | Normal
    effect: Callable[[Array], Array]
    omitted: bool = False

    def _format_effect(self, name: str) -> str:
        template = self.effect.template if isinstance(self.effect, Effect) else "f({x})"
        return template.replace("-", "−").replace("{x}", name)

    def _compute_moments(self) -> tuple[float, float, float]:
        """Return the variance of x, its covariance with its effect, and the effect's variance."""
        x, probabilities = self.distribution._compute_quadrature()
        with np.errstate(all="ignore"):
            V = np.cov(x, self.effect(x), aweights=probabilities, ddof=0)
        return V[0, 0], V[0, 1], V[1, 1]
