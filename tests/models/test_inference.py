"""Term tests, prediction intervals and model tables, against R and statsmodels."""

import json
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats

import partialout as po
from partialout.errors import InvalidArgumentError, UnsupportedModelError
from partialout.models.information_criteria import compute_aic
from partialout.models.statsmodels_results import to_fit

R_VALUES = json.loads((Path(__file__).parents[1] / "reference" / "anova.json").read_text())
LOGIT_FORMULA = "is_frugal ~ np.log(weight) * origin + model_year"
FITTERS = {
    "linear": lambda cars: po.fit("mpg ~ weight | origin", cars),
    "weighted": lambda cars: po.fit("mpg ~ weight", cars, weights="cylinders"),
    "logit": lambda cars: smf.logit(LOGIT_FORMULA, cars).fit(disp=False),
    "poisson": lambda cars: smf.poisson("cylinders ~ weight", cars).fit(disp=False),
    "binomial": lambda cars: smf.glm(
        "cylinders + I(8 - cylinders) ~ acceleration", cars, family=sm.families.Binomial()
    ).fit(),
    "gamma": lambda cars: smf.glm(
        "mpg ~ weight", cars, family=sm.families.Gamma(sm.families.links.Log())
    ).fit(),
}


@pytest.fixture
def cars():
    return po.datasets.auto_mpg().assign(is_frugal=lambda cars: (cars.mpg > 25).astype(int))


def select_r_terms(table, reference):
    table = table.rename(lambda name: ":".join(sorted(name.replace("np.", "").split(":"))))
    return table.loc[[":".join(sorted(name.split(":"))) for name in reference["term"]]]


@pytest.mark.parametrize("cov", ["classical", "HC3"])
def test_term_tests_match_car(cars, cov):
    cars = cars.assign(tons=cars.weight / 2000 - 1.5, seconds=cars.acceleration - 15)
    model = po.fit("mpg ~ tons * origin * seconds + poly(model_year, 2)", cars)
    table = select_r_terms(model.test_terms(cov), R_VALUES[cov])
    for column in table:
        assert_allclose(table[column], R_VALUES[cov][column], rtol=1e-6)


def test_logit_term_tests_match_car(cars):
    reference = R_VALUES["logit"]
    table = select_r_terms(to_fit(FITTERS["logit"](cars)).test_terms(), reference)
    assert_allclose(table.statistic * table.df, reference["statistic"], rtol=1e-6)
    assert_allclose(table.p_value, reference["p_value"], rtol=1e-5)


def test_terms_in_one_variable_are_tested_together(data):
    options = {"cov_type": "cluster", "cov_kwds": {"groups": data.firm}}
    expected = smf.ols("y ~ z + x + I(x**2)", data).fit(**options).f_test(np.eye(4)[2:])
    actual = po.fit("y ~ z + x + I(x**2)", data, cluster="firm").test_terms().loc["x"]
    assert_allclose(actual, [expected.fvalue, 2, stats.f.sf(expected.fvalue * 18 / 19, 2, 18)])


def test_clustered_term_test_holds_its_level(data):
    rng = np.random.default_rng(0)
    data = data.assign(firm=data.index // 12, k=data.index % 6)
    samples = (data.assign(y=rng.normal(size=120)) for _ in range(300))
    p_values = [po.fit("y ~ C(k)", d, cluster="firm").test_terms().p_value.item() for d in samples]
    assert stats.kstest(p_values, "uniform").pvalue > 0.01


def test_term_with_more_columns_than_clusters_is_not_tested(data):
    table = po.fit("y ~ z + bs(x, df=4)", data, cluster="g").test_terms()
    assert list(table.p_value.isna()) == [False, True]


@pytest.mark.parametrize("interval, prefix", [("confidence", "mean"), ("prediction", "obs")])
def test_prediction_intervals_match_statsmodels(data, interval, prefix):
    formula, new_rows = "y ~ np.log(x) * g + z", data.head().assign(z=[9, 0, np.nan, 1, 2])
    actual = po.fit(formula, data).predict(new_rows, interval=interval)
    expected = smf.ols(formula, data).fit().get_prediction(new_rows.dropna()).summary_frame()
    assert_allclose(actual.dropna(), expected[["mean", f"{prefix}_ci_lower", f"{prefix}_ci_upper"]])
    assert actual.loc[2].isna().all()


@pytest.mark.parametrize("link", [sm.families.links.Log(), sm.families.links.InversePower()])
@pytest.mark.filterwarnings("ignore:The InversePower link")
def test_glm_intervals_match_statsmodels(cars, link):
    result = smf.glm("mpg ~ weight", cars, family=sm.families.Gamma(link)).fit(cov_type="HC0")
    expected = np.sort(result.get_prediction(cars.head()).conf_int())
    actual = to_fit(result).predict(cars.head(), interval="confidence")
    assert_allclose(actual[["lower", "upper"]], expected, rtol=1e-6)


@pytest.mark.parametrize(
    "name, interval, message",
    [
        ("linear", "confidence", r"C\(name\)"),
        ("weighted", "prediction", "interval='confidence'"),
        ("logit", "prediction", "interval='confidence'"),
    ],
)
def test_undefined_interval_is_rejected(cars, name, interval, message):
    with pytest.raises(UnsupportedModelError, match=message):
        to_fit(FITTERS[name](cars)).predict(cars, interval=interval)


@pytest.mark.parametrize("name", FITTERS)
def test_aic_matches_r(cars, name):
    assert_allclose(compute_aic(to_fit(FITTERS[name](cars))), R_VALUES["aic"][name], rtol=1e-7)


@pytest.mark.parametrize("function", ["log", "np.log2", "log10"])
def test_aic_of_logged_response_is_lognormal(cars, function):
    logged = po.fit("log(mpg) ~ weight", cars)
    sd = np.sqrt(np.mean(logged.residuals**2))
    expected = 6 - 2 * stats.lognorm.logpdf(cars.mpg, sd, scale=np.exp(logged.fitted)).sum()
    assert_allclose(compute_aic(po.fit(f"{function}(mpg) ~ weight", cars)), expected)


def test_table_aligns_coefficients_and_statistics(cars):
    linear = po.fit("mpg ~ weight", cars)
    logged = po.fit("log(mpg) ~ weight + acceleration | origin", cars, cluster="model_year")
    table = po.compare_models({"linear": linear, "log": logged})
    labels = "Response, Intercept, weight, acceleration, Fixed effects, Inference, n, R², AIC"
    assert list(table.index) == labels.split(", ")
    estimate, std_error = linear.table().loc["weight", ["estimate", "std_error"]]
    assert table.loc["weight", "linear"] == f"{estimate:.6f} ({std_error:.6f})"
    assert list(table.loc["Fixed effects"]) == ["", "origin"]
    assert table.loc["Inference", "log"] == "errors clustered by model_year (13 clusters)"
    assert table.loc["AIC", "log"] == f"{compute_aic(logged):.1f}"


@pytest.mark.parametrize("formula", ["mpg ~ horsepower", "acceleration ~ weight"])
def test_aic_is_omitted_for_other_rows_or_responses(cars, formula):
    table = po.compare_models({"a": po.fit("mpg ~ weight", cars), "b": po.fit(formula, cars)})
    assert "AIC" not in table.index


def test_aic_is_omitted_for_another_response_with_same_values(cars):
    cars["reversed_mpg"] = cars.mpg.to_numpy()[::-1]
    models = {name: po.fit(f"{name} ~ weight", cars) for name in ("mpg", "reversed_mpg")}
    assert "AIC" not in po.compare_models(models).index


def test_aic_allows_for_shifted_logarithm(cars):
    responses = ["mpg", "log(mpg + 1)", "log(1 + mpg)", "log1p(mpg)"]
    table = po.compare_models({name: po.fit(f"{name} ~ weight", cars) for name in responses})
    assert table.loc["AIC", responses[1:]].nunique() == 1


def test_models_need_names(cars):
    with pytest.raises(InvalidArgumentError, match="dictionary"):
        po.compare_models([po.fit("mpg ~ weight", cars)])
