"""The book's three scenarios, and the means to declare your own.

The settings come from the blog post "Partial Residuals in Multivariable Regression",
https://www.elioamicarelli.com/SYDACT/partial-residuals/index.html.
"""

from .distributions import Normal, Uniform
from .effects import Effect, Variable, exponential, linear, logarithm, square
from .scenario import Scenario

__all__ = [
    "Scenario",
    "Variable",
    "Uniform",
    "Normal",
    "Effect",
    "linear",
    "square",
    "exponential",
    "logarithm",
    "quadratic",
    "three_curves",
    "omitted",
]

quadratic = Scenario(
    {
        "x1": Variable(Uniform(0, 10), square(0.7)),
        "x2": Variable(Normal(0, 25), linear(2)),
        "x3": Variable(Normal(0, 25), linear(2)),
    },
    noise=18,
    n=1200,
)

three_curves = Scenario(
    {
        "x1": Variable(Uniform(-3, 7), square(0.8)),
        "x2": Variable(Uniform(0.5, 3), exponential(20, 0.5)),
        "x3": Variable(Uniform(1, 15), logarithm(-30)),
    },
    noise=20,
    n=1500,
)

omitted = three_curves.replace(
    variables={
        **three_curves.variables,
        "z1": Variable(Normal(0, 5), linear(5), omitted=True),
        "z2": Variable(Normal(0, 5), linear(8), omitted=True),
        "z3": Variable(Normal(0, 5), linear(-4), omitted=True),
    }
)
