"""Gram-Schmidt orthonormalization from cross-products, with no pass over the rows."""

import numpy as np
from scipy.linalg import lapack

from .arrays import Array, compute_column_norms

MAX_AMPLIFICATION = 3e3  # larger coefficients would raise rounding error in `gram` to about 1e-8


def orthonormalize(gram: Array, tolerance: float) -> tuple[Array, Array]:
    """Orthonormalize k unit-norm columns in order, by the Cholesky factor of their (k, k) `gram`.

    A column is skipped if at most the fraction `tolerance` of its sum of squares remains after
    residualizing it on the earlier columns.

    Returns:
        The indices of the r columns kept, and the (k, r) matrix T such that X @ T is orthonormal.
    """
    kept = np.arange(len(gram))
    transform = np.zeros(gram.shape)
    while len(kept):
        R, failed_pivot = lapack.dpotrf(gram[kept[:, None], kept])
        valid_count = failed_pivot - 1 if failed_pivot else len(kept)
        R = R[:valid_count, :valid_count]
        inverse = lapack.dtrtri(R)[0] if valid_count else R
        is_redundant = R.diagonal() ** 2 <= tolerance
        is_unstable = compute_column_norms(inverse) > MAX_AMPLIFICATION
        first_skipped = np.append(is_redundant | is_unstable, True).argmax()
        if first_skipped == len(kept):
            transform[kept, :first_skipped] = inverse
            break
        kept = np.delete(kept, first_skipped)
    return kept, transform[:, : len(kept)]
