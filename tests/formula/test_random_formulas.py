"""Seeded random formulas on data with missing values, checked against statsmodels."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import partialout as po
from partialout.errors import DataError

pytestmark = pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")

ROW_COUNT = 240
NUMERIC_FORMS = [
    "{}",
    "np.log({})",
    "I({}**2)",
    "center({})",
    "I({} > 3)",
    "np.maximum({} - 2, 0)",
    "bs({}, df=4)",
    "bs({}, knots=[3.5, 2.5], degree=2)",
    "cr({}, df=3, constraints='center')",
]
CROSS_ROW_FORMS = [
    "I({0} / {0}.mean())",
    "I({0} - {0}.groupby(firm).transform('mean'))",
    "{0}.shift()",
    "I({0}.groupby(firm).diff())",
]
FACTOR_FORMS = {"g": ["g", "C(g, Sum)", "C(g, Treatment('b'))"], "k": ["C(k)", "C(k, Helmert)"]}


def make_data(rng, incomplete_columns="yxzugk"):
    data = pd.DataFrame({name: rng.uniform(1, 5, ROW_COUNT) for name in "xzuw"})
    data["g"], data["k"] = rng.choice(list("abc"), ROW_COUNT), rng.integers(2, size=ROW_COUNT)
    data["firm"], data["year"] = np.divmod(np.arange(ROW_COUNT), 20)
    data["y"] = data.x * data.k + np.sin(data.z) + data.firm / 4 + rng.normal(size=ROW_COUNT)
    for name in rng.choice(list(incomplete_columns), 3, replace=False):
        data[name] = data[name].mask(rng.random(ROW_COUNT) < 0.06)
    return data.set_axis(rng.permutation(ROW_COUNT))


def make_terms(rng, forms):
    """Return a right-hand side, and the columns that it reads."""
    codes = {name: str(rng.choice(forms)).format(name) for name in "xzu"}
    codes |= {name: str(rng.choice(options)) for name, options in FACTOR_FORMS.items()}
    names = [str(name) for name in rng.permutation(list(codes))[: rng.integers(2, 6)]]
    first, second, *others = (codes[name] for name in names)
    operators = "+*" if ">" in first else "+*/"  # nesting in a boolean is rejected as ambiguous
    return " + ".join([f"{first} {rng.choice(list(operators))} {second}", *others]), names


def assert_subsets_predict_fitted_values(model, data, rng, *, has_lag):
    for row_count in (1, 3, 60):
        fitted = model.fitted.sample(row_count, random_state=rng)
        rows = data.loc[fitted.index].drop(columns="y")
        if has_lag:
            with pytest.raises(DataError, match="depends on other rows"):
                model.predict(rows)
        else:
            assert_allclose(model.predict(rows), fitted, atol=1e-7)
    rows = data if has_lag else data.loc[model.fitted.index]
    assert_allclose(model.predict(rows)[model.fitted.index], model.fitted, atol=1e-7)


@pytest.mark.parametrize("seed", range(40))
def test_fit_matches_statsmodels_and_predicts_its_fitted_values(seed):
    rng = np.random.default_rng(seed)
    data = make_data(rng)
    terms, names = make_terms(rng, NUMERIC_FORMS)
    effects = ["firm", "year"][: rng.integers(3)]
    weights = "w" if rng.random() < 0.5 else None
    model = po.fit(f"y ~ {terms}{' | ' * bool(effects)}{' + '.join(effects)}", data, weights)
    complete = data.dropna(subset=["y", *names])  # statsmodels would place knots before dropping
    dummies = "".join(f" + C({name})" for name in effects)
    row_weights = complete.w if weights else 1.0
    expected = smf.wls(f"y ~ {terms}{dummies}", complete, weights=row_weights).fit()
    assert model.fitted.index.equals(expected.fittedvalues.index)
    assert model.df_residual == expected.df_resid
    assert_allclose(model.fitted, expected.fittedvalues, atol=1e-7)
    assert_subsets_predict_fitted_values(model, data, rng, has_lag=False)


@pytest.mark.parametrize("seed", range(12))
def test_cross_row_fit_matches_statsmodels_and_predicts_or_raises(seed):
    rng = np.random.default_rng(seed)
    data = make_data(rng)
    terms, _ = make_terms(rng, CROSS_ROW_FORMS)
    model, expected = po.fit(f"y ~ {terms}", data), smf.ols(f"y ~ {terms}", data).fit()
    assert_allclose(model.fitted, expected.fittedvalues, atol=1e-7)
    has_lag = "shift" in terms or "diff" in terms
    assert_subsets_predict_fitted_values(model, data, rng, has_lag=has_lag)


@pytest.mark.parametrize("seed", range(20))
def test_converted_result_predicts_its_fitted_values(seed):
    rng = np.random.default_rng(seed)
    data = make_data(rng, "ygk")  # with a value missing, patsy's splines are NaN in every row
    terms, _ = make_terms(rng, NUMERIC_FORMS + CROSS_ROW_FORMS)
    result = smf.ols(f"y ~ {terms}", data).fit()
    model = po.from_statsmodels(result)
    assert_allclose(model.fitted, result.fittedvalues, atol=1e-7)
    has_lag = "shift" in terms or "diff" in terms
    for copy in (model, pickle.loads(pickle.dumps(model))):
        assert_subsets_predict_fitted_values(copy, data, rng, has_lag=has_lag)
