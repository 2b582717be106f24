"""The numeric predictors whose forms are searched, each rounded to a grid."""

from dataclasses import dataclass

import numpy as np

from ...formula.design import Design
from ...formula.terms import Term
from ...linalg.arrays import Array, to_rows
from ...linalg.splines import discretize
from .constants import BIN_COUNT, MIN_SKEWNESS
from .regression import LinearizedModel
from .spelling import Variable, read_variable


@dataclass(frozen=True, eq=False)
class Predictor:
    """A term's variable on the n inlier rows, in m bins.

    Attributes:
        variable: Its code, and its values on all of the model's rows.
        x: (n,).
        distinct_values: The sorted values of x.
        bin_codes: The (n,) bin of each row.
        bin_weights: The (m,) total weight in each bin.
        grid: The (m,) mean of x in each bin.
    """

    term: Term
    variable: Variable
    x: Array
    distinct_values: Array
    bin_codes: Array
    bin_weights: Array
    grid: Array


def build_predictor(
    term: Term, design: Design, inlier_mask: Array, regression: LinearizedModel
) -> Predictor:
    """Round the variable of `term`. `design` has all of the model's rows."""
    variable = read_variable(design, term)
    x = variable.values[to_rows(inlier_mask)]
    distinct_values = np.unique(x)
    grid, bin_codes = discretize(x, BIN_COUNT, distinct_values)
    bin_weights = np.bincount(bin_codes, regression.weights)
    if len(grid) < len(distinct_values):
        grid = np.bincount(bin_codes, regression.weights * x) / bin_weights
    return Predictor(term, variable, x, distinct_values, bin_codes, bin_weights, grid)


def average_by_bin(predictor: Predictor, values: Array, weights: Array) -> Array:
    """Return the (m,) weighted mean of the (n,) `values` in each bin."""
    return np.bincount(predictor.bin_codes, weights * values) / predictor.bin_weights


def is_skewed(predictor: Predictor) -> bool:
    """Whether the term is a plain variable with a long right tail that a logarithm would remove."""
    grid = predictor.grid
    if predictor.term.name != predictor.term.variable or grid[0] < 0:
        return False
    logs = np.log(grid) if grid[0] > 0 else np.log1p(grid)
    before, after = (compute_skewness(each, predictor.bin_weights) for each in (grid, logs))
    return before - abs(after) > MIN_SKEWNESS


def compute_skewness(values: Array, weights: Array) -> float:
    fractions = weights / weights.sum()
    deviations = values - fractions @ values
    return float(fractions @ deviations**3 / (fractions @ deviations**2) ** 1.5)
