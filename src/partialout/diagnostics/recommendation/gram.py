"""The Gram matrix of the model's columns and of every candidate form's.

Any model among these columns is then scored without the rows. A candidate column is a multiple of
its term's present columns, which stay exact, plus a remainder that is constant within each of the
predictor's bins. Cross-products of remainders need only a two-way table of weights (Li and Wood
2020), and adding a line to the response changes none of the comparisons.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...linalg.arrays import (
    Array,
    compute_column_norms,
    scale_rows,
)
from ...linalg.gram import compute_weighted_gram
from ..columns import ColumnBlock, ColumnSet
from ..cross_products import compute_gram
from .forms import Form
from .predictors import Predictor, average_by_bin
from .regression import LinearizedModel


@dataclass(frozen=True, eq=False)
class Candidates:
    """A predictor's forms, whose k columns are `X[:, term.columns] @ slopes + remainders[codes]`.

    Attributes:
        widths: The number of columns of each form.
        slopes: (present columns, k).
        remainders: (m, k), for the m bins.
    """

    predictor: Predictor
    forms: list[Form]
    widths: list[int]
    slopes: Array
    remainders: Array


def tabulate_forms(
    predictor: Predictor, forms: list[Form], regression: LinearizedModel
) -> Candidates:
    """Evaluate `forms` on the grid, and split them by regression on the term's present columns."""
    tables = [form.evaluate(predictor.grid) for form in forms]
    table, bin_weights = np.hstack(tables), predictor.bin_weights
    columns = [regression.design.X[:, j] for j in predictor.term.columns]
    means = [average_by_bin(predictor, column, regression.weights) for column in columns]
    present = np.reshape(means, (len(columns), len(table))).T
    if regression.spans_constant:
        table = table - bin_weights @ table / bin_weights.sum()
        present = present - bin_weights @ present / bin_weights.sum()
    table = normalize_columns(table, bin_weights)
    root_weights = np.sqrt(bin_weights)
    slopes = np.linalg.lstsq(scale_rows(present, root_weights), scale_rows(table, root_weights))[0]
    widths = [part.shape[1] for part in tables]
    return Candidates(predictor, forms, widths, slopes, table - present @ slopes)


def normalize_columns(columns: Array, weights: Array) -> Array:
    norms = compute_column_norms(columns, weights)
    return columns / np.where(norms > 0, norms, 1)


def collect_remainders(candidates: list[Candidates]) -> ColumnSet:
    return ColumnSet(tuple(ColumnBlock(c.remainders, c.predictor.bin_codes) for c in candidates))


def compute_remainder_gram(candidates: list[Candidates], regression: LinearizedModel) -> Array:
    """Return the Gram matrix of all remainders, residualized on any fixed effects."""
    if not candidates:
        return np.zeros((0, 0))
    remainders = collect_remainders(candidates)
    gram = compute_gram(remainders, regression.weights)
    if fixed_effects := regression.solution.fixed_effects:
        sum_by_level = partial(remainders.sum_by_group, weights=regression.weights)
        gram -= fixed_effects.compute_explained_gram(sum_by_level)
    return gram


def assemble_gram(
    candidates: list[Candidates], remainder_gram: Array, extra: Array, regression: LinearizedModel
) -> Array:
    """Return the Gram matrix of the model's p columns, the K candidates' and the (n, q) `extra`."""
    solution = regression.solution
    if solution.fixed_effects:
        extra = solution.fixed_effects.residualize(extra)
    exact = np.empty((len(extra), solution.X.shape[1] + extra.shape[1]))  # row-major, for SciPy
    np.concatenate([solution.X, extra], axis=1, out=exact)
    p, K = solution.X.shape[1], len(remainder_gram)
    exact_indices = np.r_[:p, p + K : K + exact.shape[1]]
    gram = np.empty((len(exact_indices) + K,) * 2)
    gram[np.ix_(exact_indices, exact_indices)] = compute_weighted_gram([exact], solution.weights)
    gram[p : p + K, p : p + K] = remainder_gram
    if not candidates:
        return gram
    remainders = collect_remainders(candidates)
    cross_products = remainders.multiply_transposed(exact, regression.weights)
    gram[p : p + K, exact_indices] = cross_products
    gram[exact_indices, p : p + K] = cross_products.T

    # Add the multiples of the present columns back to the remainders.
    for each, own in zip(candidates, remainders.slices, strict=True):
        indices = slice(p + own.start, p + own.stop)
        present = list(each.predictor.term.columns)
        gram[indices] += each.slopes.T @ gram[present]
        gram[:, indices] += gram[:, present] @ each.slopes
    return gram
