"""The code of chapter 18, run as stored, against statsmodels and randomization theory."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

from tests.chapters.chapter_variables import compute_variables
from tests.chapters.settings_runner import run_with_settings


@pytest.fixture(scope="module")
def chapter():
    return compute_variables("18", "results, placebo, imbalance, unequal, y_treated")


def test_training_estimates_match_statsmodels(chapter):
    data = chapter.data.drop(columns="data_id").astype(float)
    terms = " + ".join(f"center({name})" for name in chapter.names)
    formulas = ["re78 ~ treat", f"re78 ~ treat + {terms}", f"re78 ~ treat * ({terms})"]
    fits = [smf.ols(formula, data).fit(cov_type="HC2") for formula in formulas]
    expected = [[fit.params["treat"], fit.bse["treat"]] for fit in fits]
    assert_allclose(chapter.results.T, expected, rtol=1e-8)


def test_unadjusted_hc2_error_equals_two_sample_formula(chapter):
    expected = np.linalg.norm(chapter.training.groupby("x").y.sem())
    assert chapter.results.unadjusted["std_error"] == pytest.approx(expected)


@pytest.mark.parametrize("index", range(3))
def test_ancova_and_cuped_identities_hold(chapter, index):
    data = pd.DataFrame({"y": chapter.y, "x": chapter.lotteries[index], "z": chapter.z})
    fit, actual = smf.ols("y ~ x + z", data).fit(), chapter.placebo.iloc[index]
    correction = fit.params["z"] * chapter.imbalance[index]
    assert_allclose([actual.ANCOVA, actual.unadjusted - correction], fit.params["x"])
    r_squared = smf.ols("x ~ z", data).fit().rsquared
    assert_allclose(actual.CUPED, fit.params["x"] * (1 - r_squared))


def test_mean_r_squared_of_lottery_is_covariate_count_over_n_minus_one(chapter):
    r_squared = np.array([np.corrcoef(x, chapter.z)[0, 1] ** 2 for x in chapter.lotteries])
    monte_carlo_error = r_squared.std() / np.sqrt(len(r_squared))
    assert r_squared.mean() == pytest.approx(1 / (chapter.n - 1), abs=3 * monte_carlo_error)


def compute_neyman_variance(treated, untreated, share):
    """Return the exact variance of a difference in means under complete randomization."""
    variances = [np.var(values, ddof=1) for values in (treated, untreated, treated - untreated)]
    return (variances[0] / share + variances[1] / (1 - share) - variances[2]) / len(treated)


@pytest.mark.parametrize("share", [0.2, 0.5])
def test_simulated_spreads_match_neyman_variance(chapter, share):
    y_1, y_0, z = chapter.y_treated, chapter.y, chapter.z
    theta_1, theta_0 = np.polyfit(z, y_1, 1)[0], np.polyfit(z, y_0, 1)[0]
    pooled = share * theta_1 + (1 - share) * theta_0
    slopes = {"unadjusted": (0, 0), "ANCOVA": (pooled, pooled), "Lin": (theta_1, theta_0)}
    relative_error = 1 / np.sqrt(2 * chapter.lottery_count)
    for name, (slope_1, slope_0) in slopes.items():
        variance = compute_neyman_variance(y_1 - slope_1 * z, y_0 - slope_0 * z, share)
        actual = chapter.unequal.std().loc[share, name]
        assert actual == pytest.approx(np.sqrt(variance), rel=3 * relative_error), name


def test_sentences_follow_settings():
    settings = {"lottery_count": 200, "small_share": 0.1, "effect": 0.3, "seed": 1}
    run = run_with_settings({"small": ("18", settings)}, include_solutions=False)["small"]
    assert run.warnings == []
    assert "Over 200 lotteries" in run.prose and "error of about 5.0%" in run.prose
    assert "With 10% treated" in run.prose
    assert "the true 0.3." in run.prose and "its effect is 0.3." in run.prose
