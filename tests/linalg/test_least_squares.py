from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import partialout as po
from partialout.linalg.least_squares import solve_least_squares
from partialout.linalg.qr import compute_r_factor


def solve_exactly(X, y):
    """The normal equations, solved in fractions."""
    A = np.vectorize(Fraction)(np.c_[X, y].astype(float))
    M = A[:, :-1].T @ A
    for j in range(len(M)):
        M[j] = M[j] / M[j, j]
        for i in set(range(len(M))) - {j}:
            M[i] = M[i] - M[i, j] * M[j]
    return M[:, -1].astype(float)


def test_tenth_degree_polynomial_is_fitted_accurately():
    x = np.linspace(-9, -3, 82)  # the normal equations, in floats, get no digit of this right
    y = np.tanh(x + 6) + np.random.default_rng(0).normal(0, 0.003, 82)
    data = pd.DataFrame({f"p{k}": x**k for k in range(1, 11)})
    expected = solve_exactly(np.c_[np.ones(82), data], y)
    actual = po.fit("y ~ .", data.assign(y=y)).coefficients
    column_scales = 6.0 ** np.arange(11)  # QR bounds the error in what each column contributes
    assert np.linalg.norm((actual - expected) * column_scales) < 1e-6 * np.linalg.norm(
        expected * column_scales
    )


@pytest.mark.parametrize("start, step", [(1_700_000_000, 1), (1_700_000_000 * 10**9, 10**9)])
def test_timestamps_are_fitted_accurately(data, start, step):
    data["t"] = start + step * np.arange(len(data))
    model = po.fit("y ~ t + x", data)
    expected = solve_exactly(np.c_[np.ones(len(data)), data.t, data.x], data.y)
    assert_allclose(model.coefficients, expected, rtol=1e-11)
    shifted = po.fit("y ~ t + x", data.assign(t=np.arange(len(data))))
    assert_allclose(po.quadratic_test(model), po.quadratic_test(shifted), rtol=1e-8)
    assert_allclose(po.diagnose(model).table.p_value, po.diagnose(shifted).table.p_value)


@pytest.mark.parametrize("n", [2, 5, 13_108, 40_000])
def test_r_factor_preserves_cross_products_across_blocks(n):
    rng = np.random.default_rng(n)
    A, w = rng.normal(size=(n, 5)), rng.uniform(1, 2, n)
    before = A.copy()
    R = compute_r_factor([A[:, :4], A[:, 4]], w)
    assert_allclose(R.T @ R, A.T @ (w[:, None] * A), atol=1e-9)
    assert (before == A).all()


@pytest.mark.parametrize("variance_inflation", [2, 900, 1100, 1e6])
@pytest.mark.parametrize("unit", [1e-120, 1, 1e120])
def test_accuracy_holds_on_both_sides_of_the_cholesky_limit(variance_inflation, unit):
    a, b, noise = np.linalg.qr(np.random.default_rng(0).normal(size=(60, 3))).Q.T
    X = np.c_[a, a + b / np.sqrt(variance_inflation - 1)]
    y = X @ [1, 2] + noise / 100
    actual = solve_least_squares(X * unit, y).coefficients * unit
    assert_allclose(actual, solve_exactly(X, y), rtol=1e-12)


def test_huge_response_with_a_tiny_weight_costs_no_accuracy():
    """A GLM's working response has such rows, where an outcome was all but impossible."""
    x, y = np.random.default_rng(0).normal(size=(2, 50))
    y[0], root_weights = 2.0**50, np.r_[2.0**-26, np.ones(49)]
    model = po.fit("y ~ x", pd.DataFrame({"x": x, "y": y, "w": root_weights**2}), "w")
    expected = solve_exactly(np.c_[np.ones(50), x] * root_weights[:, None], y * root_weights)
    assert_allclose(model.coefficients, expected, rtol=1e-10)


def test_redundant_columns_are_omitted():
    a, b, y = np.random.default_rng(0).normal(size=(3, 30))
    X = np.c_[a, 2 * a, 0 * a, b]
    fit = solve_least_squares(X, y)
    assert (fit.estimable_columns, fit.df_residual) == ([0, 3], 28)
    assert_allclose(fit.coefficients[fit.estimable_columns], solve_exactly(np.c_[a, b], y))
