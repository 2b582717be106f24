"""The book's algebra, on seeded random problems of many shapes and scales."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import partialout as po

pytestmark = pytest.mark.parametrize("seed", range(20))


def generate_problem(seed, controls=None):
    """Skewed, related columns, and a response that the linear model gets wrong."""
    rng = np.random.default_rng(seed)
    n, k = rng.integers(12, 200), controls or rng.integers(1, 5)
    names = [f"z{j}" for j in range(k)]
    raw = rng.exponential(size=(n, k + 1)) @ (rng.normal(size=(k + 1, k + 1)) + 2 * np.eye(k + 1))
    data = pd.DataFrame(raw * 10.0 ** rng.integers(-2, 3, k + 1), columns=["x", *names])
    data["y"] = raw.sum(axis=1) + raw[:, 0] ** 2 + rng.standard_t(3, n)
    return data.assign(w=rng.uniform(0.1, 9, n)), names


def compute_slope(x, y, w=None):
    return np.polyfit(x, y, 1, w=None if w is None else np.sqrt(w))[0]


@pytest.mark.parametrize("weights", [None, "w"])
def test_residual_slope_is_adjusted_slope(seed, weights):
    data, controls = generate_problem(seed)
    w = data.w if weights else np.ones(len(data))
    X = np.c_[np.ones(len(data)), data[["x", *controls]]] * np.sqrt(np.asarray(w))[:, None]
    b = np.linalg.lstsq(X, data.y * np.sqrt(w))[0][1]
    r = po.residualize(data, ["x", "y"], on=controls, weights=weights)
    model = po.fit("y ~ x + " + " + ".join(controls), data, weights=weights)
    assert_allclose([sum(w * r.x * r.y) / sum(w * r.x**2), model.coefficients.x], b, rtol=1e-8)
    assert_allclose(r.y - b * r.x, model.residuals, atol=1e-8 * data.y.std())
    assert_allclose(po.added_variable(model, "x") / r.std(), r / r.std(), atol=1e-9)


def test_cross_product_form(seed):
    data, _ = generate_problem(seed, controls=1)
    S = data.cov() * (len(data) - 1)
    r = po.residualize(data, ["x", "y"], on="z0")
    assert_allclose(r.x @ r.x, S.x.x - S.x.z0**2 / S.z0.z0, rtol=1e-8)
    assert_allclose(r.x @ r.y, S.x.y - S.x.z0 * S.y.z0 / S.z0.z0, rtol=1e-8)


def test_slopes_of_four_regressions(seed):
    data, _ = generate_problem(seed, controls=1)
    _, b1, b2 = po.fit("y ~ x + z0", data).coefficients
    r, S = po.residualize(data, ["x", "y"], on="z0"), data.cov()
    assert_allclose(compute_slope(r.x, r.y), b1, rtol=1e-8)
    assert_allclose(compute_slope(r.x, data.y), b1, rtol=1e-8)
    assert_allclose(compute_slope(data.x, r.y), b1 * (1 - data.x.corr(data.z0) ** 2), rtol=1e-8)
    assert_allclose(compute_slope(data.x, data.y), b1 + b2 * S.x.z0 / S.x.x, rtol=1e-8)


def test_which_standard_errors_carry_over(seed):
    data, controls = generate_problem(seed)
    full = po.fit("y ~ x + " + " + ".join(controls), data)
    short = po.fit("y ~ x", po.residualize(data, ["x", "y"], on=controls))

    def compute_error_ratio(cov):
        return short.table(cov).std_error.x / full.table(cov).std_error.x

    assert_allclose(compute_error_ratio("classical"), np.sqrt(full.df_residual / short.df_residual))
    assert_allclose(compute_error_ratio("HC0"), 1)
    assert compute_error_ratio("HC3") < 1


def test_partial_residual_identities(seed):
    data, controls = generate_problem(seed)
    model = po.fit("y ~ x + " + " + ".join(controls), data)
    b, e, tolerance = model.coefficients, model.residuals, {"atol": 1e-9 * data.y.std()}
    partial = po.partial_residuals(model, center=False).x
    assert_allclose(partial, e + b.x * data.x, **tolerance)
    assert_allclose(partial, data.y - b.Intercept - data[controls] @ b[controls], **tolerance)
    assert_allclose(po.partial_residuals(model).x, partial - b.x * data.x.mean(), **tolerance)
    line = np.polyfit(data.x, partial, 1)
    assert_allclose(line[0], b.x, rtol=1e-8)
    assert_allclose(partial - np.polyval(line, data.x), e, **tolerance)
    assert_allclose(np.polyfit(data.x, partial, 2)[0], np.polyfit(data.x, e, 2)[0], rtol=1e-6)


def test_residuals_are_invariant_to_scaling_linear_term(seed):
    data, _ = generate_problem(seed, controls=1)
    scaled = data.assign(y=data.y + 10 * data.z0 / data.z0.std())
    before, after = (po.fit("y ~ x + z0", d).residuals for d in (data, scaled))
    assert_allclose(after, before, atol=1e-9 * data.y.std())


def test_cooks_distance_matches_row_deletion(seed):
    data, _ = generate_problem(seed, controls=1)
    model, without = po.fit("y ~ x + z0", data), po.fit("y ~ x + z0", data.drop(3))
    shift = np.c_[np.ones(len(data)), data.x, data.z0] @ (model.coefficients - without.coefficients)
    assert_allclose(model.cooks_distance[3], shift @ shift / (3 * model.sigma**2), rtol=1e-6)


def test_redundant_controls_change_no_residual(seed):
    data, controls = generate_problem(seed)
    data["group"] = pd.Categorical(data.index % 3)
    data["by_group"], data["shifted"] = 0.1 * (data.index % 3), 2 * data.z0 + 1
    expected = po.fit(f"y ~ group + {' + '.join(controls)}", data, weights="w").residuals
    actual = po.residualize(data, "y", ["by_group", "group", *controls, "shifted"], weights="w").y
    assert_allclose(actual, expected, atol=1e-9 * data.y.std())
