"""Simulated data for the tests of `diagnose`."""

import numpy as np
import pandas as pd

import partialout as po


def simulate_data(effect, row_count=1000, noise_sd=1.0, seed=0):
    """Return correlated x and z, weights, two factors, and y = effect(x, z) plus noise."""
    rng = np.random.default_rng(seed)
    x, other = rng.uniform(0.3, 10, (2, row_count))
    data = pd.DataFrame({"x": x, "z": 0.3 * x + other, "w": rng.uniform(0.5, 2, row_count)})
    data["firm"], data["year"] = rng.integers(0, 40, row_count), rng.integers(0, 6, row_count)
    return data.assign(y=effect(data.x, data.z) + rng.normal(0, noise_sd, row_count))


def diagnose_formula(formula, data, **options):
    return po.diagnose(po.fit(formula, data, **options))
