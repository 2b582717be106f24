"""The sums behind a score test of every product of two columns, with no product formed."""

from collections.abc import Callable, Sequence

import numpy as np

from ..linalg.arrays import Array, stack_columns
from ..linalg.threads import sum_row_blocks


class Products:
    """The products of each two of k (n,) `columns`, once those are centred and at most 1 in size.

    Attributes:
        sums: The (k, k) weighted sum of each product.
        sums_of_squares: The (k, k) weighted sum of its squares.
    """

    def __init__(self, columns: Sequence[Array], weights: Array) -> None:
        self._columns = columns
        self._means = np.array([weights @ column for column in columns]) / weights.sum()
        ranges = np.array([float(column.max()) - float(column.min()) for column in columns])
        self._scales = 1 / np.where(ranges > 0, ranges, 1)

        def compute_moments(U: Array, rows: slice) -> Array:
            weighted = U * weights[rows, None]
            return np.array([weighted.T @ U, (weighted * U).T @ (U * U)])

        self.sums, self.sums_of_squares = self._sum_over_blocks(compute_moments)

    def sum_with(self, *vectors: Array) -> Array:
        """Return, for each (n,) vector, its (k, k) inner products with the products."""
        return self._sum_over_blocks(
            lambda U, rows: np.array([(U * vector[rows, None]).T @ U for vector in vectors])
        )

    def compute_product(self, i: int, j: int) -> Array:
        first, second = ((self._columns[k] - self._means[k]) * self._scales[k] for k in (i, j))
        return first * second

    def _sum_over_blocks(self, function: Callable[[Array, slice], Array]) -> Array:
        def evaluate_rows(rows: slice) -> Array:
            U = stack_columns([column[rows] for column in self._columns]).astype(float, copy=False)
            U -= self._means
            U *= self._scales
            return function(U, rows)

        return sum_row_blocks(evaluate_rows, len(self._columns[0]), len(self._columns))
