"""A score test that spares most products an exact fit."""

from dataclasses import dataclass

import numpy as np

from ...linalg.arrays import Array
from ...linalg.least_squares import Solution
from ..product_scores import Products
from .constants import MAX_NEW_PRODUCT_COUNT, MIN_SCORE_FRACTION
from .operands import Operand
from .regression import LinearizedModel


@dataclass(frozen=True, eq=False)
class Screen:
    """A score test of every product at once.

    Attributes:
        products: Those of the operands' k columns.
        starts: The first column of each operand.
    """

    products: Products
    starts: Array

    def rank_pairs(
        self,
        pairs: list[tuple[int, int]],
        regression: LinearizedModel,
        solution: Solution,
        search_cost: float,
        min_gain: float,
    ) -> list[tuple[int, int]]:
        """Return the few `pairs` that are worth an exact fit."""
        variance = regression.dispersion or solution.variance
        (scores,) = self.products.sum_with(regression.weights * solution.residuals)
        gains = scores**2 / np.maximum(
            self.products.sums_of_squares * variance, np.finfo(float).tiny
        )
        gains = np.add.reduceat(np.add.reduceat(gains, self.starts, 0), self.starts, 1)
        widths = np.maximum(np.diff([*self.starts, len(scores)]) - 1, 1)
        costs = np.outer(widths, widths) * max(regression.compute_penalty(), min_gain) + search_cost
        ratios = (gains / costs)[tuple(np.transpose(pairs))]
        best = np.argsort(-ratios)[:MAX_NEW_PRODUCT_COUNT]
        return [pairs[index] for index in best if ratios[index] > MIN_SCORE_FRACTION]


def build_screen(operands: list[Operand], weights: Array) -> Screen:
    columns = [column for operand in operands for column in operand.columns.T]
    starts = np.cumsum([0] + [operand.columns.shape[1] for operand in operands[:-1]])
    return Screen(Products(columns, weights), starts)
