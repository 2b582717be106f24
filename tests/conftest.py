import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture
def data():
    """Related predictors, a factor, weights and clusters."""
    rng, n = np.random.default_rng(0), 120
    z = rng.normal(size=n)
    x = np.exp(0.3 * z + 0.3 * rng.normal(size=n))
    g = rng.choice(["a", "b", "c"], n)
    y = 1 + 2 * x - z + (g == "b") + rng.normal(size=n)
    w, firm = rng.uniform(0.2, 5, n), rng.integers(0, 20, n)
    return pd.DataFrame({"y": y, "x": x, "z": z, "g": g, "w": w, "firm": firm})
