"""Encoding rows in a fit's coefficient space, checked against statsmodels with dummy variables."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import partialout as po
from partialout.errors import (
    DataError,
    FormulaError,
    IdentificationError,
    InvalidArgumentError,
    UnknownNameError,
    UnsupportedModelError,
)


def summarize_rows(model, rows):
    """Return the linear predictor of encoded rows, and its classical covariance."""
    solution = model._solution
    covariance = model.sigma**2 * solution.inverse_r @ solution.inverse_r.T
    return rows.X @ solution.coefficients + rows.absorbed_effects, rows.X @ covariance @ rows.X.T


@pytest.fixture(params=["partialout", "patsy", "formulaic"])
def fit_model(request, monkeypatch):
    if request.param == "partialout":
        return po.fit
    monkeypatch.setattr("statsmodels.formula.options.formula_engine", request.param)
    return lambda formula, data: po.from_statsmodels(smf.ols(formula, data).fit())


@pytest.mark.parametrize(
    "terms", ["bs(x, df=4) * g + z", "0 + C(g, Sum) + np.log(x):g", "I(x * z) + I(x > 1) + x"]
)
def test_encoded_rows_give_the_prediction_and_its_variance(data, fit_model, terms):
    model, result = fit_model(f"y ~ {terms}", data), smf.ols(f"y ~ {terms}", data).fit()
    encoder, new_rows = model._row_encoder, data.head(7).assign(x=1.2)
    for rows, table in [
        (encoder.encode(new_rows), new_rows),
        (encoder.encode_fitted({"x": 1.2}), data.assign(x=1.2)),
        (encoder.encode_fitted({"x": data.x[::-1]}), data.assign(x=data.x[::-1].to_numpy())),
    ]:
        expected, (mean, covariance) = result.get_prediction(table), summarize_rows(model, rows)
        assert_allclose(mean, expected.predicted_mean)
        assert_allclose(np.diag(covariance), expected.var_pred_mean)


def test_contrast_with_fixed_effects_matches_dummy_variables(data):
    data["year"] = data.index % 5
    model = po.fit("y ~ x * g + I(x**2) | firm + year", data, weights="w")
    data = data.loc[model.fitted.index]
    result = smf.wls("y ~ x * g + I(x**2) + C(firm) + C(year)", data, weights=data.w).fit()
    settings = [{"x": 2.0, "g": "b"}, {"x": 1.0, "g": "a"}]
    high, low = (model._row_encoder.encode_fitted(setting) for setting in settings)
    assert_allclose(summarize_rows(model, high)[0], result.predict(data.assign(**settings[0])))
    difference = replace(high, X=high.X[:1] - low.X[:1], absorbed_effects=0)
    expected = result.t_test("x + g[T.b] + 2 * x:g[T.b] + 3 * I(x ** 2) = 0")
    estimate, variance = summarize_rows(model, difference)
    assert_allclose([estimate[0], variance[0, 0]], [expected.effect[0], expected.sd[0, 0] ** 2])


def test_invalid_changes_are_rejected(data):
    encoder = po.fit("y ~ x + z + z.shift() | firm", data)._row_encoder
    with pytest.raises(UnknownNameError, match="no predictor 'w'"):
        encoder.encode_fitted({"w": 1})
    with pytest.raises(InvalidArgumentError, match="'z' cannot be set"):
        encoder.encode_fitted({"z": 1})
    with pytest.raises(InvalidArgumentError, match="'firm' is absorbed"):
        encoder.encode_fitted({"firm": 1})


def test_b_spline_has_a_central_difference_at_its_bounds(data, fit_model):
    model, step = fit_model("y ~ bs(x, df=3)", data), 1e-6
    high, low = (model._row_encoder.encode_fitted({"x": data.x + h}).X for h in (step, -step))
    expected = np.polynomial.Polynomial.fit(data.x, data.y, 3).deriv()(data.x)
    assert_allclose((high - low) @ model._estimates / (2 * step), expected, atol=1e-4)


def test_b_spline_with_a_knot_at_the_maximum_is_rejected(data):
    with pytest.raises(FormulaError, match="inner knot lies at the maximum"):
        po.fit("y ~ bs(x, df=6)", data.assign(x=data.x.clip(upper=1.1)))


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    "formula", ["y ~ x | a + b + c", "y ~ x + C(a):C(b) | c", "y ~ x | a^b + c"]
)
def test_prediction_is_rejected_exactly_when_it_is_inestimable(seed, formula):
    rng = np.random.default_rng(seed)
    grid = pd.DataFrame(np.indices((3, 3, 3)).reshape(3, -1).T, columns=list("abc"))
    data = pd.concat([grid.sample(6, random_state=rng)] * 4, ignore_index=True)
    data["x"], data["y"] = rng.normal(size=(2, len(data)))
    groups = [[grid.a, grid.b, grid.c], [3 * grid.a + grid.b, grid.c]]["a + b" not in formula]
    dummies = np.hstack([pd.get_dummies(group) for group in groups]).astype(float)
    observed = dummies[9 * data.a + 3 * data.b + data.c]
    coefficients = np.linalg.lstsq(np.column_stack([data.x, observed]), data.y)[0][1:]
    model, rank = po.fit(formula, data), np.linalg.matrix_rank(observed)
    for index, row in enumerate(dummies):
        new_row = grid.iloc[[index]].assign(x=0.0)
        if np.linalg.matrix_rank(np.vstack([observed, row])) == rank:
            assert_allclose(model.predict(new_row), row @ coefficients, atol=1e-8)
        else:
            with pytest.raises((IdentificationError, DataError), match="not seen|not determine"):
                model.predict(new_row)


def test_group_statistic_comes_from_the_fitted_table(data, fit_model):
    model = fit_model("y ~ I(x - x.groupby([g, firm // 10]).transform('mean'))", data)
    shifted = model.predict(data.head(4).assign(x=data.x + 1))
    assert_allclose(shifted - model.fitted.head(4), model.coefficients.iloc[1])
    with pytest.raises(DataError, match="no value for the groups 'd, 0'"):
        model.predict(data.head(1).assign(g="d", firm=0))


def test_lag_predicts_only_for_an_extension_of_the_fitted_table(data):
    model = po.fit("y ~ x.shift()", data.head(100))
    intercept, slope = model.coefficients
    assert_allclose(model.predict(data), intercept + slope * data.x.shift())
    for rows in (data.tail(20), data[::-1]):
        with pytest.raises(DataError, match="depends on other rows"):
            model.predict(rows)
    with pytest.raises(DataError, match="depends on other rows"):
        po.fit("y ~ x.rank()", data.head(100)).predict(data)


def test_b_spline_names_its_range(data):
    with pytest.raises(FormulaError, match=r"bs\(\) is defined from .* got values from 99"):
        po.fit("y ~ bs(x, df=4)", data).predict(data.assign(x=99))


def test_converted_spline_keeps_its_knots_in_predictions_and_components(data, monkeypatch):
    data.loc[data.x > 1.2, "y"] = np.nan
    for engine in ("patsy", "formulaic"):
        monkeypatch.setattr("statsmodels.formula.options.formula_engine", engine)
        result = smf.ols("y ~ bs(x, df=5) * z", data).fit()
        model, rows = po.from_statsmodels(result), data.dropna()
        assert_allclose(model.predict(rows.assign(z=1.0)), result.predict(rows.assign(z=1.0)))
        expected = result.predict(rows.assign(z=rows.z.mean()))
        actual = po.partial_residuals(model, terms="x").iloc[:, 0] - model.residuals
        assert_allclose(actual, expected - expected.mean(), atol=1e-9)


def test_converted_result_uses_the_callers_functions_and_variables(data):
    knot = 1.0  # noqa: F841 (the formula reads it)

    def double(values):
        return 2 * values

    terms = "np.maximum(x - knot, 0) + double(z) * g + standardize(w) + pd.cut(x, [0, 1, 9])"
    result = smf.glm(f"firm ~ {terms}", data, family=sm.families.Poisson()).fit(tol=1e-12)
    model, rows = po.from_statsmodels(result), data.head(5).assign(z=0.3)
    assert_allclose(model.predict(rows), result.predict(rows))
    with pytest.raises(UnsupportedModelError, match="without the statsmodels result"):
        pickle.loads(pickle.dumps(model)).predict(rows)


@pytest.mark.parametrize("term", ["demean(x)", "pd.qcut(x, 3, labels=False)", "data['x']"])
def test_callers_code_that_depends_on_other_rows_is_rejected(data, term):
    def demean(values):
        return values - values.mean()

    model = po.from_statsmodels(smf.ols(f"y ~ z + {term}", data).fit())
    with pytest.raises(UnsupportedModelError, match="depends on other rows"):
        model.predict(data.head(5))
