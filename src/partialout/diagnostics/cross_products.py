"""The two quadratic operations on the additive model's columns Z: Z'WZ, and leverages.

Either one takes a pass over the rows for each pair of lookup tables (Li and Wood 2020). With few
rows or narrow tables it is cheaper to expand Z, a block of rows at a time. The result is the same.
"""

from itertools import combinations_with_replacement

import numpy as np

from ..linalg.arrays import Array, sum_row_squares
from ..linalg.threads import map_in_threads, map_row_blocks, sum_row_blocks
from .columns import ColumnBlock, ColumnSet

TABULATION_COST_RATIO = 70  # a row or cell of a cross-tabulation costs this many multiplications


def is_tabulation_cheaper(columns: ColumnSet) -> bool:
    value_counts = [len(block.table) for block in columns.blocks if block.codes is not None]
    tabulation_cost = len(value_counts) ** 2 * columns.row_count + sum(value_counts) ** 2
    dense_cost = columns.column_count**2 * columns.row_count
    can_tabulate = bool(value_counts) and not columns.effects
    return can_tabulate and TABULATION_COST_RATIO * tabulation_cost <= dense_cost


def compute_gram(columns: ColumnSet, weights: Array) -> Array:
    """Return Z'WZ."""

    def multiply_rows(rows: slice) -> Array:
        values = columns.to_array(rows)
        values *= np.sqrt(weights[rows])[:, None]
        return values.T @ values

    if not is_tabulation_cheaper(columns):
        return sum_row_blocks(multiply_rows, columns.row_count, columns.column_count)
    blocks, slices = columns.blocks, columns.slices
    gram = np.empty((columns.column_count, columns.column_count))

    def fill_pair(pair: tuple[int, int]) -> None:
        i, j = pair
        products = blocks[i].multiply_transposed(blocks[j], weights)
        gram[slices[i], slices[j]], gram[slices[j], slices[i]] = products, products.T

    pairs = combinations_with_replacement(range(len(blocks)), 2)
    map_in_threads(fill_pair, pairs, columns.row_count)
    return gram


def compute_squared_row_norms(columns: ColumnSet, root: Array) -> Array:
    """Return the squared norm of each row of Z @ root, for a (q, q) `root`."""

    def square_rows(rows: slice) -> Array:
        return sum_row_squares(columns.to_array(rows) @ root)

    if not is_tabulation_cheaper(columns):
        return np.concatenate(map_row_blocks(square_rows, columns.row_count, len(root)))

    # A row z has the squared norm z'Vz, which is a sum over the pairs of blocks.
    V = root @ root.T
    parts = list(zip(columns.blocks, columns.slices, strict=True))
    parts.sort(key=lambda part: part[0].codes is not None)  # dense blocks first

    def sum_pairs_from(index: int) -> Array:
        (first, own), *later = parts[index:]
        if first.codes is None:
            return sum_dense_pairs(first, own, later, V)
        return sum_coded_pairs(first, own, later, V)

    return sum(map_in_threads(sum_pairs_from, range(len(parts)), columns.row_count), np.zeros(1))


type Parts = list[tuple[ColumnBlock, slice]]  # blocks, each with its rows and columns of V


def sum_dense_pairs(first: ColumnBlock, own: slice, later: Parts, V: Array) -> Array:
    """Return the (n,) terms of z'Vz that pair the dense `first` with itself or a later block."""
    columns = ColumnSet((first, *(block for block, _ in later)))
    coefficients = np.vstack([V[own, own], *(2 * V[other, own] for _, other in later)])
    return np.einsum("ij,ij->i", first.table, columns.multiply_matrix(coefficients))


def sum_coded_pairs(first: ColumnBlock, own: slice, later: Parts, V: Array) -> Array:
    """Return the same for lookup tables, from a two-way table for each pair."""
    assert first.codes is not None
    total = first.expand(np.einsum("ij,ij->i", first.table @ V[own, own], first.table))
    for second, other in later:
        two_way = first.table @ (2 * V[own, other]) @ second.table.T
        cells = first.codes * len(second.table)
        cells += second.codes
        total += two_way.take(cells)
    return total
