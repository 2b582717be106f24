"""A recommended formula runs in the tool that made the fit, and improves on the model."""

import pickle

import numpy as np
import pandas as pd
import pytest
from statsmodels.formula import options

import partialout as po
from partialout.diagnostics.recommendation import recommend_model
from partialout.diagnostics.recommendation.spelling import find_shortest_number

from .simulation import (
    LINEAR_FORMULA,
    TRUTHS,
    fit_logit,
    fit_ols,
    fit_poisson,
    follow_advice,
    simulate_data,
)


def test_fixed_effects_and_quoted_names_are_kept():
    data = simulate_data(TRUTHS["log"][0]).rename(columns={"x": "dose (mg)", "y": "the y"})
    actual = follow_advice("`the y` ~ `dose (mg)` + z | firm^g", data)
    assert actual == "`the y` ~ log(`dose (mg)`) + z | firm^g"
    actual = follow_advice("Q('the y') ~ 0 + g + Q('dose (mg)') + z", data, fit_ols)
    assert actual == "Q('the y') ~ 0 + g + np.log(Q('dose (mg)')) + z"


def test_model_through_the_origin_stays_there():
    data = simulate_data(lambda d: 0).assign(y=lambda d: 2 * d.x + 0.5 * d.x**2 + d.e)
    assert follow_advice("y ~ 0 + x", data) == "y ~ 0 + x + I(x**2)"


@pytest.mark.parametrize(
    "dtype, high",
    [("int8", 120), ("uint8", 250), ("int16", 30_000), ("int32", 10**6), ("int64", 10**12)],
)
@pytest.mark.parametrize("function", [lambda u: 9 * (u - 0.5) ** 2, np.log, lambda u: abs(u - 0.6)])
def test_integer_column_gives_the_fit_of_floats(dtype, high, function):
    rng = np.random.default_rng(0)
    x = rng.integers(high // 20, high, 800)
    data = pd.DataFrame({"x": x.astype(dtype), "y": function(x / high) + rng.normal(0, 0.01, 800)})
    formula = po.diagnose(fit_ols("y ~ x", data)).formula
    actual, expected = (fit_ols(formula, each).ssr for each in (data, data.astype(float)))
    assert actual == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("engine", ["patsy", "formulaic"])
@pytest.mark.parametrize("name", TRUTHS)
def test_missing_values_drop_the_same_rows(name, engine, monkeypatch):
    monkeypatch.setattr(options, "formula_engine", engine)
    data = simulate_data(TRUTHS[name][0]).astype({"grade": float})
    for row, column in enumerate(["x", "z", "spend", "grade", "y"]):
        data.loc[row, column] = np.nan
    result = fit_ols(follow_advice(LINEAR_FORMULA, data, fit_ols), data)
    assert result.nobs == len(data) - 5 and result.scale**0.5 < 1.02 * data.e.std()


@pytest.mark.parametrize("name", TRUTHS)
def test_poisson_recommendation_lowers_the_aic(name):
    data = simulate_data(TRUTHS[name][0])
    mean = np.exp(2 + (data.y - data.e - data.y.mean()) / data.y.std() / 2)
    data["y"] = np.random.default_rng(0).poisson(mean)
    before = fit_poisson(LINEAR_FORMULA, data)
    assert fit_poisson(po.diagnose(before).formula, data).aic < before.aic - 2


def test_level_that_separates_the_outcomes_gets_no_coefficient():
    rng = np.random.default_rng(0)
    year = rng.integers(0, 8, 3000)
    probability = np.array([0.3, 0.6, 0.2, 1, 0.5, 0.2, 0.7, 0.4])[year]
    data = pd.DataFrame({"year": year, "y": 1 * (rng.random(3000) < probability)})
    report = po.diagnose(fit_logit("y ~ year", data))
    assert report.table.curved.year and "C(year)" not in report.formula


def test_form_that_the_fixed_effects_span_is_not_advised():
    data = simulate_data(TRUTHS["spike"][0]).assign(cell=lambda d: 2 * d.firm + (d.spend > 0))
    data["y"] += np.sqrt(data.spend)
    assert "spend > 0" not in follow_advice("y ~ spend + z | cell", data)


def test_distinct_values_do_not_become_a_factor():
    data = pd.DataFrame({"t": np.arange(0, 361, 20)})
    data["y"] = np.exp(18.2 - 7300 / (data.t + 273)).round(1)
    assert "C(" not in follow_advice("y ~ exp(0.018 * t)", data)


@pytest.mark.parametrize("seed", range(20))
def test_every_round_can_be_fitted_on_collinear_series(seed):
    """All three series rise by jumps, so a step in one predictor is also a step in the other."""
    x, z, y = np.cumsum(np.random.default_rng(seed).exponential(size=(3, 240)) ** 2, axis=1)
    data = pd.DataFrame({"x": x, "z": z, "y": y - y.mean()})
    formula = follow_advice("y ~ x + z", data)
    assert po.fit(formula, data).sigma <= po.fit("y ~ x + z", data).sigma


def test_report_can_be_pickled_after_its_formula_is_read():
    report = po.diagnose(po.fit(LINEAR_FORMULA, simulate_data(TRUTHS["wave and product"][0])))
    assert "cr(" in report.formula
    assert pickle.loads(pickle.dumps(report)).formula == report.formula


@pytest.mark.parametrize(
    "low, high, expected",
    [(5.98, 6.01, 6), (0, 0.3, 0), (-0.2, 0.1, 0), (1987, 1988, 1987), (1234, 1371, 1300),
     (-7.26, -7.21, -7.24), (1.2e-9, 3.1e-9, 2e-9)],
)  # fmt: skip
def test_shortest_number_is_in_its_interval(low, high, expected):
    actual = find_shortest_number(low, high)
    assert low <= actual < high and len(f"{actual:.12g}") == len(f"{expected:.12g}")


def test_present_spline_is_not_recommended_again():
    """With a missing value the spline is written with bs(), which has two more columns."""
    data = simulate_data(TRUTHS["wave"][0])
    data.loc[0, "x"] = np.nan
    formula = po.diagnose(fit_ols("y ~ x + z", data)).formula
    model = po.from_statsmodels(fit_ols(formula, data))
    name, partial_residuals = next(po.partial_residuals(model).filter(like="x").items())
    assert "bs(" in formula
    assert recommend_model(model, {name: partial_residuals.to_numpy()}).formula != formula


def test_timestamp_gets_a_shifted_square_and_no_log():
    data = simulate_data(TRUTHS["quadratic"][0]).assign(x=lambda d: 1.7e9 + 100 * d.x)
    report = po.diagnose(po.fit("y ~ x + z", data))
    assert "log quadratic" not in report.table.forms.x and "I((x - 1700000" in report.formula
    assert po.fit(report.formula, data).sigma < 1.02 * data.e.std()
