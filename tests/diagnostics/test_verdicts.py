"""Verdicts on known truths, and the invariances that they must have."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit
from statsmodels.stats.multitest import multipletests

import partialout as po
from benchmarks import settings
from partialout.diagnostics.screening import detect_outliers
from partialout.diagnostics.verdicts import adjust_by_holm
from tests.diagnostics.samples import diagnose_formula, simulate_data


def compute_log_p_values(formula, data, **options):
    return np.log(diagnose_formula(formula, data, **options).table.p_value.sort_index())


def simulate_series(seed=0, row_count=200):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({"x": np.arange(row_count), "z": rng.normal(size=row_count)})
    return data.assign(y=data.z + settings.simulate_autoregression(rng, 0.8, row_count))


@pytest.mark.parametrize(
    "effect, form",
    [
        (lambda x: 6 * np.log(x), "log(x)"),
        (lambda x: x**2, "x + I(x**2)"),
        (lambda x: 3 * (x > 4) + x, "x + I(x > 4)"),
        (lambda x: 3 * np.sin(x), "cr(x, df=12, constraints='center')"),
    ],
)
def test_correct_form_is_not_rejected(effect, form):
    data = simulate_data(lambda x, z: effect(x) + z, 5000)
    before, after = (diagnose_formula(f"y ~ {term} + z", data).table for term in ("x", form))
    assert before.p_value.x < 1e-20 and before.p_value.z > 0.01
    assert (after.p_value > 0.01).all() and (after["size"] < 0.08).all()


def test_terms_are_sorted_by_their_true_sizes():
    data = simulate_data(lambda x, z: 0.05 * x**2, 20_000)
    data["y"] += 10 * data.w**2
    sizes = diagnose_formula("y ~ z + x + w", data).table["size"]
    assert list(sizes.index) == ["w", "x", "z"]
    # The square of a uniform variable has SD range² / sqrt(180) about its best line.
    assert_allclose(sizes, np.array([10 * 1.5**2, 0.05 * 9.7**2, 0]) / np.sqrt(180), atol=0.03)


@pytest.mark.parametrize("data", [simulate_series(), simulate_data(lambda x, z: np.log(x))])
def test_units_and_an_added_line_change_no_p_value(data):
    changed = data.assign(x=1.7e9 + 1e6 * data.x, z=1e-9 * data.z, y=1e12 * (data.y + 50 * data.x))
    actual, expected = (compute_log_p_values("y ~ x + z", d) for d in (changed, data))
    assert_allclose(actual, expected, rtol=1e-4)


@pytest.mark.parametrize("options", [{"time": "x"}, {"cluster": "group"}, {"time": "group"}])
def test_row_order_is_irrelevant_given_time_or_clusters(options):
    data = simulate_series().assign(group=lambda d: d.x // 4)
    shuffled = data.sample(frac=1, random_state=0)
    actual, expected = (compute_log_p_values("y ~ x + z", d, **options) for d in (shuffled, data))
    assert_allclose(actual, expected, rtol=1e-6)


@pytest.mark.parametrize("keys", ["y", "x", ["year", "y"]])
def test_sorted_file_is_not_a_time_series(keys):
    data = simulate_data(lambda x, z: 0.1 * x**2 + z)
    actual, expected = (
        compute_log_p_values("y ~ x + z", d) for d in (data.sort_values(keys), data)
    )
    assert_allclose(actual, expected, rtol=1e-4)


def test_sorted_frequency_table_is_curved():
    rows = [(x, int(i < count)) for x, count in enumerate([65, 45, 35, 45, 65]) for i in range(100)]
    report = po.diagnose(smf.logit("y ~ x", pd.DataFrame(rows, columns=["x", "y"])).fit(disp=0))
    assert report.table.p_value.x < 1e-5 and "sorted by the response" in repr(report)


def test_grouped_binomial_rows_count_their_trials():
    data = pd.DataFrame({"x": range(6), "events": [120, 100, 88, 90, 101, 119]})
    result = smf.glm("events + I(200 - events) ~ x", data, family=sm.families.Binomial()).fit()
    square = smf.glm("events + I(200 - events) ~ x + I(x**2)", data, family=result.family).fit()
    expected = stats.chi2.sf(result.deviance - square.deviance, 1)
    assert expected / 3 < po.diagnose(result).table.p_value.x < 3 * expected


def test_serial_correlation_is_reported_only_if_inferred():
    inferred, stated = (
        diagnose_formula("y ~ x + z", simulate_series(), time=t) for t in (None, "x")
    )
    assert "serial correlation could explain" in inferred.verdicts.x
    assert "time=" in repr(inferred) and "time=" not in repr(stated)


def test_absorbed_factor_with_many_levels_gives_clusters():
    data = simulate_data(lambda x, z: 0.02 * x**2)
    inferred, stated = (diagnose_formula("y ~ x | firm", data, cluster=c) for c in (None, "firm"))
    assert inferred.table.p_value.x == stated.table.p_value.x
    assert "levels of firm as clusters" in repr(inferred)


@pytest.mark.parametrize("formula", ["y ~ x + C(year)", "y ~ x | year"])
def test_group_slopes_are_named_and_keep_the_band_narrow(formula):
    data = simulate_data(lambda x, z: 0).assign(x=lambda d: d.x / 3 + d.year)
    report = diagnose_formula(formula, data.assign(y=data.y + data.x * data.year / 2))
    assert report.verdicts.x.startswith("inconclusive")
    assert "slopes that differ by year" in report.verdicts.x
    curve = report.get_curve("x")
    assert (curve.upper - curve.lower).median() < 1


def test_evidence_from_one_row_is_inconclusive_and_names_it():
    data = simulate_data(lambda x, z: x, 100)
    data.loc[7, ["x", "y"]] = 20, 35
    verdict = diagnose_formula("y ~ x", data).verdicts.x
    assert verdict.startswith("inconclusive") and "a few rows, such as '7'" in verdict


def test_curve_that_collinear_terms_share_is_inconclusive():
    data = simulate_data(lambda x, z: 0.05 * x**2, 600)
    report = diagnose_formula("y ~ x + twin", data.assign(twin=data.x + 0.1 * data.w))
    assert not report.table.curved.any() and "it or a collinear term" in report.verdicts.x
    assert report.formula is not None


@pytest.mark.parametrize("column, code", [("x", 999), ("z", -999), ("y", 1e9)])
@pytest.mark.parametrize("effects", ["", "| firm"])
def test_outlier_is_named_and_excluded(column, code, effects):
    data = simulate_data(lambda x, z: np.log(x) + z).rename(index=str)
    data.loc["7", column] = code
    whole, rest = (diagnose_formula(f"y ~ x + z {effects}", d) for d in (data, data.drop("7")))
    assert f"Check rows '7': they are outliers in {column}" in repr(whole)
    assert_allclose(whole.table.p_value, rest.table.p_value, rtol=1e-4)


def test_rare_dummy_and_long_tail_are_not_outliers():
    assert not detect_outliers(1.0 * (np.arange(500) == 0)).any()
    assert not detect_outliers(stats.lognorm.ppf(np.arange(1, 500) / 500, 1.5)).any()


def test_rare_level_with_a_large_effect_is_not_an_outlier():
    data = simulate_data(lambda x, z: np.sin(x)).assign(rare=lambda d: 1 * (d.index < 5))
    report = diagnose_formula("y ~ x + rare", data.assign(y=data.y + 100 * data.rare))
    assert report.slopes.flexible.rare == pytest.approx(100, abs=1.5)


def test_separated_rows_keep_their_evidence():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.uniform(0, 10, 1000)})
    data["y"] = rng.binomial(1, expit(0.2 * data.x - 1) * (data.x < 8))
    report = po.diagnose(smf.logit("y ~ x", data).fit(disp=0))
    assert report.table.p_value.x < 1e-10
    assert report.get_curve("x").y.abs().max() < 15


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("link", ["logit", "probit"])
def test_certain_outcomes_in_a_long_tail_do_not_hide_a_curve(link, seed):
    rng = np.random.default_rng(seed)
    x, z = np.exp(rng.normal(size=(2, 5000)) + 0.7 * rng.normal(size=5000))
    errors = rng.logistic(size=5000) / 3 if link == "logit" else rng.normal(size=5000) / 1.5
    data = pd.DataFrame({"x": x, "z": z, "y": 1 * (np.log(x) + z + errors > 1.3)})
    with np.errstate(over="ignore"):
        report = po.diagnose(getattr(smf, link)("y ~ x + z", data).fit(disp=0))
    assert report.table.p_value.x < 1e-6 and "all but certain were excluded" in repr(report)


def test_outcome_that_the_model_rules_out_is_an_outlier():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.uniform(-5, 5, 2000)})
    data["y"] = rng.binomial(1, expit(3 * data.x))
    data.loc[data.x.idxmax(), "y"] = 0
    report = po.diagnose(smf.logit("y ~ x", data).fit(disp=0))
    assert f"Check rows '{data.x.idxmax()}'" in repr(report)


@pytest.mark.parametrize(
    "formula, modify, cluster, reason",
    [
        ("x + z", lambda d: d.assign(x=1.0 * (d.x > 5)), None, "too few distinct values (2)"),
        ("x + I(x**2)", lambda d: d.assign(x=d.year % 3), None, "too few distinct values (3)"),
        ("x + z", lambda d: d[:5], None, "too few rows"),
        ("x + z", lambda d: d.assign(y=d.x + d.z), None, "fits exactly"),
        ("x + z", lambda d: d.assign(firm=d.firm % 3), "firm", "too few clusters"),
        ("x + z", lambda d: d.assign(x=d.year, z=d.year**0.8 + d.year % 2), None, "other terms"),
    ],
)
def test_skip_reason_is_the_true_one(formula, modify, cluster, reason):
    data = modify(simulate_data(lambda x, z: x + z))
    report = diagnose_formula(f"y ~ {formula}", data, cluster=cluster)
    assert np.isnan(report.table.p_value.x) and not report.table.curved.x
    assert reason in report.verdicts.x
    assert report.plot(terms="x").axes[0].get_title() == "cannot be tested"


@pytest.mark.parametrize("seed", range(40))
def test_any_small_model_gets_a_verdict_and_a_finite_band(seed):
    rng = np.random.default_rng(seed)
    row_count, term_count = rng.choice([8, 12, 25, 60, 300]), rng.integers(1, 6)
    samplers = [rng.normal, rng.standard_cauchy, lambda size: rng.poisson(2, size), rng.lognormal]
    data = pd.DataFrame({f"x{j}": rng.choice(samplers)(size=row_count) for j in range(term_count)})
    formula = f"y ~ {rng.choice(['', '0 +'])} {' + '.join(data)}"
    data["y"] = np.tanh(data.x0) + rng.normal(size=row_count) / 10 ** rng.integers(4)
    options = rng.choice([{}, {"cluster": "g"}, {"time": "t"}])
    report = diagnose_formula(formula, data.assign(g=data.index // 2, t=data.index), **options)
    assert np.isfinite(report.slopes).all(axis=None)
    for term, p_value in report.table.p_value.items():
        assert (
            0 <= p_value <= 1
            or "cannot be tested" in report.verdicts[term]
            or "collinear" in report.verdicts[term]
        )
        assert np.isfinite(report.get_curve(term)).all(axis=None)


@pytest.mark.parametrize("seed", range(5))
def test_holm_matches_statsmodels(seed):
    p_values = np.random.default_rng(seed).uniform(0, 0.3, 6)
    adjusted = adjust_by_holm(np.insert(p_values, 2, np.nan))
    assert np.isnan(adjusted[2])
    assert_allclose(np.delete(adjusted, 2), multipletests(p_values, method="holm")[1])
