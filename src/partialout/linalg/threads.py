"""Running independent passes over the rows on several cores.

NumPy and SciPy each bundle a BLAS whose idle threads spin. Code that alternates between the two
libraries can take twice as long as it would on one thread. So such code limits BLAS to one thread,
and runs its own tasks in parallel. Beyond rounding, no result depends on the thread count.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import cache, reduce
from itertools import batched, chain
from math import ceil
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

from .arrays import Array, split_row_blocks

MAX_THREAD_COUNT = 4  # each thread holds a few columns, and more would only wait for memory
MIN_ROW_COUNT = 50_000  # a shorter pass takes less time than handing it to a thread
MIN_CELL_COUNT = 2_000_000  # the same for one pass over a matrix
BATCH_COUNT = 2 * MAX_THREAD_COUNT
AVAILABLE_THREAD_COUNT: ContextVar[int] = ContextVar("AVAILABLE_THREAD_COUNT")


@cache
def find_blas_libraries() -> Any:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def limit_blas_threads() -> Iterator[int]:
    """Limit BLAS to one thread, and yield how many threads the package's own tasks may use.

    That is how many BLAS had, so OMP_NUM_THREADS and threadpoolctl limit those tasks too.
    """
    libraries = find_blas_libraries()
    counts = [library.num_threads for library in libraries.lib_controllers]
    blas_count = min(counts, default=os.process_cpu_count() or 1)
    thread_count = AVAILABLE_THREAD_COUNT.get(min(blas_count, MAX_THREAD_COUNT))
    limit = libraries.limit(limits=1) if blas_count > 1 else nullcontext()
    with limit, AVAILABLE_THREAD_COUNT.set(thread_count):
        yield thread_count


def map_in_threads[T, R](function: Callable[[T], R], items: Iterable[T], row_count: int) -> list[R]:
    """Return `function` of each item, in order. Each call makes passes over `row_count` rows."""
    return run_tasks(function, list(items), is_large=row_count >= MIN_ROW_COUNT)


def run_tasks[T, R](function: Callable[[T], R], items: Sequence[T], *, is_large: bool) -> list[R]:
    def run_task(item: T) -> R:
        with AVAILABLE_THREAD_COUNT.set(1), limit_blas_threads():  # MKL's limit is per thread
            return function(item)

    if is_large and len(items) > 1:
        with limit_blas_threads() as thread_count, ThreadPoolExecutor(thread_count) as executor:
            if thread_count > 1:  # each task gets a copy of the context, which holds np.errstate
                futures = [executor.submit(copy_context().run, run_task, item) for item in items]
                return [future.result() for future in futures]
    return [function(item) for item in items]


def map_row_blocks[R](function: Callable[[slice], R], row_count: int, column_count: int) -> list[R]:
    """Return `function` of each cache-sized block of a matrix's rows, in order."""
    batches = map_row_batches(lambda blocks: list(map(function, blocks)), row_count, column_count)
    return list(chain.from_iterable(batches))


def sum_row_blocks(function: Callable[[slice], Array], row_count: int, column_count: int) -> Array:
    """Return the sum of `function` over those blocks, in an order that depends on nothing else."""

    def sum_batch(blocks: Sequence[slice]) -> Array:
        return reduce(np.add, map(function, blocks))

    return reduce(np.add, map_row_batches(sum_batch, row_count, column_count))


def map_row_batches[R](
    function: Callable[[Sequence[slice]], R], row_count: int, column_count: int
) -> list[R]:
    """Divide the blocks of rows into a few consecutive batches, and make each one a task."""
    blocks = split_row_blocks(row_count, column_count)
    batches = list(batched(blocks, ceil(len(blocks) / BATCH_COUNT), strict=False))
    return run_tasks(function, batches, is_large=row_count * column_count >= MIN_CELL_COUNT)
