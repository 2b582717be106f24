"""Chapter 7's estimate of a power, taken from its notebook, against R's car::boxTidwell."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.chapters.chapter_variables import compute_variables
from tools.authoring.notebooks import ROOT

REFERENCE_DIRECTORY = ROOT / "tests/reference"
CASES = json.loads((REFERENCE_DIRECTORY / "box_tidwell.json").read_text())


@pytest.fixture(scope="module")
def estimate_power():
    return compute_variables("07", "estimate_power").estimate_power


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['sample']}-{case['x']}")
def test_power_and_interval_match_r_within_grid_spacing(estimate_power, case):
    data = pd.read_csv(REFERENCE_DIRECTORY / f"{case['sample']}.csv")
    x, y, *others = data[[case["x"], "y", *case["others"]]].to_numpy().T
    power, *interval = estimate_power(x, others, y, np.arange(-3000, 5001) / 1000)
    assert_allclose(power, case["power"], rtol=0, atol=0.0005)
    assert_allclose(interval, [case["lower"], case["upper"]], rtol=0, atol=0.0012)


def test_logarithm_gives_power_zero(estimate_power):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 15, 50)
    y = 3 * np.log(x) + rng.normal(0, 1e-4, 50)
    assert estimate_power(x, [], y, np.arange(-100, 101) / 100) == (0, 0, 0)
