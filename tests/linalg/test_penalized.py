"""The penalized engine, against the mixed model that it is equivalent to."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import null_space
from scipy.optimize import minimize
from scipy.stats import multivariate_normal

from partialout.linalg.penalized import (
    NormalEquations,
    Penalty,
    compute_min_deviance,
    fit_penalized,
    solve_penalized,
)
from partialout.linalg.spline_basis import build_spline_basis
from partialout.linalg.splines import discretize, place_penalized_knots


def build_basis(x, weights):
    values, codes = discretize(x, len(x))
    return build_spline_basis(place_penalized_knots(values, len(x), 10), values, codes, weights)


@pytest.fixture(scope="module", params=range(3))
def problem(request):
    rng = np.random.default_rng(request.param)
    x, z = rng.uniform(0, 6, (2, 80))
    y = np.sin(x) + np.cos(2 * z) + rng.normal(0, 0.3, 80)
    bases = [build_basis(values, np.ones(80)) for values in (x, z)]
    Z = np.column_stack([np.ones(80), x, z, *(b.table[b.codes, 2:] for b in bases)])
    penalties = [Penalty(np.arange(8) + 3 + 8 * j, b.roughness[2:]) for j, b in enumerate(bases)]
    return Z, y, penalties, NormalEquations(Z.T @ Z, Z.T @ y, y @ y, len(y))


def compute_restricted_deviance(Z, y, penalties, variance, strengths):
    """The likelihood of error contrasts, with the penalized columns as random effects."""
    V = np.eye(len(y))
    for penalty, strength in zip(penalties, strengths, strict=True):
        V += Z[:, penalty.columns] / (strength * penalty.roughness) @ Z[:, penalty.columns].T
    K = null_space(Z[:, :3].T)
    return -2 * multivariate_normal.logpdf(K.T @ y, cov=variance * K.T @ V @ K)


def test_strengths_maximize_the_restricted_likelihood(problem):
    Z, y, penalties, equations = problem
    fit = fit_penalized(equations, penalties)

    def compute_objective(logs):
        return compute_restricted_deviance(Z, y, penalties, np.exp(logs[0]), np.exp(logs[1:]))

    actual = np.log([fit.variance, *fit.strengths])
    assert_allclose(actual, minimize(compute_objective, actual + 0.5).x, atol=0.02)


def test_deviance_differences_are_those_of_the_restricted_likelihood(problem):
    Z, y, penalties, equations = problem
    fits = [solve_penalized(equations, penalties, np.array(s)) for s in ([1.0, 2.0], [30.0, 0.1])]
    expected = [compute_restricted_deviance(Z, y, penalties, f.variance, f.strengths) for f in fits]
    assert fits[0].deviance - fits[1].deviance == pytest.approx(expected[0] - expected[1])


def test_edf_is_the_trace_of_the_hat_matrix(problem):
    Z, y, penalties, equations = problem
    fit = fit_penalized(equations, penalties)
    hat = Z @ np.linalg.solve(Z.T @ Z + np.diag(fit.ridge), Z.T)
    assert fit.edf.sum() == pytest.approx(np.trace(hat))
    assert_allclose(Z @ fit.coefficients, hat @ y)


def test_partial_out_matches_the_regression_on_residuals(problem):
    Z, y, _, equations = problem
    actual = equations.partial_out(np.arange(11), np.arange(11, 19))
    both = np.column_stack([Z[:, 11:], y])
    residuals = both - Z[:, :11] @ np.linalg.lstsq(Z[:, :11], both)[0]
    expected = residuals.T @ residuals
    assert_allclose(actual.gram, expected[:-1, :-1], atol=1e-9)
    assert_allclose([*actual.moments, actual.sum_of_squares], expected[-1], atol=1e-9)


def test_basis_is_orthonormal_and_starts_with_a_line():
    x, weights = np.random.default_rng(0).lognormal(size=(2, 200))
    basis = build_basis(x, weights)
    columns = basis.evaluate(x)
    assert_allclose(columns.T * weights @ columns, np.eye(len(basis.knots)), atol=1e-9)
    assert_allclose(columns[:, :2] @ ((weights * x) @ columns[:, :2]), x, atol=1e-8)
    assert (np.diff(basis.roughness[1:]) > 0).all()


def test_grid_search_finds_the_deviance_that_the_updates_find(problem):
    _, _, (penalty, _), equations = problem
    one_term, bounds = equations.partial_out(np.arange(3), penalty.columns), (0.5, 0.5)
    penalties = [Penalty(np.arange(8), penalty.roughness)]
    best = fit_penalized(one_term, penalties, bounds).deviance
    without_term = solve_penalized(one_term, penalties, np.array([1e15]), bounds).deviance
    actual = compute_min_deviance(one_term, penalty.roughness, 0.5)
    assert actual == pytest.approx(best - without_term, abs=0.02)
