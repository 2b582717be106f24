"""Agreement with R, from the values that reference/make_reference.R stored."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import partialout as po

ROOT = Path(__file__).parents[2]
CASES = json.loads((ROOT / "tests/reference/values.json").read_text())
CASES_WITH_CURVES = [name for name in CASES if "plain" in CASES[name]]
FAMILIES = {
    "binomial": sm.families.Binomial(),
    "poisson": sm.families.Poisson(),
    "Gamma": sm.families.Gamma(sm.families.links.Log()),
}


def fit_case(name):
    """Return the case, its fitted model, and an assertion at the case's tolerance."""
    case = CASES[name]
    data = pd.read_csv(ROOT / case["data"])
    if case["family"] is None:
        model = po.fit(case["formula"], data, weights=case["weights"], cluster=case["cluster"])
    else:
        offset = np.log(data.acceleration) if name == "poisson" else None
        glm = smf.glm(case["formula"], data, family=FAMILIES[case["family"]], offset=offset)
        model = po.from_statsmodels(glm.fit(tol=1e-13))

    def assert_matches(actual, expected):
        tolerance = 1e-8 if case["family"] is None else 1e-6  # both iterate to a GLM's fit
        np.testing.assert_allclose(
            actual, expected, rtol=0, atol=tolerance * np.abs(expected).max()
        )

    return case, model, assert_matches


@pytest.mark.parametrize("name", CASES)
def test_fit(name):
    case, model, assert_matches = fit_case(name)
    assert (model.n, model.df_residual) == (case["n"], case["df"])
    assert_matches(model.coefficients / case["coefficients"], 1)
    for cov, errors in case["std_error"].items():
        assert_matches(model.table(cov).std_error / errors, 1)
    assert_matches(model.table("classical").p_value, case["p_value"])
    for quantity in ("residuals", "leverage", "cooks_distance"):
        assert_matches(getattr(model, quantity)[case["rows"]], case[quantity])
    if case["family"] is None:
        assert_matches(model.r_squared, case["r_squared"])


@pytest.mark.parametrize("name", CASES)
def test_added_variable(name):
    case, model, assert_matches = fit_case(name)
    names = dict(zip(case["columns"], model.coefficients.index, strict=True))
    for column, points in case["added_variable"].items():
        table = po.added_variable(model, names[column]).loc[case["rows"]]
        assert_matches(table.x, np.array(points)[:, 0])
        assert_matches(table.y, np.array(points)[:, 1])


@pytest.mark.parametrize("method", ["plain", "augmented", "ceres", "additive"])
@pytest.mark.parametrize("name", CASES_WITH_CURVES)
def test_partial_residuals(name, method):
    case, model, assert_matches = fit_case(name)
    table = po.partial_residuals(model, method).loc[case["rows"]]
    assert list(table) == list(case["plain"])
    for term, values in case[method].items():
        assert_matches(table[term], values)


@pytest.mark.parametrize("name", CASES_WITH_CURVES)
def test_added_squares_and_variance_inflation(name):
    case, model, assert_matches = fit_case(name)
    assert_matches(
        po.quadratic_test(model).statistic[list(case["square_t"])], [*case["square_t"].values()]
    )
    assert_matches(po.variance_inflation(model)[list(case["vif"])], [*case["vif"].values()])


@pytest.mark.parametrize("name", CASES_WITH_CURVES)
def test_smoother(name):
    case, model, assert_matches = fit_case(name)
    design, partial = model._design, po.partial_residuals(model)
    for term, expected in case["smoother"].items():
        curve = po.smooth(
            design.get_predictor_values(design.find_term(term)),
            partial[term],
            4,
            weights=model._weights,
        )
        assert_matches(curve.y[[0, 66, 133, 199]], expected["y"])
        assert_matches(curve.upper[[0, 66, 133, 199]], expected["upper"])
