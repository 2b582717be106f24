"""What is added back for squares, interactions and factors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import partialout as po


def subtract_mean(values):
    return values - values.mean()


def test_predictor_and_its_square_are_added_back_together(data):
    model = po.fit("y ~ x + z + I(x**2)", data)
    b, table = model.coefficients, po.partial_residuals(model, center=False)
    assert list(table) == ["x", "z"]
    assert_allclose(table.x, model.residuals + b.x * data.x + b["I(x ** 2)"] * data.x**2)
    orthogonal = po.partial_residuals(po.fit("y ~ poly(x, 2) + z", data))
    assert_allclose(subtract_mean(table.x), orthogonal["poly(x, 2)"])


@pytest.mark.parametrize(
    "formula",
    ["x * z", "z * x", "center(x) * scale(z)"]
    + [f"x + z + I({p})" for p in ("x * z", "x * z / 10", "-2 * z * x", "(x - 1) * (z - 9)")],
)
def test_interaction_adds_back_average_slope(data, formula):
    data["z"] += 10
    X = np.c_[np.ones(120), data.x, data.z, data.x * data.z]
    b = np.linalg.lstsq(X, data.y)[0]
    expected = data.y - X @ b + (b[1] + b[3] * data.z.mean()) * subtract_mean(data.x)
    assert_allclose(
        po.partial_residuals(po.fit(f"y ~ {formula}", data), terms="x").squeeze(), expected
    )


@pytest.mark.parametrize("formula", ["x * {}", "poly(x, 2) * {}", "x * z * {}"])
@pytest.mark.parametrize("method", ["plain", "additive"])
def test_component_is_invariant_to_contrast_coding(data, formula, method):
    codings = ["g", "C(g, Treatment('c'))", "C(g, Sum)"]
    first, *rest = (
        po.partial_residuals(po.fit("y ~ " + formula.format(g), data), method) for g in codings
    )
    for other in rest:
        assert_allclose(other, first, atol=1e-9)


@pytest.mark.parametrize("formula", ["x + x:g", "g:x"])
def test_interaction_without_main_effect_adds_back_average_slope(data, formula):
    X = np.column_stack([np.ones(120), data.z, *(data.x * (data.g == level) for level in "abc")])
    b = np.linalg.lstsq(X, data.y)[0]
    slope = data.g.map(dict(zip("abc", b[2:], strict=True))).mean()
    table = po.partial_residuals(po.fit(f"y ~ {formula} + z", data))
    assert_allclose(table.x, data.y - X @ b + slope * subtract_mean(data.x))


@pytest.mark.parametrize("square", [lambda x: x**2, lambda x: ((x - 1) ** 2 / 100).round(9)])
def test_stored_square_joins_its_variable(data, square):
    stored = po.fit("y ~ s + z + x", data.assign(s=square(data.x)))
    written = po.partial_residuals(po.fit("y ~ x + I(x**2) + z", data))
    assert_allclose(po.partial_residuals(stored), written, atol=1e-5)
    assert list(po.partial_residuals(stored, terms="s")) == ["x"]


def test_lag_is_predictor_of_its_own(data):
    table = po.partial_residuals(po.fit("y ~ x + x.shift(1) + I(x.shift(1)**2)", data))
    stored = po.fit("y ~ x + lag + I(lag**2)", data.assign(lag=data.x.shift(1)))
    assert_allclose(table, po.partial_residuals(stored))


def test_ratio_is_predictor_of_its_own(data):
    model = po.fit("y ~ log(w / x) + log(x)", data)
    stored = po.fit("y ~ a + b", data.assign(a=np.log(data.w / data.x), b=np.log(data.x)))
    assert_allclose(po.partial_residuals(model), po.partial_residuals(stored))
