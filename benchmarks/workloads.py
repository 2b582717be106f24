"""What the speed benchmarks share: a pair of implementations, and simulated data."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import signal

type Workload = Callable[[], Any]

PANEL_FORMULA = "y ~ x + z | unit + year"


class MissingPeerError(Exception):
    """A peer is not installed. The message says how to install it."""


@dataclass(frozen=True)
class Comparison:
    """The same work in partialout and in a peer. Both return numbers that must agree."""

    run_partialout: Workload
    run_peer: Workload
    peer_name: str = "statsmodels"
    relative_tolerance: float = 1e-6


def simulate_regression(n: int, k: int, level_count: int = 10) -> tuple[str, pd.DataFrame]:
    """Return a formula in k correlated predictors, every third curved, and data with g and w."""
    rng = np.random.default_rng(n + k)
    X = rng.uniform(1, 5, (n, k)) + rng.uniform(0, 1, (n, 1))
    data = pd.DataFrame(X, columns=[f"x{j}" for j in range(k)])
    formula = "y ~ " + " + ".join(data)
    y = X.sum(axis=1) + 3 * np.log(X[:, ::3]).sum(axis=1) + rng.normal(size=n)
    return formula, data.assign(y=y, g=rng.integers(level_count, size=n), w=rng.uniform(1, 3, n))


def simulate_series(n: int, k: int) -> tuple[str, pd.DataFrame]:
    """Return the same with a time t, and AR(1) errors besides."""
    formula, data = simulate_regression(n, k)
    errors = signal.lfilter([1], [1, -0.7], np.random.default_rng(n).normal(size=n))
    return formula, data.assign(y=data.y + errors, t=np.arange(n))


def simulate_panel(unit_count: int) -> pd.DataFrame:
    """Return an unbalanced panel of twelve years, with ten rows a unit on average."""
    rng = np.random.default_rng(unit_count)
    unit, year = np.nonzero(rng.random((unit_count, 12)) < 10 / 12)
    return simulate_two_way_effects(unit, year, rng)


def simulate_workers(worker_count: int) -> pd.DataFrame:
    """Return five years in which 5% of workers a year move to a nearby firm, stored as `year`."""
    rng, firm_count = np.random.default_rng(worker_count), worker_count // 10
    moves = rng.integers(-50, 51, (worker_count, 5)) * (rng.random((worker_count, 5)) < 0.05)
    firm = (rng.integers(firm_count, size=(worker_count, 1)) + moves.cumsum(axis=1)) % firm_count
    return simulate_two_way_effects(np.repeat(np.arange(worker_count), 5), firm.ravel(), rng)


def simulate_two_way_effects(
    unit: np.ndarray, year: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    effects = rng.normal(size=unit.max() + 1)[unit] + rng.normal(size=year.max() + 1)[year]
    x, z, noise = rng.normal(size=(3, len(unit)))
    columns = {"x": x + effects, "z": z, "y": x - z + 2 * effects + noise}
    return pd.DataFrame({"unit": unit, "year": year, **columns})
