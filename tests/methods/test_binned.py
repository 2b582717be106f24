"""Binned means, against binsreg's stored values and against regressions on dummies."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats

import partialout as po

BINSREG = json.loads((Path(__file__).parents[1] / "reference" / "binsreg.json").read_text())
CONCRETE = po.datasets.concrete().eval("strong = 1.0 * (compressive_strength > 35)")


def fit_strength_model(term, **options):
    return po.fit(f"compressive_strength ~ {term} + water + age", CONCRETE, **options), term


MODELS = {
    "plain": lambda: fit_strength_model("cement"),
    "weighted": lambda: fit_strength_model("cement", weights="water"),
    "many zeros": lambda: fit_strength_model("fly_ash"),
    "seasons": lambda: (
        po.fit("rentals ~ temperature + C(month) + C(hour)", po.datasets.bikes()),
        "temperature",
    ),
    "logistic": lambda: (smf.logit("strong ~ cement + water + age", CONCRETE).fit(), "cement"),
}


@pytest.mark.parametrize("name", MODELS)
def test_agreement_with_binsreg(name):
    means, expected = po.binned_means(*MODELS[name](), bins=15), pd.DataFrame(BINSREG[name])
    assert_allclose(means.y, expected.y, rtol=1e-6)
    if name != "weighted":  # binsreg does not weight x
        assert_allclose(means.x, expected.x, rtol=1e-6)
    if name != "logistic":  # there binsreg's HC3 is statsmodels', which is really HC0
        # binsreg uses the normal quantile where we use Student's t.
        assert_allclose(means.upper - means.y, expected.upper - expected.y, rtol=2e-3)


def test_weighted_means_of_straight_line_lie_on_it(data):
    means = po.binned_means(po.fit("y ~ x", data.assign(y=2 * data.x), weights="w"), "x", 5)
    assert_allclose(means.y, 2 * means.x)


def test_absorbed_effects_give_same_points():
    model = po.fit("rentals ~ temperature | month + hour", po.datasets.bikes())
    assert_allclose(po.binned_means(model, "temperature", 15).y, BINSREG["seasons"]["y"])


def test_few_values_get_bin_each_and_clusters_get_jackknife(data):
    data["x"] = np.arange(len(data)) % 7 // 2
    means = po.binned_means(po.fit("y ~ x + I(x**2)", data, cluster="firm"), "x")
    assert_allclose(means[["x", "y"]], data.groupby("x", as_index=False).y.mean(), atol=1e-12)
    firms = data.firm.unique()
    shifts = np.array([data[data.firm != f].groupby("x").y.mean() - means.y for f in firms])
    error = np.sqrt(np.sum(shifts**2, axis=0) * (1 - 1 / len(firms)))
    assert_allclose(means.upper - means.y, stats.t.ppf(0.975, len(firms) - 1) * error, rtol=1e-6)


@pytest.mark.parametrize("formula", ["y ~ 0 + x + z", "y ~ x * z"])
def test_heights_are_predictions_at_other_terms_means(data, formula):
    data["bin"] = pd.qcut(data.x, 4, labels=False)
    result = smf.ols("y ~ C(bin) + z" + " + x:z" * ("*" in formula), data).fit()
    bin_centers = data.groupby("bin", as_index=False).x.mean().assign(z=data.z.mean())
    expected, y = result.predict(bin_centers), po.binned_means(po.fit(formula, data), "x", 4).y
    assert_allclose(y, expected - expected.mean() + data.y.mean())


@pytest.mark.parametrize(
    "formula", ["y ~ t + C(decade)", "y ~ 0 + t + C(decade)", "y ~ t | decade"]
)
def test_collinear_bins_are_rejected(data, formula):
    data = data.assign(t=np.arange(120), decade=np.arange(120) // 10)
    with pytest.raises(ValueError, match="cannot be told apart"):
        po.binned_means(po.fit(formula, data), "t", bins=4)


def test_bin_without_events_has_no_height():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=1000)
    data = pd.DataFrame({"x": x, "y": 1.0 * (rng.uniform(size=1000) < x - 0.25)})
    means = po.binned_means(smf.logit("y ~ x", data).fit(), "x", bins=5)
    shares = data.groupby(pd.qcut(data.x, 5), observed=True).y.mean().to_numpy()[1:]
    assert means.iloc[0, 1:].isna().all()
    assert_allclose(means.y[1:], np.log(shares / (1 - shares)), atol=1e-6)


@pytest.mark.parametrize(
    "term, bins, message",
    [("g", 5, "is a factor"), ("x", 1, "whole"), ("x", 2.5, "whole"), ("x", 150, "too few")],
)
def test_invalid_input_is_rejected(data, term, bins, message):
    with pytest.raises(ValueError, match=message):
        po.binned_means(po.fit("y ~ x + g", data), term, bins)


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("others", ["", "+ z", "+ z + g"])
def test_intervals_are_those_of_dummy_variables_with_hc3(data, others, weights):
    data["bin"] = pd.qcut(data.x, 6, labels=False)
    w = data.w if weights else np.ones(len(data))
    result = smf.wls(f"y ~ 0 + C(bin) {others}", data, weights=w).fit(cov_type="HC3")
    rows = np.tile(np.average(result.model.exog, axis=0, weights=w), (6, 1))
    rows[:, :6] = np.eye(6)
    expected = result.t_test(rows, use_t=True).conf_int()
    means = po.binned_means(po.fit(f"y ~ x {others}", data, weights=weights), "x", 6)
    assert_allclose(means[["lower", "upper"]], expected)


def test_factor_without_intercept_gives_same_means(data):
    plain, other = (po.binned_means(po.fit(f"y ~ {c} + g + x", data), "x", 5) for c in "10")
    assert_allclose(other, plain)


def test_memory_does_not_grow_with_bin_count():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(100_000, 3)), columns=[*"xyz"])
    model = po.fit("y ~ x + z", data)
    tracemalloc.start()
    means = po.binned_means(model, "x", bins=200)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(means) == 200 and peak < 20e6
