"""The functions that Chapters 6 and 7 write in NumPy, against closed forms and statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

from tests.chapters.chapter_variables import compute_variables


@pytest.fixture(scope="module")
def compute_weights():
    return compute_variables("06", "compute_weights").compute_weights


@pytest.fixture(scope="module")
def compare_forms():
    return compute_variables("07", "compare_forms").compare_forms


def test_uniform_weights_match_closed_form(compute_weights):
    x = np.linspace(0, 1, 10_001)
    midpoints = (x[1:] + x[:-1]) / 2
    assert_allclose(compute_weights(x), 6 * midpoints * (1 - midpoints), atol=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_weights_reproduce_slope_with_ties_and_skew(compute_weights, seed):
    rng = np.random.default_rng(seed)
    x, y = np.sort(rng.exponential(size=60).round(1)), rng.normal(size=60)
    weights = compute_weights(x)
    assert weights.min() > 0
    assert weights @ np.diff(x) == pytest.approx(1)
    assert weights @ np.diff(y) == pytest.approx(np.polyfit(x, y, 1)[0])


@pytest.fixture(scope="module")
def sample():
    """Return data whose curves differ from those of the chapter's scenario."""
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.uniform(1, 5, (400, 3)), columns=["x1", "x2", "x3"])
    return data.assign(y=data.eval("2 * x1 + exp(x2) + 20 / x3") + rng.normal(0, 1, 400))


def test_comparison_recovers_forms_of_another_process(compare_forms, sample):
    assert pd.Series(compare_forms(sample, "x2")).idxmin() == "exponential"
    assert pd.Series(compare_forms(sample, "x3")).idxmin() == "reciprocal"


def test_aic_differences_match_statsmodels(compare_forms, sample):
    cubics = "x1 + I(x1**2) + I(x1**3) + x2 + I(x2**2) + I(x2**3)"
    terms = {"line": "x3", "quadratic": "x3 + I(x3**2)", "log": "np.log(x3)"}
    expected = [smf.ols(f"y ~ {cubics} + {term}", sample).fit().aic for term in terms.values()]
    actual = pd.Series(compare_forms(sample, "x3"))[list(terms)]
    assert_allclose(np.diff(actual), np.diff(expected), atol=1e-6)
