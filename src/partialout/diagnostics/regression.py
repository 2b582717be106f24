"""A weighted regression on the additive model's columns, reduced to its normal equations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..linalg.arrays import Array
from ..linalg.fixed_effects import FixedEffects, multiply_sums_by_effects
from ..linalg.gram import compute_weighted_gram
from ..linalg.penalized import NormalEquations, add_to_diagonal
from .columns import ColumnBlock, ColumnSet
from .cross_products import compute_gram

JITTER = 1e-10  # added to the diagonal, so that collinear columns still have a Cholesky factor


@dataclass(frozen=True, eq=False)
class Regression:
    """The (n,) `response` on `columns`, after any fixed effects have been partialled out."""

    columns: ColumnSet
    response: Array
    weights: Array
    equations: NormalEquations

    def compute_residuals(self, coefficients: Array) -> Array:
        return self.response - self.columns.multiply(coefficients)

    def select_columns(self, columns: Array) -> Regression:
        equations = self.equations.select_columns(columns)
        return Regression(
            self.columns.select_columns(columns), self.response, self.weights, equations
        )


def build_regression(
    columns: ColumnSet,
    response: Array,
    weights: Array,
    df: float,
    fixed_effects: FixedEffects | None = None,
) -> Regression:
    """Take the cross-products. `df` is the row count less the rank of any fixed effects.

    `fixed_effects` replaces any effects that `columns` has, as after a change of weights.
    """
    if fixed_effects:
        response = fixed_effects.residualize(response)
    products = compute_gram(ColumnSet((*columns.blocks, ColumnBlock(response[:, None]))), weights)
    if fixed_effects:
        columns, explained = absorb_effects(ColumnSet(columns.blocks), weights, fixed_effects)
        products[:-1, :-1] -= explained
    return Regression(columns, response, weights, split_cross_products(products, df))


def absorb_effects(
    columns: ColumnSet, weights: Array, fixed_effects: FixedEffects
) -> tuple[ColumnSet, Array]:
    """Return the columns less their fixed effects, and the Gram matrix of what those explain."""
    sums = [columns.sum_by_group(codes, weights) for codes in fixed_effects.factors]
    tables = [np.ascontiguousarray(each) for each in fixed_effects.solve_from_sums(sums)]
    effects = tuple(map(ColumnBlock, tables, fixed_effects.factors, strict=True))
    explained = multiply_sums_by_effects(sums, tables)
    return ColumnSet(columns.blocks, effects), (explained + explained.T) / 2


def extend_regression(
    regression: Regression, blocks: Sequence[ColumnBlock], fixed_effects: FixedEffects | None
) -> Regression:
    """Add columns to a regression, reusing its cross-products."""
    present, equations, weights = regression.columns, regression.equations, regression.weights
    added = ColumnSet(tuple(blocks))
    if fixed_effects:
        added, _ = absorb_effects(added, weights, fixed_effects)
    values = np.ascontiguousarray(added.to_array())
    on_present = present.multiply_transposed(values, weights)
    products = compute_weighted_gram([values, regression.response], weights)
    gram = np.block([[equations.gram, on_present], [on_present.T, products[:-1, :-1]]])
    moments = np.r_[equations.moments, products[-1, :-1]]
    equations = replace(equations, gram=add_jitter(gram), moments=moments)
    return replace(regression, columns=present.append_columns(added), equations=equations)


def split_cross_products(products: Array, df: float) -> NormalEquations:
    """Return the normal equations, given the Gram matrix of the columns and then the response."""
    return NormalEquations(add_jitter(products[:-1, :-1]), products[:-1, -1], products[-1, -1], df)


def add_jitter(gram: Array) -> Array:
    return add_to_diagonal(gram, JITTER * gram.diagonal().max())
