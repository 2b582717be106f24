"""Factors, each stored as an integer code from 0 for every row."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .arrays import Array


def count_levels(codes: Array) -> int:
    return int(codes.max()) + 1


def compute_level_offsets(factors: Sequence[Array]) -> Array:
    """Return each factor's first column in the dummy matrix, followed by the column count."""
    return np.cumsum([0, *map(count_levels, factors)])


def build_dummy_matrix(factors: Sequence[Array]) -> sparse.csr_array:
    """Build the sparse matrix with a column for each level of each factor."""
    offsets = compute_level_offsets(factors)
    row_count = len(factors[0])
    column_indices = np.empty((row_count, len(factors)), dtype=np.int32)
    for j, codes in enumerate(factors):
        np.add(codes, offsets[j], out=column_indices[:, j], casting="unsafe")
    row_starts = np.arange(0, column_indices.size + 1, len(factors), dtype=np.int32)
    entries = (np.ones(column_indices.size), column_indices.ravel(), row_starts)
    return sparse.csr_array(entries, shape=(row_count, offsets[-1]))


def cross_tabulate(
    first: Array, second: Array, weights: Array | None, shape: tuple[int, int], *, is_dense: bool
) -> Any:
    """Return the total weight of each pair of the two factors' levels, dense or in COO format."""
    if is_dense:
        cells = first * shape[1]
        cells += second
        totals = np.bincount(cells, weights, shape[0] * shape[1])
        return totals.reshape(shape).astype(float, copy=False)
    entries = np.ones(len(first)) if weights is None else weights
    return sparse.coo_array((entries, (first, second)), shape)


def compact_codes(codes: Array) -> Array:
    """Renumber codes from 0 with no gaps, preserving their order."""
    is_used = np.bincount(codes) > 0
    return codes.astype(np.intp) if is_used.all() else (np.cumsum(is_used) - 1)[codes]


def combine_factors(first: Array, second: Array) -> Array:
    """Return a code for each combination of the two factors' levels that occurs."""
    return np.unique(first * count_levels(second) + second, return_inverse=True)[1]


def pick_level_per_group(group_codes: Array, codes: Array) -> Array:
    """Return, for each row, one value that `codes` takes within the row's group."""
    picked = np.empty(count_levels(group_codes), dtype=np.intp)
    picked[group_codes] = codes
    return picked[group_codes]


def is_nested(inner: Array, outer: Array) -> bool:
    """Whether each level of `inner` lies within a single level of `outer`."""
    return bool((pick_level_per_group(inner, outer) == outer).all())


def label_connected_components(factors: Sequence[Array]) -> Array:
    """Label each row by its connected component, in the graph of levels that share a row."""
    from scipy.sparse.csgraph import connected_components  # slow to import

    first, *others = factors
    if not others:
        return first
    # A level of the first factor connects all its rows' other levels to one representative.
    representatives = pick_level_per_group(first, others[0])
    *offsets, node_count = compute_level_offsets(others)
    edge_keys = [
        pd.unique(representatives * node_count + codes + offset)
        for codes, offset in zip(others, offsets, strict=True)
    ]
    edges = np.divmod(np.concatenate(edge_keys), node_count)
    graph = sparse.coo_array((np.ones(len(edges[0])), edges), shape=(node_count, node_count))
    _, labels = connected_components(graph, directed=False)
    return labels[representatives]


def detect_singletons(factors: Sequence[Array]) -> Array:
    """Return a mask of the rows that are alone in a level, dropping such rows repeatedly."""
    is_kept = np.ones(len(factors[0]), dtype=bool)
    level_counts = [np.bincount(codes) for codes in factors]
    while any((counts == 1).any() for counts in level_counts):
        for codes, counts in zip(factors, level_counts, strict=True):
            is_kept &= counts[codes] > 1
        level_counts = [
            np.bincount(codes[is_kept], minlength=count_levels(codes)) for codes in factors
        ]
    return ~is_kept
