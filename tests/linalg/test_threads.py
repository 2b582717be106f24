"""Threads change no result, and leave BLAS as they found it."""

from threading import current_thread

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

import partialout as po
from partialout.linalg import threads
from tests.diagnostics.samples import simulate_data


@pytest.fixture
def two_threads(monkeypatch):
    """Run even the smallest tasks in two threads."""
    monkeypatch.setattr(threads, "MIN_ROW_COUNT", 0)
    monkeypatch.setattr(threads, "MIN_CELL_COUNT", 0)
    with threadpool_limits(2, "blas"):
        yield


def get_blas_thread_counts():
    return {info["num_threads"] for info in threadpool_info() if info["user_api"] == "blas"}


def list_thread_names():
    return threads.map_in_threads(lambda _: current_thread().name, range(4), 0)


def test_thread_count_follows_the_blas_limit(two_threads):
    assert current_thread().name not in list_thread_names()
    with threadpool_limits(1, "blas"):
        assert set(list_thread_names()) == {current_thread().name}


def test_blas_is_limited_during_tasks_and_restored_after_an_error(two_threads):
    assert threads.map_in_threads(lambda _: get_blas_thread_counts(), range(2), 0) == [{1}, {1}]
    with pytest.raises(ZeroDivisionError):
        threads.map_in_threads(lambda divisor: 1 / divisor, [1, 0], 0)
    assert get_blas_thread_counts() == {2}


def test_tasks_inherit_the_error_state(two_threads):
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        threads.map_in_threads(np.log, [1.0, 0.0], 0)


@pytest.mark.parametrize("row_count", [1, 4096, 4097, 40_000])
def test_row_blocks_cover_every_row_in_order(two_threads, row_count):
    values = np.arange(row_count)
    blocks = threads.map_row_blocks(values.__getitem__, row_count, 16)
    assert_array_equal(np.concatenate(blocks), values)
    assert threads.sum_row_blocks(lambda rows: values[rows].sum(), row_count, 16) == values.sum()


@pytest.mark.parametrize("effects", ["", "| firm + year"])
def test_diagnosis_does_not_depend_on_the_thread_count(two_threads, effects):
    data = simulate_data(lambda x, z: 0.2 * np.log(x) + z + 0.5 * (z > 5) + 9, 30_000)
    reports = []
    for thread_count in (1, 2):
        with threadpool_limits(thread_count, "blas"):
            report = po.diagnose(po.fit(f"y ~ x + z + w {effects}", data))
            reports.append((repr(report), report.table.p_value))
    assert reports[0][0] == reports[1][0]
    assert_allclose(reports[0][1], reports[1][1], rtol=1e-6)
