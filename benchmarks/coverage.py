"""How often the smoother's 95% band holds the true curve. Prints a table of docs/accuracy.md."""

import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

import partialout as po

Curve = Callable[[np.ndarray], np.ndarray]


class Sample(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    truth: Curve
    weights: np.ndarray | None = None
    clusters: np.ndarray | None = None


def add_noise(rng: Generator, x: np.ndarray, truth: Curve, sd: float | Curve = 1) -> Sample:
    return Sample(x, rng.normal(truth(x), sd(x) if callable(sd) else sd), truth)


def simulate_weights(rng: Generator) -> Sample:
    return add_noise(rng, rng.normal(size=500), np.sin)._replace(weights=rng.lognormal(size=500))


def simulate_clusters(
    rng: Generator, cluster_count: int, cluster_size: int, spread_within: float
) -> Sample:
    """Half of the noise is shared within a cluster, and so is some or all of x."""
    groups = np.arange(cluster_count * cluster_size) // cluster_size
    x = rng.normal(rng.normal(size=cluster_count)[groups], spread_within)
    y = rng.normal(np.sin(x) + rng.normal(size=cluster_count)[groups])
    return Sample(x, y, np.sin, clusters=groups)


def compute_partial_residuals(
    formula: str, data: dict, term: str, effect: Curve, method: str
) -> Sample:
    """A term's centred partial residuals, with its centred true effect."""
    x = np.asarray(data[term])
    y = po.partial_residuals(po.fit(formula, pd.DataFrame(data)), method)[term].to_numpy()
    return Sample(x, y, lambda grid: effect(grid) - effect(x).mean())


def simulate_fields(rng: Generator, method: str) -> Sample:
    """Chapter 5's example, in which soil is strongly correlated with nitrogen."""

    def compute_gain(nitrogen: np.ndarray) -> np.ndarray:
        return 4 * (1 - np.exp(-nitrogen / 50))

    nitrogen = rng.uniform(0, 200, 300)
    soil = rng.normal(70 - 0.2 * nitrogen, 6)
    harvest = rng.normal(compute_gain(nitrogen) + 0.12 * soil, 0.4)
    data = {"nitrogen": nitrogen, "soil": soil, "harvest": harvest}
    return compute_partial_residuals(
        "harvest ~ nitrogen + soil", data, "nitrogen", compute_gain, method
    )


def simulate_scenario(rng: Generator, term: str) -> Sample:
    two = po.scenarios.three_curves
    data = two.simulate(seed=int(rng.integers(2**32)))
    return compute_partial_residuals("y ~ x1 + x2 + x3", data, term, two.effects[term], "plain")


SETTINGS: dict[str, Callable[[Generator], Sample]] = {
    "a line, n = 30": lambda rng: add_noise(rng, rng.normal(size=30), lambda x: x),
    "a line, n = 300": lambda rng: add_noise(rng, rng.normal(size=300), lambda x: x),
    "a slight parabola, n = 300": lambda rng: add_noise(
        rng, rng.uniform(-0.6, 0.6, 300), np.square
    ),
    "four waves, n = 500": lambda rng: add_noise(rng, rng.uniform(0, 8 * np.pi, 500), np.sin),
    "a narrow bump, n = 1,000": lambda rng: add_noise(
        rng, rng.uniform(-9, 13, 1000), lambda x: 2 * np.exp(-(x**2))
    ),
    "log of a lognormal x, n = 1,500": lambda rng: add_noise(
        rng, rng.lognormal(size=1500), np.log, 0.5
    ),
    "log of a lognormal x, n = 50,000": lambda rng: add_noise(
        rng, rng.lognormal(size=50_000), np.log, 0.5
    ),
    "SD 0.3 + abs(x), n = 500": lambda rng: add_noise(
        rng, rng.normal(size=500), np.sin, lambda x: 0.3 + abs(x)
    ),
    "lognormal x with SD 0.3 + x, n = 200": lambda rng: add_noise(
        rng, rng.lognormal(size=200), np.sqrt, lambda x: 0.3 + x
    ),
    "lognormal weights, n = 500": simulate_weights,
    "30 clusters of 15": lambda rng: simulate_clusters(rng, 30, 15, 1),
    "30 clusters of 15, one x in each": lambda rng: simulate_clusters(rng, 30, 15, 0),
    "10 clusters of 30": lambda rng: simulate_clusters(rng, 10, 30, 0.5),
    "chapter 5's nitrogen": lambda rng: simulate_fields(rng, "plain"),
    "scenario 2, x1 (quadratic)": lambda rng: simulate_scenario(rng, "x1"),
    "scenario 2, x2 (exponential)": lambda rng: simulate_scenario(rng, "x2"),
    "scenario 2, x3 (logarithm)": lambda rng: simulate_scenario(rng, "x3"),
}


def measure_coverage(setting: str, sample_count: int, df: int | None = None) -> np.ndarray:
    """The share of the axis, and of the rows, at which the band holds the truth."""
    rng, shares = np.random.default_rng(0), []
    for _ in range(sample_count):
        x, y, truth, weights, clusters = SETTINGS[setting](rng)
        band = po.smooth(x, y, df, weights=weights, clusters=clusters)
        true = truth(band.x.to_numpy())
        is_covered = ((band.lower <= true) & (true <= band.upper)).to_numpy()
        nearest = np.rint(np.interp(x, band.x, band.index)).astype(int)
        shares.append([is_covered.mean(), is_covered[nearest].mean()])
    return np.mean(shares, axis=0)


if __name__ == "__main__":
    sample_count = int(sys.argv[1]) if sys.argv[1:] else 500
    print("| Truth | Along the axis | At the rows | At the rows, `df=4` |")
    print("| --- | --: | --: | --: |")
    for name in SETTINGS:
        shares = [
            *measure_coverage(name, sample_count),
            measure_coverage(name, sample_count, df=4)[1],
        ]
        print(f"| {name} | " + " | ".join(f"{share:.1%}" for share in shares) + " |")
