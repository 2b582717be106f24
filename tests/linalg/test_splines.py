"""Spline columns, knots and rounded values, against SciPy and the plain computation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import CubicSpline

from partialout.linalg.spline_basis import build_spline_basis
from partialout.linalg.splines import (
    discretize,
    evaluate_natural_splines,
    place_penalized_knots,
    select_spaced_values,
)


@pytest.mark.parametrize("n", [31, 64, 65, 5000, 123_457])
def test_spaced_values_are_the_first_to_reach_each_target(n):
    values = np.sort(np.random.default_rng(n).lognormal(size=n))
    position = np.arccos(np.linspace(1, -1, n)) / np.pi + (values - values[0]) / np.ptp(values)
    expected = values[np.searchsorted(position, np.linspace(0, 2, 30))]
    assert_array_equal(select_spaced_values(values, 30), np.unique(expected))


@pytest.mark.parametrize("knot_count", [2, 3, 4, 24])
def test_natural_splines_match_scipy(knot_count):
    rng = np.random.default_rng(knot_count)
    knots, heights = np.cumsum(rng.lognormal(size=knot_count)), rng.normal(size=(knot_count, 3))
    x = np.r_[knots, rng.uniform(knots[0] - 1, knots[-1] + 1, 30_000)]
    expected = CubicSpline(knots, heights, bc_type="natural")(x)
    assert_allclose(evaluate_natural_splines(knots, heights, x), expected, atol=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_basis_is_orthonormal_and_starts_with_a_constant_and_a_line(seed):
    rng = np.random.default_rng(seed)
    x, weights = rng.lognormal(size=(2, 200))
    values, codes = discretize(x, len(x))
    basis = build_spline_basis(place_penalized_knots(values, len(x)), values, codes, weights)
    columns = basis.table[codes]
    assert_allclose(columns.T * weights @ columns, np.eye(len(basis.knots)), atol=1e-9)
    assert_allclose(columns[:, 0], weights.sum() ** -0.5)
    assert np.corrcoef(columns[:, 1], x)[0, 1] == pytest.approx(1)
