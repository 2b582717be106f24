"""From a formula to columns, for the fit and for new rows. formulaic and statsmodels check ours."""

import pickle

import formulaic
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import partialout as po


@pytest.fixture
def data(data):
    return data.assign(h=np.where(data.firm % 2, "u", "v"))


@pytest.mark.parametrize(
    "terms",
    [
        "0 + g + h",
        "g * h * x",
        "g:h",
        "0 + g:h + x:h",
        "x:g:h + z",
        "g / x",
        "(x + z + h)**2",
        "poly(x, 2) * g + bs(z, df=4)",
        "cr(x, df=3, constraints='center') + scale(z) + center(w)",
        "C(g, Sum) * h + C(firm // 2)",
        "C(g, Treatment('b')) + C(h, levels=['v', 'u'])",
        "C(g, contr.poly) + C(h, Helmert)",
        "C(g, [[1, 0], [0, 2], [3, 3]])",
    ],
)
def test_columns_and_predictions_match_formulaic(data, terms):
    old, new = data[:100], data[100:].query("0.7 < x < 1.5 and -1 < z < 1")
    X = formulaic.model_matrix(terms, old)
    model, b = po.fit(f"y ~ {terms}", old), np.linalg.lstsq(X, old.y)[0]
    assert list(model.coefficients.index) == list(X.columns)
    assert_allclose(model.coefficients, b, atol=1e-9)
    predicted = pickle.loads(pickle.dumps(model)).predict(new.drop(columns="y"))
    assert predicted.index.equals(new.index)
    assert_allclose(predicted, X.model_spec.get_model_matrix(new) @ b)


@pytest.mark.parametrize(
    "term",
    [
        "x.diff()",
        "x.shift(2)",
        "I(x.diff().fillna(0))",
        "x.cumsum()",
        "np.cumsum(x)",
        "np.roll(x, 1)",
        "x.rank()",
        "I(x.rolling(3).mean())",
        "I(x.groupby(g).shift())",
        "I(np.log(x).diff())",
        "z.fillna(0)",
        "date.dt.day",
        "C(date.dt.month)",
        "I(x - x.mean())",
        "np.maximum(x.pct_change(), 0)",
    ],
)
def test_expressions_across_rows_see_the_whole_table(data, term):
    data["date"] = pd.date_range("2020", periods=len(data))
    data.loc[[5, 40], "y"] = data.loc[9, "z"] = np.nan
    expected = smf.ols(f"y ~ {term}", data).fit()
    assert_allclose(po.fit(f"y ~ {term}", data).coefficients, expected.params)
    assert_allclose(po.from_statsmodels(expected).coefficients, expected.params)


def test_a_name_is_found_however_it_is_spaced(data):
    b = po.fit("y ~ x + I(x**2)", data).coefficients
    assert b["I(x**2)"] == b["I(x ** 2)"] == b.iloc[2]
    with pytest.raises(KeyError):
        b["I(x**3)"]


@pytest.mark.parametrize("cell", ["cv", "au", "av"])
def test_an_empty_cell_is_left_out_and_named(data, cell):
    rows = data[data.g + data.h != cell]
    model = po.fit("y ~ x + g * h", rows)
    cells = po.fit("y ~ x + cell", rows.assign(cell=rows.g + rows.h))
    assert_allclose(model.table().loc["x"], cells.table().loc["x"])
    assert "Left out, as the data cannot estimate them: 'g[T." in repr(model)
    assert_allclose(model.predict(rows), cells.fitted)
    with pytest.raises(ValueError, match="combination of levels"):
        model.predict(data)


@pytest.mark.parametrize("terms", ["s + g", "g + other", "x + poly(x, 2)", "x * h + I(2 * x)"])
def test_collinear_terms_are_still_rejected(data, terms):
    with pytest.raises(ValueError, match="collinear"):
        po.fit(f"y ~ {terms}", data.assign(s=1 * (data.g == "b"), other=data.g + "!"))


def test_a_polars_enum_keeps_its_reference_level(data):
    polars = pytest.importorskip("polars")
    table = polars.DataFrame(data.to_dict("list")).cast({"g": polars.Enum(["c", "a", "b"])})
    assert list(po.fit("y ~ g", table).coefficients.index) == ["Intercept", "g[T.a]", "g[T.b]"]


def test_weights_make_hc3_the_default(data):
    expected = smf.wls("y ~ x", data, weights=data.w).fit(cov_type="HC3").bse
    assert_allclose(po.fit("y ~ x", data, weights="w").table().std_error, expected)


@pytest.mark.parametrize("fit", [po.fit, lambda *a: po.from_statsmodels(smf.ols(*a).fit())])
def test_a_pickle_holds_only_the_variables_used(data, fit):
    model = fit("y ~ np.log(x) + g", data.assign(diagnosis="confidential"))
    saved = pickle.dumps(model)
    assert b"confidential" not in saved and data.z.to_numpy()[:2].tobytes() not in saved
    assert_allclose(po.partial_residuals(pickle.loads(saved)), po.partial_residuals(model))


def test_prediction_with_missing_values_and_a_single_row(data):
    model = po.fit("y ~ I(x - x.mean()) + center(z) + C(firm) + g", data)
    new = data[:3].astype({"firm": float}).set_axis(list("aab"))
    new.iloc[1, 1] = np.nan
    assert_allclose(model.predict(new), [model.fitted[0], np.nan, model.fitted[2]])
    assert_allclose(model.predict(data[:1]), model.fitted[:1])
    assert model.predict(data[:0]).empty


def test_a_glm_predicts_its_mean(data):
    formula = "I(1 * (y > 3)) ~ bs(x, df=4) + g"
    result = smf.glm(formula, data, family=sm.families.Binomial()).fit(tol=1e-12)
    assert_allclose(po.from_statsmodels(result).predict(data[:9]), result.predict(data[:9]))


@pytest.mark.parametrize(
    "formula, change, message",
    [
        ("y ~ x + g", {"g": "d"}, "'g' holds 'd', which the model has not seen"),
        ("y ~ x + C(firm)", {"firm": 99}, r"'C\(firm\)' holds '99'"),
        ("y ~ x | firm", {"firm": 99}, "'firm' holds '99'"),
        ("y ~ x", {"x": "high"}, "'x' must be numeric"),
        ("y ~ x | firm + plant", {"plant": 0}, "combination of levels"),
    ],
)
def test_invalid_new_rows_are_rejected(data, formula, change, message):
    data["plant"] = data.firm % 2 * 2 + data.index % 2
    with pytest.raises(ValueError, match=message):
        po.fit(formula, data).predict(pd.DataFrame(data.assign(**change)))
