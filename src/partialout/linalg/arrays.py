"""Operations on arrays that have a row for each observation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Rows = Array | slice  # indices, a boolean mask or a slice

ALL_ROWS = slice(None)
BLOCK_CELL_COUNT = 65_536  # a block with this many cells stays in the CPU cache


def stack_columns(parts: Sequence[Array]) -> Array:
    """Join vectors and matrices as np.column_stack does, but in column-major order."""
    return np.vstack([part.T for part in parts]).T


def to_rows(mask: Array) -> Rows:
    """Return an index for the rows where `mask` is true, which copies nothing if it always is."""
    return ALL_ROWS if mask.all() else mask


def split_row_blocks(row_count: int, column_count: int) -> list[slice]:
    """Split the rows into cache-sized blocks, each at least 16 times as tall as it is wide."""
    block_length = max(BLOCK_CELL_COUNT // max(column_count, 1), 16 * column_count)
    return [slice(start, start + block_length) for start in range(0, row_count, block_length)]


def scale_rows(values: Array, scales: Array | None) -> Array:
    """Multiply row i of a vector or matrix by `scales[i]`; None leaves the rows unchanged."""
    return values if scales is None else (values.T * scales).T


def compute_column_norms(columns: Array, weights: Array | None = None) -> Array:
    """Return the square root of each column's weighted sum of squares."""
    return np.sqrt(np.einsum("i...,i...->...", columns, scale_rows(columns, weights)))


def sum_row_squares(matrix: Array) -> Array:
    return np.einsum("ij,ij->i", matrix, matrix)


def subtract_means(columns: Array, weights: Array | None = None) -> Array:
    """Return the (n, k) `columns` minus their weighted means."""
    means = columns.mean(axis=0) if weights is None else weights @ columns / weights.sum()
    return columns - means


def sum_by_group(codes: Array, values: Array) -> Array:
    """Sum the (n, p) `values` within the groups numbered from 0 by `codes`, giving (G, p)."""
    sums = [np.bincount(codes, column) for column in values.T]
    return np.reshape(sums, (values.shape[1], codes.max() + 1)).T


def average_by_group(codes: Array, values: Array, weights: Array | None = None) -> Array:
    """Return the weighted mean of the (n,) `values` within each group numbered from 0."""
    return np.bincount(codes, scale_rows(values, weights)) / np.bincount(codes, weights)
