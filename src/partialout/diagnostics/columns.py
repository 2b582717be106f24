"""The additive model's columns, stored as lookup tables.

A function of a rounded predictor is a small table indexed by each row's code (Li and Wood 2020),
so no (n, q) matrix is formed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from scipy import sparse

from ..linalg.arrays import ALL_ROWS, Array, Rows, scale_rows, split_row_blocks
from ..linalg.factors import count_levels, cross_tabulate
from ..linalg.threads import map_in_threads, map_row_blocks

MAX_CELLS_PER_ROW = 8  # a cross-tabulation with more cells than this for each row is kept sparse


@dataclass(frozen=True, eq=False)
class ColumnBlock:
    """The columns `table[codes]`, or `table` itself if `codes` is None."""

    table: Array
    codes: Array | None = None

    def expand(self, table_values: Array) -> Array:
        """Return a row of `table_values` for each row of the data."""
        return table_values if self.codes is None else table_values.take(self.codes, axis=0)

    def select_columns(self, mask: Array) -> ColumnBlock:
        count = np.count_nonzero(mask)
        if mask[:count].all():  # then a view suffices
            return ColumnBlock(self.table[:, :count], self.codes)
        return ColumnBlock(self.table.compress(mask, axis=1), self.codes)

    def select_rows(self, rows: Rows) -> ColumnBlock:
        if self.codes is None:
            return ColumnBlock(self.table[rows])
        return ColumnBlock(self.table, self.codes[rows])

    def sum_by_group(self, groups: Array, group_count: int, weights: Array) -> Array:
        """Return the (group_count, k) weighted sums of the columns within the (n,) `groups`."""
        row_count, (value_count, column_count) = len(groups), self.table.shape
        if self.codes is groups:
            return scale_rows(self.table, np.bincount(groups, weights, group_count))
        if self.codes is None and (column_count == 1 or self.table.flags.f_contiguous):
            sums = [np.bincount(groups, weights * column, group_count) for column in self.table.T]
            return np.transpose(sums)
        shape = group_count, value_count
        if self.codes is None:
            row_starts = np.arange(row_count + 1)
            return sparse.csc_array((weights, groups, row_starts), shape) @ self.table
        is_dense = group_count * value_count <= MAX_CELLS_PER_ROW * row_count
        return cross_tabulate(groups, self.codes, weights, shape, is_dense=is_dense) @ self.table

    def multiply_transposed(self, other: ColumnBlock, weights: Array) -> Array:
        """Return the weighted cross-products of these columns with those of `other`."""
        if self.codes is not None:
            return self.table.T @ other.sum_by_group(self.codes, len(self.table), weights)
        if other.codes is not None:
            return other.multiply_transposed(self, weights).T
        row_blocks = split_row_blocks(len(weights), other.table.shape[1])
        products = (self.table[r].T @ scale_rows(other.table[r], weights[r]) for r in row_blocks)
        return sum(products, np.zeros(1))


@dataclass(frozen=True, eq=False)
class ColumnSet:
    """The (n, q) matrix Z that is made of `blocks` side by side, less their fixed `effects`.

    `effects` has a (levels, q) lookup table for each absorbed factor.
    """

    blocks: tuple[ColumnBlock, ...]
    effects: tuple[ColumnBlock, ...] = ()

    @cached_property
    def slices(self) -> list[slice]:
        widths = (block.table.shape[1] for block in self.blocks)
        return [slice(*ends) for ends in pairwise(accumulate(widths, initial=0))]

    @property
    def column_count(self) -> int:
        return self.slices[-1].stop

    @property
    def row_count(self) -> int:
        first = self.blocks[0]
        return len(first.table if first.codes is None else first.codes)

    def multiply(self, coefficients: Array) -> Array:
        """Return the (n,) Z @ coefficients."""
        return self.multiply_matrix(coefficients[:, None])[:, 0]

    def multiply_matrix(self, coefficients: Array) -> Array:
        """Return Z @ coefficients for a (q, k) matrix, in column-major order."""
        parts = [pair for pair in self._pair_with_blocks(coefficients) if pair[1].any()]
        dense = [(block.table, part) for block, part in parts if block.codes is None]
        coded = [(b.table @ part, b.codes) for b, part in parts if b.codes is not None]
        product = np.empty((self.row_count, coefficients.shape[1]), order="F")

        def fill_rows(rows: slice) -> None:
            total = np.zeros(product[rows].shape)
            for table, part in dense:
                total += table[rows] @ part
            for table, codes in coded:
                total += table.take(codes[rows], axis=0)
            product[rows] = total

        map_row_blocks(fill_rows, *product.shape)
        return product

    def multiply_transposed(self, dense: Array, weights: Array) -> Array:
        """Return Z'W times the (n, k) `dense` columns."""
        other = ColumnBlock(dense)
        return self._map_blocks(lambda block: block.multiply_transposed(other, weights).T).T

    def sum_by_group(self, groups: Array, weights: Array) -> Array:
        """Return the (G, q) weighted sums of the columns within the (n,) `groups`."""
        group_count = count_levels(groups)
        return self._map_blocks(lambda block: block.sum_by_group(groups, group_count, weights))

    def sum_row_squares(self, multipliers: Array) -> Array:
        """Return the (n,) sums of each row's squared entries, times the (q,) `multipliers`."""
        if self.effects:
            shape = self.row_count, self.column_count
            sums = map_row_blocks(lambda rows: self.to_array(rows) ** 2 @ multipliers, *shape)
            return np.concatenate(sums)
        total = np.zeros(self.row_count)
        for block, part in self._pair_with_blocks(multipliers):
            total += block.expand(np.einsum("ij,ij,j->i", block.table, block.table, part))
        return total

    def select_columns(self, columns: Array) -> ColumnSet:
        """Return the columns at these increasing indices."""
        is_selected = np.zeros(self.column_count, dtype=bool)
        is_selected[columns] = True
        is_used = np.logical_or.reduceat(is_selected, [own.start for own in self.slices])
        used = np.flatnonzero(is_used)
        blocks = (self.blocks[i].select_columns(is_selected[self.slices[i]]) for i in used)
        return ColumnSet(tuple(blocks), tuple(e.select_columns(is_selected) for e in self.effects))

    def append_columns(self, other: ColumnSet) -> ColumnSet:
        """Return these columns and then `other`, which has effects of the same factors."""
        pairs = zip(self.effects, other.effects, strict=True)
        effects = (ColumnBlock(np.hstack([a.table, b.table]), a.codes) for a, b in pairs)
        return ColumnSet(self.blocks + other.blocks, tuple(effects))

    def select_rows(self, rows: Rows) -> ColumnSet:
        blocks, effects = (
            tuple(block.select_rows(rows) for block in each) for each in (self.blocks, self.effects)
        )
        return ColumnSet(blocks, effects)

    def to_array(self, rows: Rows = ALL_ROWS) -> Array:
        """Return these `rows` of Z as a new column-major array."""
        selected = self.select_rows(rows)
        transposed = np.empty((self.column_count, selected.row_count))
        for block, own in zip(selected.blocks, self.slices, strict=True):
            if block.codes is None:
                transposed[own] = block.table.T
            else:
                block.table.T.take(block.codes, axis=1, out=transposed[own], mode="clip")
        for effects in selected.effects:
            transposed -= effects.table[effects.codes].T  # `take` would copy a strided table
        return transposed.T

    def _pair_with_blocks(self, coefficients: Array) -> list[tuple[ColumnBlock, Array]]:
        """Return the terms of Z @ coefficients, each a block with its own coefficients."""
        pairs = [(b, coefficients[own]) for b, own in zip(self.blocks, self.slices, strict=True)]
        return pairs + [(effects, -coefficients) for effects in self.effects]

    def _map_blocks(self, function: Callable[[ColumnBlock], Array]) -> Array:
        """Return (m, q) sums over Z's rows, given the `function` that takes them for one block."""
        results = map_in_threads(function, (*self.blocks, *self.effects), self.row_count)
        total = np.hstack(results[: len(self.blocks)])
        for of_effects in results[len(self.blocks) :]:
            total -= of_effects
        return total
