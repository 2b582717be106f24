from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import partialout as po
from partialout.errors import UnsupportedModelError

FORMULA = "y ~ np.log(x) + z + I(z**2) + C(g)"
NEWTON = {"method": "newton", "disp": 0}
POISSON = sm.families.Poisson()


@pytest.mark.parametrize("engine", ["patsy", "formulaic"])
@pytest.mark.parametrize("formula", [FORMULA, "y ~ x * g + z", "y ~ 0 + g + Q('x')"])
def test_a_formula_result_equals_our_own_fit(data, formula, engine, monkeypatch):
    monkeypatch.setattr("statsmodels.formula.options.formula_engine", engine)
    data = data.set_axis([f"row {i}" for i in range(120)])
    data.iloc[3, 1] = np.nan
    result, ours = smf.wls(formula, data, weights=data.w).fit(), po.fit(formula, data, weights="w")
    assert_allclose(po.from_statsmodels(result).table("classical").std_error, result.bse)
    for variable in ("x", "g"):
        theirs = po.partial_residuals(result, "additive", terms=variable)
        assert theirs.index.equals(ours.residuals.index)
        assert_allclose(theirs, po.partial_residuals(ours, "additive", terms=variable))
    assert_allclose(
        sorted(po.diagnose(result).table.p_value), sorted(po.diagnose(ours).table.p_value)
    )
    assert len(po.plot_partial_residuals(result, "x", by="g").axes) == 3


@pytest.mark.parametrize("as_arrays", [False, True])
def test_arrays_with_the_constant_last_and_a_missing_row(data, as_arrays):
    data.loc[4, "x"] = np.nan
    y, X = data.y, sm.add_constant(data[["x", "z"]], prepend=False)
    result = sm.OLS(*((y.to_numpy(), X.to_numpy()) if as_arrays else (y, X)), missing="drop").fit()
    model, ours = po.from_statsmodels(result), po.fit("y ~ x + z", data)
    assert model.coefficients.index[0] == "Intercept"
    assert_allclose(model.table(), ours.table())
    assert_allclose(po.partial_residuals(result), po.partial_residuals(ours))
    assert model.residuals.index.equals(ours.residuals.index)
    assert "1 dropped" in repr(model)


def list_cov_options(d):
    return {
        "hc3": {},
        "HC1": {},
        "cluster": {"groups": d.firm},
        "cluster, two ways": {"groups": np.c_[d.firm, d.index % 11]},
        "HAC": {"maxlags": 4},
        "hac-panel": {"time": np.arange(120) % 6, "maxlags": 2},
        "hac-groupsum": {"time": np.arange(120) % 30, "maxlags": 2},
    }


@pytest.mark.parametrize("cov", list_cov_options(pd.DataFrame({"firm": range(120)})))
@pytest.mark.parametrize("family", [None, sm.families.Gamma(sm.families.links.Log())])
def test_a_result_keeps_its_own_table(data, cov, family):
    source = smf.glm("w ~ x + g", data, family=family) if family else smf.ols("y ~ x + g", data)
    result = source.fit(cov_type=cov.split(",")[0], cov_kwds=list_cov_options(data)[cov] or None)
    own = np.c_[result.params, result.bse, result.tvalues, result.pvalues, result.conf_int()]
    assert_allclose(po.from_statsmodels(result).table(), own)
    assert len(po.diagnose(result).plot().axes) == 2


@pytest.mark.parametrize("cov", ["cluster", "cluster, two ways", "HAC", "hac-groupsum"])
def test_checks_allow_for_the_same_dependence(data, cov):
    options = {"cov_type": cov.split(",")[0], "cov_kwds": list_cov_options(data)[cov]}
    ours = po.quadratic_test(smf.ols("y ~ x", data).fit(**options)).statistic["x"]
    options["cov_kwds"] |= {"use_correction": False}
    uncorrected = smf.ols("y ~ x + I(x**2)", data).fit(**options).tvalues.iloc[-1]
    blocks = {"cluster": 20, "cluster, two ways": 11, "HAC": 120, "hac-groupsum": 30}[cov]
    assert_allclose(ours * np.sqrt(blocks / (blocks - 1) * 119 / 117), uncorrected)


@pytest.mark.parametrize("kind", ["logit", "probit", "poisson", "negativebinomial"])
def test_discrete_models_are_refitted_to_convergence(data, kind):
    is_binary, rng = kind in ("logit", "probit"), np.random.default_rng(0)
    data["y"] = 1 * (data.y > 3.5) if is_binary else rng.poisson(rng.gamma(2, data.x**2 * data.w))
    options = {} if is_binary else {"exposure": data.w}
    result = getattr(smf, kind)("y ~ x + z", data, **options).fit(**NEWTON)
    model = po.from_statsmodels(result)
    assert_allclose(model.table().std_error, result.bse[:3])
    assert_allclose(model.predict(data), result.predict(data), rtol=1e-6)
    family = {
        "logit": sm.families.Binomial(),
        "probit": sm.families.Binomial(sm.families.links.Probit()),
        "poisson": sm.families.Poisson(),
        "negativebinomial": sm.families.NegativeBinomial(alpha=abs(result.params.iloc[-1])),
    }[kind]
    small, large = (
        smf.glm(f"y ~ x + z{square}", data, family=family, **options).fit(tol=1e-12)
        for square in ("", " + I(x**2)")
    )
    drop = po.quadratic_test(model).statistic["x"] ** 2
    assert_allclose(drop, small.deviance - large.deviance, rtol=1e-6)


def sort_rows(d):
    d.sort_values("z", inplace=True)


def overwrite_column(d):
    d["x"] = d.x.to_numpy()[::-1]


def sort_and_renumber(d):
    d.sort_values("z", inplace=True, ignore_index=True)


def drop_rows(d):
    d.drop(d.index[::3], inplace=True)


def drop_column(d):
    del d["x"]


@pytest.mark.filterwarnings("ignore:The inplace keyword")
@pytest.mark.parametrize(
    "change", [sort_rows, overwrite_column, sort_and_renumber, drop_rows, drop_column]
)
@pytest.mark.parametrize("extra", ["", " + g"])
def test_changing_the_frame_after_the_fit_changes_no_result(data, change, extra):
    data.loc[7, "y"] = np.nan
    result = smf.ols(f"y ~ x + I(x**2) + z{extra}", data).fit()
    before = po.partial_residuals(result, "additive")
    change(data)
    if extra and change in (sort_and_renumber, drop_rows):  # the rows' levels are lost
        with pytest.raises(ValueError, match="data have changed since"):
            po.from_statsmodels(result)
    else:
        pd.testing.assert_frame_equal(po.partial_residuals(result, "additive"), before)


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
@pytest.mark.parametrize("unused", ["a", "c"])
def test_an_unused_category_is_left_out(data, unused):
    rows = data.astype({"g": "category"}).query("g != @unused")
    model = po.from_statsmodels(smf.ols("y ~ x + g", rows).fit())
    assert_allclose(model.table().loc["x"], po.fit("y ~ x + g", rows).table().loc["x"])
    assert_allclose(model.predict(rows), model.fitted)
    assert "Left out" in repr(model)


def test_formula_may_use_the_callers_names(data):
    knot = 1.0

    def double(values):
        return 2 * np.asarray(values)

    result = smf.ols("y ~ x + np.maximum(x - knot, 0) + double(z)", data).fit()
    ours = po.fit(f"y ~ x + np.maximum(x - {knot}, 0) + z", data)
    assert_allclose(po.partial_residuals(result), po.partial_residuals(ours))
    assert_allclose(po.from_statsmodels(result).predict(data.head()), result.predict(data.head()))


def remove_data(result):
    result.remove_data()
    return result


def test_binomial_counts_exposure_and_overdispersion(data):
    data = data.assign(wins=data.firm, losses=(data.w * 4).astype(int) + 1)
    poisson = smf.glm("wins ~ x + z", data, family=sm.families.Poisson(), exposure=data.w)
    binomial = smf.glm("wins + losses ~ x + z", data, family=sm.families.Binomial())
    weighted = smf.glm("wins ~ x + z", data, family=sm.families.Poisson(), var_weights=data.w)
    for glm, scale in ((poisson, None), (poisson, "X2"), (binomial, None), (weighted, None)):
        result = glm.fit(scale=scale, tol=1e-12)
        table = po.from_statsmodels(result).table()
        assert_allclose(table[["estimate", "std_error"]].T, [result.params, result.bse], rtol=1e-5)


def zero_one_level(data):
    return data.assign(firm=data.firm * (data.g != "b"))


def make_binomial_glm(data, **options):
    data = data.assign(y=(data.y > 3) * 1)
    return smf.glm("y ~ x + z", data, family=sm.families.Binomial(), **options)


@pytest.mark.filterwarnings("ignore")  # statsmodels has its own complaints about these
@pytest.mark.parametrize(
    "make, message",
    [
        (lambda d: smf.ols("y ~ x", d), "result of .fit"),
        (lambda d: smf.gls("y ~ x", d).fit(), "got GLS. Fit OLS"),
        (lambda d: smf.ols("y ~ x", d).fit_regularized(alpha=1), "got Regularized"),
        (lambda d: smf.ols("y ~ x + I(2 * x)", d).fit(), "collinear with 'x'"),
        (lambda d: make_binomial_glm(d, freq_weights=d.firm + 1).fit(), "freq_weights"),
        (lambda d: make_binomial_glm(d).fit(maxiter=1), "converged"),
        (lambda d: make_binomial_glm(d.assign(x=d.y)).fit(), "separate"),
        (lambda d: remove_data(smf.ols("y ~ x", d).fit()), "remove_data"),
        (lambda d: smf.mixedlm("y ~ x", d, groups="firm").fit(), r"y ~ x \| group"),
        (lambda d: smf.gee("y ~ x", "firm", d).fit(), "got GEE. Fit smf.glm"),
        (lambda d: smf.phreg("w ~ x", d).fit(), "Cox"),
        (lambda d: smf.rlm("y ~ x", d).fit(), "got RLM. .* least-squares fit"),
        (
            lambda d: smf.poisson("firm ~ x + g", zero_one_level(d)).fit(disp=0),
            "always 0 where 'g' is 'b'",
        ),
        (
            lambda d: smf.glm("firm ~ g", zero_one_level(d), family=POISSON).fit(),
            "always 0 where 'g' is 'b'",
        ),
        (lambda d: pd.DataFrame(), "Expected po.fit"),
    ],
)
def test_unsupported_result_is_rejected(data, make, message):
    with pytest.raises(ValueError, match=message):
        po.diagnose(make(data))


def test_a_negative_mean_has_the_weight_that_statsmodels_gives_it():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": np.append(rng.uniform(0, 3, 500), 6)})
    data["y"] = rng.gamma(20, 1 / (20 * np.abs(4 - data.x)))
    model = smf.glm("y ~ x", data, family=sm.families.Gamma())
    result = model.fit(start_params=[4, -1])
    assert result.mu[-1] < 0
    weights = po.from_statsmodels(result)._weights
    assert_allclose(weights, result.family.weights(result.mu), rtol=1e-3)


def test_a_vanishing_mean_has_a_vanishing_weight():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": np.append(rng.uniform(0, 3, 500), [80, 120, 300])})
    data["y"] = rng.poisson(np.exp(2 - data.x))
    whole, rest = (smf.poisson("y ~ x", rows).fit(disp=0) for rows in (data, data[:500]))
    actual, expected = (po.from_statsmodels(result).table("classical") for result in (whole, rest))
    assert_allclose(actual, expected, rtol=1e-6)


@pytest.mark.parametrize("cov", ["HAC", "hac-groupsum"])
def test_default_lag_count_is_that_of_statsmodels(data, cov):
    options = list_cov_options(data)[cov]
    default_lag_count = {"HAC": 4, "hac-groupsum": 3}[cov]  # for 120 rows, and for 30 periods
    default, explicit = (
        smf.ols("y ~ x", data).fit(cov_type=cov, cov_kwds=options | {"maxlags": lag_count})
        for lag_count in (None, default_lag_count)
    )
    assert_allclose(default.bse, explicit.bse)
    assert_allclose(po.from_statsmodels(default).table().std_error, default.bse)
    assert_allclose(po.quadratic_test(default), po.quadratic_test(explicit))


@pytest.mark.parametrize("engine", ["patsy", "formulaic"])
@pytest.mark.parametrize(
    "response", ["cured", "C(cured)", "C(cured, levels=['yes', 'no'])", "flag"]
)
def test_header_names_the_modelled_level(data, engine, response, monkeypatch):
    monkeypatch.setattr("statsmodels.formula.options.formula_engine", engine)
    data = data.assign(flag=data.y > 3, cured=np.where(data.y > 3, "yes", "no"))
    result = smf.glm(f"{response} ~ x", data, family=sm.families.Binomial()).fit()
    header = repr(po.from_statsmodels(result)).splitlines()[0]
    models_yes = np.array_equal(result.model.endog, data.flag)
    if response == "flag":
        assert ("flag = False" in header) != models_yes
    else:
        assert f"{response} = {'yes' if models_yes else 'no'}," in header


def test_statsmodels_0_14_result_is_rejected(data, monkeypatch):
    unpickled = smf.ols("y ~ x", data).fit()
    del unpickled.model.data.model_spec  # 0.14 called it design_info
    with pytest.raises(UnsupportedModelError, match=r"need statsmodels 0\.15"):
        po.from_statsmodels(unpickled)
    monkeypatch.setattr("statsmodels.__version__", "0.14.6")
    with pytest.raises(UnsupportedModelError, match=r"installed: 0\.14\.6"):
        po.from_statsmodels(smf.ols("y ~ x", data).fit())


def test_pyfixest_result_gets_the_equivalent_call():
    """The mock has the public attributes of a pyfixest 0.70 result."""
    result = type("Feols", (), {"__module__": "pyfixest.estimation.models.feols_"})()
    result.model = SimpleNamespace(parsed_formula="y ~ x + i(g) | a:b", method="feols", is_iv=False)
    result.options = SimpleNamespace(weights="w")
    spec = SimpleNamespace(clustervar=("a",), time_id=None, vcov_type_detail="CRV1")
    result.variance_covariance = SimpleNamespace(spec=spec)
    with pytest.raises(UnsupportedModelError) as error:
        po.diagnose(result)
    assert "po.fit('y ~ x + C(g) | a:b', data, weights='w', cluster='a')" in str(error.value)


def test_header_names_the_response_that_statsmodels_fitted(data):
    result = smf.ols("y - z ~ x", data).fit()
    assert_allclose(result.model.endog, data.y)
    assert repr(po.from_statsmodels(result)).startswith("Least squares for y,")


def test_hac_without_lags_equals_hc0(data):
    result = smf.ols("y ~ x", data).fit(cov_type="HAC", cov_kwds={"maxlags": 0})
    model = po.from_statsmodels(result)
    assert_allclose(model.table(), po.from_statsmodels(result.model.fit(cov_type="HC0")).table())
    assert np.isfinite(po.diagnose(model).table.p_value).all()
