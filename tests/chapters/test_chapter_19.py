"""The code of chapter 19, run as stored, against mgcv, R's lm, statsmodels and closed forms."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import partialout as po
from partialout.book.sliders import animate_backfitting
from tests.chapters.chapter_variables import compute_variables

EXPECTED = json.loads((Path(__file__).parents[1] / "reference/chapter_19.json").read_text())
STORED_ROW_COUNT = len(EXPECTED["wage_curve"])


@pytest.fixture(scope="module")
def chapter():
    functions = "fit_line, build_controls, compute_t_statistics, simulate_heteroskedastic"
    return compute_variables("19", f"history, truth, curve, robinson, {functions}")


def fit_regression_spline(x, y):
    curve = po.smooth(x, y, df=4)
    return np.interp(x, curve.x, curve.y)


def test_reml_spline_matches_mgcv(chapter):
    # The chapter's grid of penalties has steps of 5%, and half a step moves the edf by 0.03.
    assert chapter.s.sum() == pytest.approx(EXPECTED["wage_edf"], abs=0.04)
    assert_allclose(chapter.curve[:STORED_ROW_COUNT], EXPECTED["wage_curve"], atol=2e-3)


def test_backfitted_regression_splines_match_lm(chapter):
    history = chapter.backfit(chapter.X, chapter.data.y, fit_regression_spline, 0 * chapter.X, 80)
    actual = history[-1][:STORED_ROW_COUNT]
    assert_allclose(actual, EXPECTED["spline_components"], atol=2e-3)  # interpolation error


def test_backfitted_smoothers_are_close_to_mgcv(chapter):
    start = chapter.history[-1]
    history = chapter.backfit(chapter.X, chapter.data.y, chapter.fit_smoother, start, 20)
    differences = history[-1][:STORED_ROW_COUNT].to_numpy() - EXPECTED["additive_components"]
    assert np.sqrt(np.mean(differences**2)) < 0.1  # a tenth of the noise SD; the penalties differ


def test_robinson_slope_is_close_to_that_from_mgcv_smoothers(chapter):
    row = chapter.robinson.table("HC3").loc["married"]
    assert abs(row.estimate - EXPECTED["married"]) < row.std_error / 4


@pytest.mark.parametrize("seed", range(3))
def test_each_round_with_lines_multiplies_the_error_by_rho_squared(chapter, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(5, 1, (40, 2)) @ rng.normal(size=(2, 2)), columns=["a", "b"])
    y, start_slopes = X.a + rng.normal(size=40), rng.normal(size=2)
    history = chapter.backfit(X, y, chapter.fit_line, (X - X.mean()) * start_slopes, 5)
    ols_slope = sm.OLS(y, sm.add_constant(X)).fit().params["b"]
    actual = [np.polyfit(X.b, components.b, 1)[0] - ols_slope for components in history]
    expected = (start_slopes[1] - ols_slope) * X.a.corr(X.b) ** (2 * np.arange(6))
    assert_allclose(actual, expected, atol=1e-10)


def test_added_square_statistic_matches_lm(chapter):
    Z = chapter.build_controls(chapter.x1, chapter.x2)[1]
    classical, _ = chapter.compute_t_statistics(chapter.y, chapter.x2**2, Z)
    assert classical == pytest.approx(EXPECTED["added_square_t"])


def test_hc3_statistic_matches_statsmodels(chapter):
    x1, x2, y = chapter.simulate_heteroskedastic(np.random.default_rng(0))
    for Z in chapter.build_controls(x1, x2):
        expected = sm.OLS(y, np.column_stack([Z, x2**2])).fit(cov_type="HC3").tvalues[-1]
        assert chapter.compute_t_statistics(y, x2**2, Z)[1] == pytest.approx(expected)


def test_slider_runs_from_plain_partial_residuals_to_the_truth(chapter):
    frames = animate_backfitting(chapter.X, chapter.data.y, chapter.history, chapter.truth).frames
    plain = po.partial_residuals(chapter.model)
    assert len(frames) == chapter.round_count + 1
    for name, first, last in zip(plain, frames[0].views, frames[-1].views, strict=True):
        assert_allclose(first.panel.y, plain[name], atol=1e-10)
        assert_allclose(first.y_limits, last.y_limits)
        first_error, last_error = (float(v.panel.title.split()[-1]) for v in (first, last))
        assert last_error < first_error / 8


def test_slider_rejects_a_short_history(chapter):
    with pytest.raises(ValueError, match="at least 2 rounds; got length 2"):
        animate_backfitting(chapter.X, chapter.data.y, chapter.history[:2], chapter.truth)
