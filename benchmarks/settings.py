"""Kinds of data on which a test for curvature can go wrong. The term x is always the one tested.

In STRAIGHT it is truly linear, with slope 1. In CURVED it is not. Each sample draws its own
row count, so that a rate is an average over a class of data.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from inspect import signature

import numpy as np
import pandas as pd
import statsmodels.api as sm
from numpy.random import Generator
from scipy.signal import lfilter
from scipy.special import expit

import partialout as po
from partialout.linalg.arrays import Array


@dataclass
class Sample:
    columns: dict
    family: str = "gaussian"
    formula: str = "y ~ x + z"
    truth: Array | None = None  # x's effect, unless it is x

    def fit(self) -> po.Fit:
        data = pd.DataFrame(self.columns).astype(float)
        if self.family == "gaussian":
            options = {"cluster": "g", "weights": "w"}
            return po.fit(self.formula, data, **{k: v for k, v in options.items() if v in data})
        family = getattr(sm.families, self.family.title())()
        return po.from_statsmodels(sm.GLM(data.y, data[["x", "z"]].assign(const=1.0), family).fit())


def draw_sample(setting: Callable[..., Sample], rng: Generator) -> Sample:
    """Simulate a setting at a random row count, from 0.7 to 1.4 times its parameter n."""
    typical_row_count = signature(setting).parameters["n"].default
    return setting(rng, n=round(typical_row_count * 2 ** rng.uniform(-0.5, 0.5)))


def standardize(v: Array) -> Array:
    return (v - v.mean()) / v.std()


def make_linear_sample(
    x: Array, z: Array, rest: Array, formula: str = "y ~ x + z", **more: Array
) -> Sample:
    return Sample({"x": x, "z": z, "y": x + z + rest, **more}, formula=formula)


def simulate_autoregression(rng: Generator, phi: float, n: int) -> Array:
    return standardize(lfilter([1], [1, -phi], rng.normal(size=n + 100))[100:])


def simulate_normal(rng: Generator, n: int = 300) -> Sample:
    return make_linear_sample(*rng.normal(size=(3, n)))


def simulate_heavy_tails(rng: Generator, n: int = 200) -> Sample:
    return make_linear_sample(*rng.normal(size=(2, n)), rng.standard_t(2.5, n))


def simulate_skewed_errors(rng: Generator, n: int = 200) -> Sample:
    return make_linear_sample(*rng.normal(size=(2, n)), rng.lognormal(size=n))


def simulate_skewed_predictors(rng: Generator, n: int) -> Sample:
    return make_linear_sample(*rng.lognormal(size=(2, n)), rng.normal(size=n))


def simulate_ties(rng: Generator, n: int = 200) -> Sample:
    return make_linear_sample(rng.poisson(0.3, n), *rng.normal(size=(2, n)))


def simulate_changing_spread(rng: Generator, n: int = 500) -> Sample:
    x, z, noise = rng.normal(size=(3, n))
    return make_linear_sample(x, z, noise * (0.3 + np.abs(x)))


def simulate_growing_spread(rng: Generator, n: int = 200) -> Sample:
    x, z = rng.lognormal(size=(2, n))
    return make_linear_sample(x, z, rng.normal(size=n) * (0.3 + x))


def simulate_mistyped_value(rng: Generator, n: int = 300) -> Sample:
    sample = simulate_normal(rng, n)
    sample.columns["x"][0] = 999
    return sample


def simulate_tracked_curve(
    rng: Generator, curve: Callable, n: int = 600, noise: float = 0.6
) -> Sample:
    """z acts through a curve, and x tracks that curve."""
    z = rng.uniform(1, 16, n)
    effect = standardize(1.0 * curve(z))
    x = effect + noise * np.sqrt(3) * rng.uniform(-1, 1, n)
    return make_linear_sample(x, z, 2 * effect - z + rng.normal(size=n))


def simulate_tracked_spike(rng: Generator, n: int = 600) -> Sample:
    z = rng.exponential(3, n) * (rng.random(n) < 0.6)
    return make_linear_sample(
        1.5 * (z > 0) + rng.normal(0, 0.5, n), z, 3 * (z > 0) + rng.normal(size=n)
    )


def simulate_product(rng: Generator, size: float, n: int = 500) -> Sample:
    x, other, noise = rng.normal(size=(3, n))
    z = 0.7 * x + 0.7 * other
    return make_linear_sample(x, z, size * x * z + noise)


def simulate_group_slopes(rng: Generator, n: int = 600) -> Sample:
    level = rng.integers(0, 4, n)
    x = level + rng.normal(size=n)
    z, noise = rng.normal(size=(2, n))
    return make_linear_sample(
        x, z, 0.4 * (level - 1.5) * x + noise, "y ~ x + z + C(level)", level=level
    )


def simulate_many_predictors(rng: Generator, n: int = 1000, count: int = 8) -> Sample:
    """Every other predictor is curved, and x tracks them all."""
    others = rng.uniform(-2, 2, (count, n))
    effects = sum(standardize(np.sin((1 + k % 3) * z + k)) for k, z in enumerate(others))
    x = standardize(effects) + rng.normal(0, 0.7, n)
    columns = {f"z{k}": z for k, z in enumerate(others)}
    y = x + 0.5 * effects + rng.normal(size=n)
    return Sample({"x": x, "y": y, **columns}, formula="y ~ x + " + " + ".join(columns))


def simulate_serial_correlation(rng: Generator, phi: float, n: int = 400) -> Sample:
    return make_linear_sample(*(simulate_autoregression(rng, each, n) for each in (0.95, 0.5, phi)))


def simulate_trend(rng: Generator, phi: float, n: int = 100, curvature: float = 0.0) -> Sample:
    x = np.linspace(-1, 1, n)
    sample = make_linear_sample(
        x, rng.normal(size=n), curvature * x**2 + simulate_autoregression(rng, phi, n)
    )
    sample.truth = x + curvature * x**2
    return sample


def simulate_sorted_file(rng: Generator, n: int = 500) -> Sample:
    data = pd.DataFrame(simulate_normal(rng, n).columns).sort_values("y")
    return Sample({name: column.to_numpy() for name, column in data.items()})


def simulate_clusters(
    rng: Generator, count: int, n: int, within: float = 0.5, curvature: float = 0.0
) -> Sample:
    g = np.arange(n) * count // n
    x, z, noise = rng.normal(size=(3, count))[:, g]
    x, z = np.array([x, z]) + within * rng.normal(size=(2, len(g)))
    sample = make_linear_sample(x, z, curvature * x**2 + noise + 0.5 * rng.normal(size=len(g)), g=g)
    sample.truth = x + curvature * x**2
    return sample


def simulate_few_treated(rng: Generator, treated: int = 3, count: int = 40, n: int = 800) -> Sample:
    g = np.arange(n) * count // n
    x = (g < treated) * rng.uniform(1, 3, count)[g]
    z, noise = rng.normal(size=(2, len(g)))
    return make_linear_sample(x, z, rng.normal(size=count)[g] + noise, g=g)


def simulate_panel(rng: Generator, periods: int, n: int, curvature: float = 0.0) -> Sample:
    """x tracks the units' effects and z's curve, and the spread grows with x."""
    units = n // periods
    g, year = np.divmod(np.arange(units * periods), periods)
    effects = rng.normal(size=units)[g]
    z = rng.uniform(-2, 2, len(g))
    x = effects + 0.5 * z**2 + rng.normal(0, 0.7, len(g))
    rest = 2 * effects + z**2 + 0.3 * year + rng.normal(size=len(g)) * (0.5 + 0.3 * np.abs(x))
    sample = make_linear_sample(
        x, z, curvature * x**2 + rest, "y ~ x + z | g + year", g=g, year=year
    )
    sample.truth = x + curvature * x**2
    return sample


def simulate_survey_weights(rng: Generator, n: int = 500) -> Sample:
    return make_linear_sample(*rng.normal(size=(3, n)), w=rng.lognormal(size=n))


def simulate_logit(
    rng: Generator, n: int, intercept: float = 0.0, skew: bool = False, curvature: float = 0.0
) -> Sample:
    x, z = rng.normal(size=(2, n))
    x = np.exp(0.7 * x) if skew else x
    y = rng.binomial(1, expit(intercept + x + curvature * x**2 + z))
    return Sample({"x": x, "z": z, "y": y}, "binomial", truth=x + curvature * x**2)


def simulate_certain_outcomes(rng: Generator, family: str, n: int = 2000) -> Sample:
    """Strong effects of long-tailed predictors make many outcomes all but certain."""
    x, z = np.exp(rng.normal(size=(2, n)) + 0.7 * rng.normal(size=n))
    if family == "binomial":
        y, effect = rng.binomial(1, expit(2 * (x + np.log(z) - 1.3))), 2 * x
    else:
        x = x.clip(max=100)  # at a mean under about 1e-32, statsmodels' own fit goes wrong
        y, effect = rng.poisson(np.exp(1 - x / 2 + np.log(z) / 2)), -x / 2
    return Sample({"x": x, "z": z, "y": y}, family, truth=effect)


def simulate_tracked_logit(rng: Generator, n: int = 2000) -> Sample:
    z = rng.uniform(-2, 2, n)
    x = 0.5 * z**2 + rng.normal(0, 0.7, n)
    return Sample({"x": x, "z": z, "y": rng.binomial(1, expit(1 + x - 2 * z**2))}, "binomial")


def simulate_counts(rng: Generator, n: int = 300, overdispersed: bool = False) -> Sample:
    x, z = rng.normal(0, 0.7, (2, n))
    mean = np.exp(x + z) * (np.e * rng.gamma(1, 1, n) if overdispersed else 1)
    return Sample({"x": x, "z": z, "y": rng.poisson(mean)}, "poisson")


def simulate_curve(rng: Generator, curve: Callable, size: float, n: int = 500) -> Sample:
    """x's effect departs from its line by `size` standard deviations of the noise."""
    x = rng.uniform(0, 10, n)
    shape = 1.0 * curve(x)
    departure = size * standardize(shape - np.polyval(np.polyfit(x, shape, 1), x))
    sample = make_linear_sample(x, 0.1 * x + rng.normal(size=n), departure + rng.normal(size=n))
    sample.truth = x + departure
    return sample


def simulate_spike(rng: Generator, n: int = 500) -> Sample:
    x = rng.exponential(3, n) * (rng.random(n) < 0.6)
    z, noise = rng.normal(size=(2, n))
    sample = make_linear_sample(x, z, 0.6 * (x > 0) + noise)
    sample.truth = x + 0.6 * (x > 0)
    return sample


def compute_jump(z: Array) -> Array:
    return z > 8


STRAIGHT = {
    "normal, n ≈ 300": simulate_normal,
    "normal, n ≈ 40": partial(simulate_normal, n=40),
    "normal, n ≈ 20": partial(simulate_normal, n=20),
    "heavy-tailed errors: t on 2.5 df": simulate_heavy_tails,
    "lognormal errors": simulate_skewed_errors,
    "lognormal predictors, n ≈ 200": partial(simulate_skewed_predictors, n=200),
    "lognormal predictors, n ≈ 2,000": partial(simulate_skewed_predictors, n=2000),
    "mostly tied x: Poisson(0.3)": simulate_ties,
    "spread 0.3 + abs(x)": simulate_changing_spread,
    "lognormal x with spread 0.3 + x": simulate_growing_spread,
    "a mistyped 999 in x": simulate_mistyped_value,
    "lognormal survey weights": simulate_survey_weights,
    "x tracks z's square": partial(simulate_tracked_curve, curve=lambda z: (z - 8) ** 2),
    "x tracks 1/z": partial(simulate_tracked_curve, curve=np.reciprocal, n=400),
    "x tracks log z, n ≈ 2,000": partial(simulate_tracked_curve, curve=np.log, n=2000),
    "x tracks a jump in z": partial(simulate_tracked_curve, curve=compute_jump, n=400, noise=0.58),
    "x tracks a jump in z, n ≈ 10,000": partial(
        simulate_tracked_curve, curve=compute_jump, n=10_000, noise=0.8
    ),
    "x tracks four seasons in z": partial(simulate_tracked_curve, curve=lambda z: np.sin(z * 1.7)),
    "x tracks a spike at z = 0": simulate_tracked_spike,
    "x tracks eight curved predictors": simulate_many_predictors,
    "a strong product of x and z is omitted": partial(simulate_product, size=0.6),
    "a weak product of x and z is omitted": partial(simulate_product, size=0.2),
    "x's slope differs by a factor's level": simulate_group_slopes,
    "serial correlation 0.8": partial(simulate_serial_correlation, phi=0.8),
    "x is time; serial correlation 0.7, n ≈ 100": partial(simulate_trend, phi=0.7),
    "x is time; a random walk, n ≈ 100": partial(simulate_trend, phi=1),
    "the file is sorted by y": simulate_sorted_file,
    "80 clusters": partial(simulate_clusters, count=80, n=1200),
    "30 clusters": partial(simulate_clusters, count=30, n=450),
    "10 clusters": partial(simulate_clusters, count=10, n=150),
    "30 clusters, x constant in each": partial(simulate_clusters, count=30, n=450, within=0),
    "3 of 40 clusters treated": simulate_few_treated,
    "two-way fixed effects, 2 periods": partial(simulate_panel, periods=2, n=400),
    "logistic, n ≈ 500": partial(simulate_logit, n=500),
    "logistic, n ≈ 100": partial(simulate_logit, n=100),
    "logistic, rare events": partial(simulate_logit, n=500, intercept=-3.5),
    "logistic, skewed x": partial(simulate_logit, n=500, intercept=-1, skew=True),
    "logistic, x tracks z's square": simulate_tracked_logit,
    "logistic, many certain outcomes": partial(simulate_certain_outcomes, family="binomial"),
    "Poisson": simulate_counts,
    "Poisson, many certain zeros": partial(simulate_certain_outcomes, family="poisson"),
    "Poisson, overdispersed": partial(simulate_counts, n=600, overdispersed=True),
}
CURVED = {
    "square, size 0.14": partial(simulate_curve, curve=np.square, size=0.14),
    "log, size 0.16": partial(simulate_curve, curve=lambda x: np.log(x + 0.2), size=0.16),
    "kink, size 0.15": partial(simulate_curve, curve=lambda x: np.maximum(x - 7, 0), size=0.15),
    "step, size 0.2": partial(simulate_curve, curve=lambda x: x > 3.4, size=0.2),
    "five waves, size 0.25": partial(simulate_curve, curve=lambda x: np.sin(np.pi * x), size=0.25),
    "narrow bump, size 0.25": partial(
        simulate_curve, curve=lambda x: np.exp(-(((x - 6.2) / 0.4) ** 2)), size=0.25
    ),
    "spike at zero": simulate_spike,
    "square; logistic": partial(simulate_logit, n=500, curvature=0.35),
    "square; 30 clusters": partial(simulate_clusters, count=30, n=450, curvature=0.4),
    "square; two-way fixed effects": partial(simulate_panel, periods=4, n=800, curvature=0.08),
    "square in time; serial correlation 0.5": partial(simulate_trend, phi=0.5, curvature=2.5),
}
