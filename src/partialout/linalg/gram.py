"""Cross-products of columns, summed over blocks of rows that stay in the CPU cache."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack

from .arrays import Array, scale_rows, stack_columns, sum_row_squares
from .threads import sum_row_blocks

MAX_VARIANCE_INFLATION = 1e3  # the inverse of a Gram matrix loses this factor of precision
MIN_SUM_OF_SQUARES = 1e-200  # near this, squares would underflow


def count_columns(parts: Sequence[Array]) -> int:
    return sum(1 if part.ndim == 1 else part.shape[1] for part in parts)


def compute_weighted_gram(parts: Sequence[Array], weights: Array | None) -> Array:
    """Return X'WX, where X is the (n,) vectors and (n, k) matrices in `parts` side by side."""

    def multiply_rows(rows: slice) -> Array:
        block = stack_columns([part[rows] for part in parts])
        return block.T @ scale_rows(block, None if weights is None else weights[rows])

    return sum_row_blocks(multiply_rows, len(parts[0]), count_columns(parts))


def invert_cholesky_factor(gram: Array) -> Array | None:
    """Return the inverse of the upper Cholesky factor, or None if `gram` is ill-conditioned."""
    if not gram.size or not np.isfinite(gram).all() or gram.diagonal().min() < MIN_SUM_OF_SQUARES:
        return None
    norms = np.sqrt(gram.diagonal())
    R, failed_pivot = lapack.dpotrf(gram / np.outer(norms, norms))
    if failed_pivot:
        return None
    inverse = lapack.dtrtri(R)[0]
    variance_inflation = sum_row_squares(inverse)
    return inverse / norms[:, None] if variance_inflation.max() <= MAX_VARIANCE_INFLATION else None
