"""The smoother follows what is there, and nothing else."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import partialout as po
from benchmarks.coverage import measure_coverage
from partialout.linalg.splines import discretize


def count_turning_points(curve):
    return np.count_nonzero(np.diff(np.sign(np.diff(curve.y))))


def test_smoother_follows_the_morning_rush():
    bikes = po.datasets.bikes().query("working_day == 1")
    curve, means = po.smooth(bikes.hour, bikes.rentals), bikes.groupby("hour").rentals.mean()
    assert_allclose(np.interp(means.index, curve.x, curve.y), means, atol=8)  # they span 400


def test_smoother_is_seldom_rough_on_few_noisy_rows():
    rng, counts = np.random.default_rng(0), []
    for _ in range(100):
        x = rng.normal(size=111)
        counts.append(
            count_turning_points(po.smooth(x, np.exp(-0.7 * x) + rng.lognormal(0, 0.6, 111)))
        )
    assert np.mean(np.array(counts) <= 2) >= 0.9


def test_smoother_does_not_swing_between_values_that_nearly_coincide():
    concrete = po.datasets.concrete()  # the ages 90 and 91 hold very different mixes
    curve = po.smooth(concrete.age, concrete.compressive_strength)
    assert curve.y[curve.x > 28].between(30, 60).all()


@pytest.mark.parametrize("side", [1, -1])
def test_a_long_tail_gets_no_false_peak(side):
    rng = np.random.default_rng(0)
    income = rng.lognormal(10, 1, 50_000)
    curve = po.smooth(side * income, np.log(income) + rng.normal(0, 0.5, len(income)))
    inner = curve[side * curve.x > np.quantile(income, 0.25)]
    assert_allclose(inner.y, np.log(side * inner.x), atol=1)  # the truth climbs by over 4
    assert count_turning_points(curve) == 0


@pytest.mark.parametrize(
    "setting",
    ["scenario 2, x3 (logarithm)", "four waves, n = 500", "SD 0.3 + abs(x), n = 500"]
    + ["30 clusters of 15, one x in each", "lognormal weights, n = 500"],
)
def test_the_band_covers_the_truth(setting):
    assert measure_coverage(setting, 60)[1] >= 0.9


def test_units_row_order_and_an_added_line_change_nothing(data):
    curve, other = po.smooth(data.x, data.y), data[::-1]
    moved = po.smooth(1e6 + 1e3 * other.x, 1e-9 * (other.y + 5 * other.x))
    assert_allclose(1e9 * moved.upper, curve.upper + 5 * curve.x, atol=1e-6)


def test_one_degree_of_freedom_is_the_line_with_hc3_errors(data):
    line = po.smooth(data.x, data.y, df=1, weights=data.w)
    result = sm.WLS(data.y, sm.add_constant(data.x), data.w).fit(cov_type="HC3", use_t=True)
    assert_allclose(line.iloc[:, 2:], result.get_prediction(sm.add_constant(line.x)).conf_int())


def test_an_isolated_value_of_x_does_not_get_a_narrow_band():
    y = np.random.default_rng(0).normal(size=200)
    end = po.smooth(np.arange(200) == 0, y).iloc[-1]
    assert end.upper - end.y == pytest.approx(1.97 * y[1:].std(ddof=1), rel=0.01)


@pytest.mark.parametrize("df", [None, 4])
@pytest.mark.parametrize(
    "x", [[0, 1, 1, 0, 1, 0], [0.3, 0.1 + 0.2, 0, 1, 2, 3] * 9, [*range(3000), 1e12]]
)
def test_extreme_values_of_x_still_give_an_exact_line(x, df):
    x = np.array(x, dtype=float)
    curve = po.smooth(x, 2 * x, df)
    assert_allclose(curve.y, 2 * curve.x, atol=1e-3 * np.ptp(x))


@pytest.mark.parametrize("df", [0, 2.5, 119, "4"])
def test_impossible_degrees_of_freedom_are_refused(data, df):
    with pytest.raises(ValueError, match="df must be a whole number"):
        po.smooth(data.x, data.y, df)


def test_rounding_is_to_the_nearest_value_and_spares_the_bulk_beside_an_outlier():
    x = np.r_[np.random.default_rng(0).normal(size=5000), 1e9]
    values, index = discretize(x, 300)
    assert len(values) <= 300 and np.median(np.abs(values[index] - x)) < 0.01
    assert (index == np.abs(x[:, None] - values).argmin(axis=1)).all()


def test_replicated_rows_do_not_make_the_curve_rough():
    rng = np.random.default_rng(0)
    x, shared = rng.uniform(0, 3, 100).repeat(20), rng.normal(size=100).repeat(20)
    assert count_turning_points(po.smooth(x, rng.normal(x + shared, 0.3))) == 0


def test_values_that_differ_by_rounding_error_change_nothing(data):
    x = np.arange(120) % 60 / 10
    noisy = np.where(np.arange(120) < 60, x, np.nextafter(x, 9))
    assert_allclose(po.smooth(noisy, data.y).y, po.smooth(x, data.y).y, atol=0.05 * data.y.std())
