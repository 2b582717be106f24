"""Effect curves and average slopes, against marginaleffects, statsmodels and closed forms."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats

import partialout as po
from partialout.errors import InvalidArgumentError, UnknownNameError, UnsupportedModelError

REFERENCE = json.loads((Path(__file__).parents[1] / "reference" / "effects.json").read_text())
FORMULA = "np.log(weight) * origin + model_year + I(model_year**2)"
FITTERS = {
    "ols": lambda cars: po.fit(f"mpg ~ {FORMULA}", cars),
    "hc3": lambda cars: smf.ols(f"mpg ~ {FORMULA}", cars).fit(cov_type="HC3"),
    "logit": lambda cars: smf.logit(f"is_frugal ~ {FORMULA}", cars).fit(disp=False),
    "probit": lambda cars: smf.probit(f"is_frugal ~ {FORMULA}", cars).fit(disp=False),
    "gamma": lambda cars: smf.glm(
        f"mpg ~ {FORMULA}", cars, family=sm.families.Gamma(sm.families.links.Log())
    ).fit(),
}
# marginaleffects takes forward differences in the coefficients, which limits its standard errors.
STD_ERROR_TOLERANCE = 1e-3


@pytest.fixture(scope="module", params=FITTERS)
def model_and_reference(request):
    cars = po.datasets.auto_mpg().assign(is_frugal=lambda cars: (cars.mpg > 25).astype(int))
    return FITTERS[request.param](cars), REFERENCE[request.param], request.param


@pytest.mark.parametrize("by, key", [(None, "curve"), ("origin", "by_origin")])
def test_curves_match_marginaleffects(model_and_reference, by, key):
    model, reference, name = model_and_reference
    curve = po.estimate_effect(model, "weight", at=[2000, 3000, 4500], by=by)
    assert_allclose(curve.estimate, reference[key]["estimate"], rtol=1e-6, atol=1e-9)
    quantile = stats.t.ppf(0.975, model.df_residual if name == "ols" else np.inf)
    margin = np.maximum(curve.upper - curve.estimate, curve.estimate - curve.lower)
    expected = reference[key]["std_error"]
    assert_allclose(margin / quantile, expected, rtol=STD_ERROR_TOLERANCE, atol=1e-8)


@pytest.mark.parametrize("variable", ["weight", "model_year", "origin"])
def test_slopes_and_contrasts_match_marginaleffects(model_and_reference, variable):
    model, reference, _ = model_and_reference
    table = po.estimate_average_slope(model, variable)
    assert_allclose(table.estimate, reference[variable]["estimate"], rtol=1e-6)
    assert_allclose(table.std_error, reference[variable]["std_error"], rtol=STD_ERROR_TOLERANCE)


@pytest.mark.parametrize("seed", range(12))
def test_curve_is_weighted_mean_of_predictions(data, seed):
    rng = np.random.default_rng(seed)
    terms = ["log(x)", "bs(x, df=4)", "x:z", "log(x):g", "I(x / w)", "log(x + w)", "I(x**2)"]
    formula = f"y ~ z + g + {' + '.join(rng.choice(terms, 2, replace=False))}"
    model = po.fit(formula + rng.choice(["", " | firm"]), data, weights="w")
    rows, values = data.loc[model.fitted.index], np.quantile(data.x, [0.2, 0.5, 0.9])
    expected = [np.average(model.predict(rows.assign(x=v)), weights=rows.w) for v in values]
    assert_allclose(po.estimate_effect(model, "x", at=values).estimate, expected)

    rows = rows.assign(x=rows.x.clip(rows.x.min() + 1e-6, rows.x.max() - 1e-6))
    upper, lower = (model.predict(rows.assign(x=rows.x + step)) for step in (1e-6, -1e-6))
    slope = np.average((upper - lower) / 2e-6, weights=rows.w)
    assert_allclose(po.estimate_average_slope(model, "x").estimate, slope, rtol=1e-5)


@pytest.mark.parametrize("by", [None, "g", "z"])
@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"cluster": "year"}, {"time": "row"}])
def test_absorbed_effects_give_same_band_as_dummies(data, options, by):
    data = data.assign(firm=data.index % 8, year=data.index // 10, row=data.index)
    absorbed = po.fit("y ~ log(x) * z + g | firm", data, **options)
    dummies = po.fit("y ~ log(x) * z + g + C(firm)", data, **options)
    actual, expected = (po.estimate_effect(model, "x", by=by) for model in (absorbed, dummies))
    pd.testing.assert_frame_equal(actual, expected, rtol=1e-8)


@pytest.mark.parametrize("variable", ["x", "treated"])
def test_slope_of_linear_term_is_its_coefficient(data, variable):
    model = po.fit("y ~ x + treated", data.assign(treated=1 + 3 * (data.z > 0)), cluster="firm")
    assert_allclose(po.estimate_average_slope(model, variable), model.table().loc[[variable]], 1e-6)


@pytest.mark.parametrize("scale, shift", [(1e-9, 0), (1e9, 0), (1, 1.7e9)])
def test_slope_is_accurate_in_any_units(data, scale, shift):
    model = po.fit("y ~ x + z", data.assign(x=data.x * scale + shift))
    assert_allclose(po.estimate_average_slope(model, "x").estimate, model.coefficients["x"], 1e-8)


def test_slope_of_logarithm_over_many_magnitudes(data):
    data["x"] = np.exp(3 * data.z)
    model = po.fit("y ~ log(x)", data)
    expected = model.coefficients["log(x)"] * np.mean(1 / data.x)
    assert_allclose(po.estimate_average_slope(model, "x").estimate, expected, rtol=1e-4)


def test_slope_of_kinked_line(data):
    model = po.fit("y ~ x + np.maximum(x - 1, 0)", data)
    expected = model.coefficients.iloc[1] + model.coefficients.iloc[2] * np.mean(data.x > 1)
    assert_allclose(po.estimate_average_slope(model, "x").estimate, expected)


def test_group_within_one_cluster_has_no_band(data):
    curve = po.estimate_effect(po.fit("y ~ x | g", data, cluster="g"), "x", at=1, by="g")
    assert curve.estimate.notna().all() and curve[["lower", "upper"]].isna().all(axis=None)


@pytest.mark.parametrize("outlier", [5e3, 1e9, -1e9])
def test_outlier_merges_no_thirds(data, outlier):
    data.loc[0, "w"] = outlier
    assert po.estimate_effect(po.fit("y ~ x", data), "x", at=1, by="w").group.nunique() == 3


def test_stored_square_follows_its_variable(data):
    stored = po.fit("y ~ x + xsq + z", data.assign(xsq=data.x**2))
    written = po.fit("y ~ x + I(x**2) + z", data)
    for estimate in (po.estimate_effect, po.estimate_average_slope):
        assert_allclose(estimate(stored, "x"), estimate(written, "x"), rtol=1e-6)
    with pytest.raises(InvalidArgumentError, match="stored power of 'x'"):
        po.estimate_effect(stored, "xsq")


def test_factor_levels_keep_their_labels(data):
    model = po.fit("y ~ x + g + C(k)", data.assign(k=data.firm % 3 * 10))
    assert list(po.estimate_effect(model, "g").x) == ["a", "b", "c"]
    assert list(po.estimate_effect(model, "k", at=[20, 0]).x) == [20, 0]
    assert list(po.estimate_effect(model, "x", at=1, by="g").group) == ["a", "b", "c"]
    contrasts = po.estimate_average_slope(model, "g")
    assert list(contrasts.index) == ["g: b - a", "g: c - a"]
    assert_allclose(contrasts, model.table().loc[["g[T.b]", "g[T.c]"]])


def test_probability_band_stays_between_zero_and_one(data):
    result = smf.logit("event ~ z", data.assign(event=1 * (data.y > 3))).fit(disp=False)
    curve = po.estimate_effect(result, "z", at=np.linspace(-5, 5, 11))
    assert curve.lower.min() == 0 and curve.upper.max() == 1


@pytest.mark.parametrize(
    "term, values",
    [
        ("I(1 * (x > 1))", lambda x: x),
        ("x + I(1 * (x > 1))", lambda x: x.round(1)),
        ("x + I(x * (x > 1))", lambda x: x),
        ("x + g:I(1 * (x > 1.1))", lambda x: x),
        ("sqrt(x)", lambda x: (x - 1).clip(0)),
    ],
)
def test_slope_at_jump_or_vertical_tangent_is_rejected(data, term, values):
    model = po.fit(f"y ~ z + {term}", data.assign(x=values(data.x)))
    with pytest.raises(UnsupportedModelError, match="no average slope"):
        po.estimate_average_slope(model, "x")


@pytest.mark.parametrize(
    "variable, at, error, message",
    [
        ("log(x)", None, UnknownNameError, "no predictor"),
        ("firm", None, InvalidArgumentError, "absorbed"),
        ("z", None, InvalidArgumentError, "shift"),
        ("g", ["d"], UnknownNameError, "'d'"),
        ("x", [], InvalidArgumentError, "at least one"),
        ("x", ["low"], InvalidArgumentError, "numbers"),
        ("x", [np.nan], InvalidArgumentError, "numbers"),
    ],
)
def test_invalid_request_names_its_cause(data, variable, at, error, message):
    model = po.fit("y ~ log(x) + g + z + I(z.shift()) | firm", data)
    with pytest.raises(error, match=message):
        po.estimate_effect(model, variable, at=at)
