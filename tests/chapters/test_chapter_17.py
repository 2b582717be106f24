"""The code of chapter 17, run as stored, against DoubleML, statsmodels and closed forms."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from causaldata import cps_mixtape, nsw_mixtape
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Lasso

from tests.chapters.chapter_variables import compute_variables
from tests.chapters.settings_runner import run_with_settings

EXPECTED = json.loads((Path(__file__).parents[1] / "reference/chapters_16_17.json").read_text())


@pytest.fixture(scope="module")
def chapter():
    functions = "select_once, select_twice, simulate_sparse, compute_bias, subtract_own_fit"
    return compute_variables("17", f"by_ols, dml, forest, {functions}")


def test_ols_estimates_match_statsmodels(chapter):
    control_sets = [chapter.scaled[:, :0], chapter.families[chapter.controls], chapter.cubic]
    for actual, Z in zip(chapter.by_ols.values(), control_sets, strict=True):
        X = sm.add_constant(np.column_stack([chapter.eligible, Z]))
        fit = sm.OLS(chapter.assets, X).fit(cov_type="HC0")
        assert_allclose(list(actual.values()), [fit.params[1], fit.bse[1]], rtol=1e-8)


def test_saving_estimates_match_doubleml(chapter):
    actual = chapter.dml[["estimate", "std_error"]]
    assert_allclose(actual, EXPECTED["saving_double_ml"], rtol=1e-7)


def test_training_estimate_matches_doubleml(chapter):
    experiment = nsw_mixtape.load_pandas().data
    men = pd.concat([experiment[experiment.treat == 1], cps_mixtape.load_pandas().data])
    Z, folds = men.loc[:, "age":"re75"].to_numpy(float), chapter.assign_folds(len(men), seed=0)
    r_y = chapter.cross_fit(chapter.trees, Z, men.re78.to_numpy(float), folds)
    r_x = chapter.cross_fit(chapter.trees, Z, men.treat.to_numpy(float), folds)
    actual = list(chapter.regress_residuals(r_y, r_x).values())
    assert_allclose(actual, EXPECTED["training_double_ml"], rtol=1e-8)


@pytest.mark.parametrize("seed", range(4))
def test_single_selection_matches_joint_lasso_with_unpenalized_x(chapter, seed):
    y, x, Z = chapter.simulate_sparse(np.random.default_rng(seed))
    residual_sd = sm.OLS(y, sm.add_constant(x)).fit().resid.std()
    penalty = residual_sd * np.sqrt(2 * np.log(Z.shape[1]) / len(y))
    X = np.column_stack([1e6 * x, Z])  # scaling x by 1e6 divides its penalty by 1e6
    joint = Lasso(alpha=penalty, tol=1e-8).fit(X, y)
    assert_array_equal(chapter.select_once(y, x, Z), joint.coef_[1:] != 0)


@pytest.mark.parametrize(("x_missed", "y_missed"), [(0.1, 1), (0.3, 0.3), (0.4, 0), (0, 0.4)])
def test_bias_formula_is_exact_in_full_factorial_design(chapter, x_missed, y_missed):
    hill_levels = np.sqrt(chapter.hill_variance) * np.array([-1, 1])
    hill, v, noise = np.array(list(product(hill_levels, [-1, 1], [-1, 1]))).T
    x = hill + v
    y = x + 2 * hill + noise
    r_y, r_x = y - (1 - y_missed) * 3 * hill, x - (1 - x_missed) * hill
    expected = np.polyfit(r_x, r_y, 1)[0] - 1
    assert chapter.compute_bias(x_missed, y_missed) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(2))
def test_cross_fitting_removes_overfitting_bias_in_other_samples(chapter, seed):
    y, x, Z, _ = chapter.simulate_map(seed, n=2000)
    folds = chapter.assign_folds(len(x), seed)
    own_residuals = [chapter.subtract_own_fit(chapter.forest, Z, values) for values in (y, x)]
    cross_residuals = [chapter.cross_fit(chapter.forest, Z, values, folds) for values in (y, x)]
    own = chapter.regress_residuals(*own_residuals)
    cross_fitted = chapter.regress_residuals(*cross_residuals)
    assert abs(own["estimate"] - 1) > 3 * own["std_error"]
    assert abs(cross_fitted["estimate"] - 1) < 3 * cross_fitted["std_error"]


def test_sentences_follow_settings():
    settings = {"replications": 40, "row_count": 150, "control_count": 80}
    settings |= {"map_row_count": 1000, "fold_count": 3, "split_count": 2}
    run = run_with_settings({"small": ("17", settings)}, include_solutions=False)["small"]
    assert run.warnings == []
    assert "40 samples of 150 rows and 80 controls" in run.prose
    assert "own 1,000 rows" in run.prose and "With 3 folds" in run.prose
    assert "medians over 2 splits. The 4 estimates" in run.prose
