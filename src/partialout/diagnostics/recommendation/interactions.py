"""Forward selection of products of two terms that are in the model."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from ...linalg.arrays import Array, scale_rows, stack_columns
from ...linalg.least_squares import Solution
from ...linalg.spline_basis import MAX_LEVERAGE
from ..settings import AIC_PENALTY
from .constants import MAX_NEW_PRODUCT_COUNT
from .operands import Operand
from .product_screen import build_screen
from .records import ProductSummary
from .regression import LinearizedModel


@dataclass(frozen=True, eq=False)
class Product:
    """An accepted interaction, with its (n, k) columns and its cost in the criterion."""

    operands: tuple[Operand, Operand]
    columns: Array
    cost: float
    summary: ProductSummary


def select_products(
    regression: LinearizedModel, operands: list[Operand], solution: Solution
) -> tuple[list[Product], Solution]:
    """Add products to `solution` one at a time, while the best lowers the criterion."""
    design = regression.design
    taken = [set(term.predictors) for term in design.written_terms if term.kind == "interaction"]
    pairs = [
        (i, j)
        for j, second in enumerate(operands)
        for i, first in enumerate(operands[:j])
        if not (first.is_factor and second.is_factor)
        and not any({first.variable, second.variable} <= variables for variables in taken)
    ]
    products: list[Product] = []
    if not pairs:
        return products, solution
    screen = build_screen(operands, regression.weights)
    search_cost = AIC_PENALTY * np.log(len(pairs))  # risk inflation (Foster and George 1994)
    while pairs and len(products) < MAX_NEW_PRODUCT_COUNT:
        # The k-th interaction of a model needs k times the minimum effect size, so rounds end.
        min_gain = regression.min_gain * (len(taken) + len(products) + 1) ** 2
        promising = screen.rank_pairs(pairs, regression, solution, search_cost, min_gain)
        trials = {
            pair: trial
            for pair in promising
            for trial in fit_product(
                regression, solution, operands[pair[0]], operands[pair[1]], search_cost, min_gain
            )
        }
        if not trials:
            break
        best = max(trials, key=lambda pair: trials[pair][0])
        _, product, solution = trials[best]
        products.append(product)
        pairs.remove(best)
    return products, solution


def fit_product(
    regression: LinearizedModel,
    solution: Solution,
    first: Operand,
    second: Operand,
    search_cost: float,
    min_gain: float,
) -> Iterator[tuple[float, Product, Solution]]:
    """Yield the fall in the criterion, the product and the larger fit, if the product is valid."""
    if first.is_factor:
        first, second = second, first
    if second.is_factor:
        first = first.spline or first
    columns = multiply_operands(first, second, regression.spans_constant)
    larger, width = solution.add_columns(columns), columns.shape[1]
    if larger.df_residual != solution.df_residual - width:
        return
    before, after = (
        regression.compute_deviance(each.residual_sum_of_squares, each.X.shape[1])
        for each in (solution, larger)
    )
    if after + width * max(regression.compute_penalty(), min_gain) + search_cost >= before:
        return
    if np.any(larger.leverage - solution.leverage > MAX_LEVERAGE):
        return
    block = range(solution.X.shape[1], larger.X.shape[1])
    (design_effect,) = regression.estimate_design_effects(larger, [block])
    penalty = max(regression.compute_penalty(design_effect), min_gain)
    cost = width * penalty + design_effect * search_cost
    if before - after > cost and regression.find_divergence(larger) is None:
        explained = solution.residual_sum_of_squares - larger.residual_sum_of_squares
        p_value = compute_p_value(regression, larger, explained / design_effect, width)
        size = float(np.sqrt(explained / regression.weights.sum()))
        summary = ProductSummary(f"{first.code}:{second.code}", p_value, size)
        yield float(before - after - cost), Product((first, second), columns, cost, summary), larger


def multiply_operands(first: Operand, second: Operand, spans_constant: bool) -> Array:
    """Return the product's columns. With both terms and a constant, centering keeps the span."""
    left, right = first.columns, second.columns[:, 1:] if second.is_factor else second.columns
    if spans_constant:
        left, right = left - left.mean(axis=0), right - right.mean(axis=0)
    return stack_columns([scale_rows(left, column) for column in right.T])


def compute_p_value(
    regression: LinearizedModel, solution: Solution, explained: float, df: int
) -> float:
    """Return the p-value of the F test of a sum of squares on `df` degrees of freedom."""
    variance = max(regression.dispersion or solution.variance, np.finfo(float).eps * explained)
    df_residual = min(solution.df_residual, regression.block_count - 1)
    return float(special.fdtrc(df, df_residual, explained / df / variance))
