"""The additive model and its tests, against regressions on explicit columns."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import linalg, stats
from statsmodels.tsa.arima_process import arma_acovf

import partialout as po
from benchmarks import settings
from benchmarks.workloads import simulate_regression
from partialout.diagnostics.additive import compute_linear_predictor
from partialout.diagnostics.analysis import analyze_model
from partialout.diagnostics.curvature import CurvatureTester
from partialout.diagnostics.sandwich import build_sandwich
from partialout.diagnostics.serial import Autoregression
from partialout.linalg.dependence import Dependence
from tests.diagnostics.samples import simulate_data


def expand_columns(expansions):
    return np.hstack([e.block.expand(e.block.table) for e in expansions])


@pytest.mark.parametrize("effects", ["", "| year", "| firm + year"])
@pytest.mark.parametrize("weights", [None, "w"])
def test_fit_is_the_ridge_regression_on_explicit_columns(effects, weights):
    data = simulate_data(lambda x, z: np.sin(x) + np.log(z) + 8 * (z > 5) + 0.1 * x * z, 500)
    model = analyze_model(po.fit(f"y ~ x + z {effects}", data, weights=weights)).additive
    assert model.steps and model.interactions
    dummies = [pd.get_dummies(data[name]) for name in ("firm", "year") if name in effects]
    X = np.column_stack([np.ones(len(data)), data.x, data.z, *dummies])
    Z = np.hstack([X, expand_columns(model.expansions)])
    ridge = np.r_[np.zeros(X.shape[1]), model.fit.ridge[len(model.model_columns) :]]
    root = np.sqrt(model.working.weights)
    augmented = np.vstack([Z * root[:, None], np.diag(np.sqrt(ridge))])
    b = np.linalg.lstsq(augmented, np.r_[data.y * root, 0 * ridge])[0]
    assert_allclose(
        model.working.compute_residuals(model.fit.coefficients), data.y - Z @ b, atol=1e-5
    )


@pytest.fixture(scope="module")
def regressions():
    """A tester, x's term, and a function that fits x's first columns and the controls by OLS."""
    data = simulate_data(lambda x, z: 0.03 * x**2 + np.sin(z), 400)
    analysis = analyze_model(po.fit("y ~ x + z", data))
    model = analysis.additive
    x, z = model.splines.values()
    controls = expand_columns([z])[:, : len(model.control_columns[z])]
    X = np.column_stack([np.ones(400), data.x, data.z, controls])

    def fit_ols(count):
        return sm.OLS(data.y, np.hstack([X, expand_columns([x])[:, :count]])).fit()

    return CurvatureTester(model, analysis.covariance, model.working), x, fit_ols


def test_p_value_is_the_harmonic_mean_of_nested_f_tests(regressions):
    tester, spline, fit_ols = regressions
    p_values = [fit_ols(count).compare_f_test(fit_ols(0))[1] for count in (1, 3, 12)]
    expected = stats.hmean([*p_values, 1], weights=[0.5, 0.3, 0.15, 0.05])
    assert tester.compute_p_value(spline.term, is_robust=False) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("cov_type", ["HC2", "HC3"])
@pytest.mark.parametrize("count", [1, 3])
def test_sandwich_matches_statsmodels(regressions, cov_type, count):
    tester, spline, fit_ols = regressions
    increment = tester.partial_out(spline, ())
    scores = build_sandwich(increment, Dependence(), 12).compute_scores(count, cov_type == "HC3")
    transform = increment.transform[:count, :count]
    expected = getattr(fit_ols(count), f"cov_{cov_type}")[-count:, -count:]
    assert_allclose(transform @ scores.T @ scores @ transform.T, expected, rtol=1e-5, atol=1e-8)


@pytest.mark.parametrize("cluster_count", [0, 40])
def test_first_column_keeps_its_residuals_and_bounds_its_p_value(regressions, cluster_count):
    tester, spline, _ = regressions
    dependence = Dependence((np.arange(400) % cluster_count,) if cluster_count else ())
    increment = tester.partial_out(spline, ())
    exact, reduced = (
        build_sandwich(each, dependence, 1) for each in (increment, increment.keep_first_column())
    )
    assert_allclose(reduced.R, exact.R, atol=1e-9)
    assert_allclose(reduced.residuals, exact.residuals, atol=1e-9)
    assert (reduced.leverage >= exact.leverage - 1e-12).all()
    assert reduced.compute_p_value(1, is_hc3=False) > exact.compute_p_value(1, is_hc3=False)


@pytest.mark.parametrize("phi", [(0.9, 0), (0.4, 0.45)])
def test_prewhitening_inverts_the_autoregression_covariance(phi):
    autoregression = Autoregression(*phi, np.arange(8))
    L = autoregression.prewhiten(np.eye(8))
    covariance = linalg.toeplitz(arma_acovf(autoregression.filter, [1], 8))
    assert_allclose(L @ covariance @ L.T, np.eye(8), atol=1e-9)


def test_glm_solves_its_penalized_score_equations():
    sample = settings.simulate_logit(np.random.default_rng(0), 3000, curvature=0.3)
    model = analyze_model(sample.fit()).additive
    mean = model.sample.likelihood.compute_mean(compute_linear_predictor(model))
    scores = (model.sample.design.y - mean) @ model.regression.columns.to_array()
    assert_allclose(scores, model.fit.ridge * model.fit.coefficients, atol=0.05)


def test_step_threshold_separates_the_right_rows():
    data = simulate_data(lambda x, z: x + 5 * (z > 6.3), 20_000, noise_sd=0.5)
    (step,) = analyze_model(po.fit("y ~ x + z", data)).additive.steps.values()
    assert ((data.z > step.threshold) == (data.z > 6.3)).all()


@pytest.mark.parametrize("effects", ["", "| pair"])
def test_step_is_found_beside_a_curve(effects):
    """The pairs absorb half of the variation. A step of 1.5 is then about 7 standard errors."""
    data = simulate_data(lambda x, z: np.log(x) + np.sqrt(z) + 1.5 * (z > 6.3), 6000)
    data["pair"] = np.arange(len(data)) // 2
    steps = analyze_model(po.fit(f"y ~ x + z {effects}", data)).additive.steps
    assert [(term.name, round(step.threshold)) for term, step in steps.items()] == [("z", 6)]


def test_smooth_curves_rarely_get_a_step():
    """The level is 5% for a model, whatever its number of terms."""
    samples = (simulate_regression(row_count, 6) for row_count in range(2000, 2020))
    assert sum(bool(analyze_model(po.fit(*sample)).additive.steps) for sample in samples) <= 3


def test_step_is_not_fitted_to_one_outlier():
    data = simulate_data(lambda x, z: x + z, 5000)
    data.loc[data.x.idxmax(), "y"] += 15
    assert not analyze_model(po.fit("y ~ x + z", data)).additive.steps


def test_step_in_a_noisy_tail_is_kept():
    data = pd.DataFrame(settings.simulate_growing_spread(np.random.default_rng(0), 1000).columns)
    data["y"] += 15 * (data.x > 4)
    steps = analyze_model(po.fit("y ~ x + z", data)).additive.steps
    assert [(term.name, round(step.threshold)) for term, step in steps.items()] == [("x", 4)]


def test_variance_function_follows_the_true_spread():
    data = simulate_data(lambda x, z: x + z, 5000, noise_sd=0)
    sd = 1 + data.x / 3
    data["y"] += np.random.default_rng(1).normal(0, sd)
    weights = analyze_model(po.fit("y ~ x + z", data)).additive.working.weights
    assert np.corrcoef(1 / weights, sd**2)[0, 1] > 0.98
