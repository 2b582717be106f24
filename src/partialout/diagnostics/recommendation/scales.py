"""Comparing y, log y and √y by their likelihoods (Box and Cox 1964)."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from ...formula.design import Design
from ...linalg.arrays import Array
from ...linalg.gram import compute_weighted_gram
from ...linalg.least_squares import Solution
from ...linalg.threads import map_in_threads
from ...models.fit import Fit
from .constants import MAX_DISCRETE_VALUE_COUNT
from .regression import LinearizedModel
from .search import Proposal
from .selection import residualize_gram
from .spelling import read_values, spell_as_float


@dataclass(frozen=True, eq=False)
class Scale:
    """A power of the response.

    Attributes:
        y: The (n,) centered values, divided by the geometric mean of their derivative. Sums of
            squares on all scales are then comparable, with no further Jacobian.
        cost_df: The cost of the change, in coefficients.
    """

    code: str
    power: float
    y: Array
    cost_df: float


def list_scales(model: Fit, regression: LinearizedModel) -> list[Scale]:
    """Return the transformations to try: none unless y is a positive column of a linear model."""
    design, y = model._design, regression.y
    if model._is_glm or not regression.spans_constant:
        return []
    if not has_plain_response(design) or design.y.min() <= 0:
        return []
    if len(np.unique(y)) <= min(MAX_DISCRETE_VALUE_COUNT, len(y) / 2):  # such as a rating
        return []
    log_y = np.log(y)
    geometric_mean = np.exp(log_y.mean())
    root_y = 2 * np.sqrt(geometric_mean * y)
    prefix, code = design.formula.numpy, spell_response(design)
    return [
        Scale(f"{prefix}log({code})", 0, geometric_mean * (log_y - log_y.mean()), 1),
        # A square root is harder to interpret than a logarithm, so it needs more evidence.
        Scale(f"{prefix}sqrt({code})", 0.5, root_y - root_y.mean(), 2),
    ]


def screen_scales(
    scales: list[Scale], regression: LinearizedModel, proposal: Proposal
) -> list[Scale]:
    """Keep the scales that would beat `proposal` if a square and a log of each predictor were free.

    This takes one dense Gram matrix, and spares most models a search of every predictor's forms.
    """
    if not scales:
        return []
    design, solution = regression.design, proposal.solution
    variables = [read_values(design, term) for term in design.terms if term.kind != "factor"]
    extra = np.empty((len(regression.y), 2 * len(variables)), order="F")
    pairs = zip(variables, np.hsplit(extra, len(variables)), strict=True)
    map_in_threads(lambda pair: fill_screening_columns(*pair), pairs, len(extra))
    parts = [extra, *(scale.y for scale in scales)]
    if solution.fixed_effects:
        parts = [solution.fixed_effects.residualize(part) for part in parts]
    gram = compute_weighted_gram([solution.X, *parts], solution.weights)
    count = len(gram) - len(scales)
    sums_of_squares = np.diag(
        residualize_gram(gram, list(range(count)), list(range(count, len(gram))))
    )
    deviances = regression.compute_deviance(sums_of_squares, regression.design.X.shape[1])
    costs = regression.compute_penalty() * np.array([scale.cost_df for scale in scales])
    return list(compress(scales, deviances + costs < proposal.compute_criterion(regression)))


def fill_screening_columns(x: Array, columns: Array) -> None:
    """Fill the (n, 2) `columns` with x's square, and its log or, if that is undefined, a root."""
    low = x.min()
    columns[:, 0] = (x - x.mean()) ** 2
    columns[:, 1] = np.log(x) if low > 0 else np.sqrt(x - low)
    columns[:, 1] -= columns[:, 1].mean()


def has_plain_response(design: Design) -> bool:
    response = design.formula.response
    return response.variables == [response.code] or response.code.startswith("Q(")


def spell_response(design: Design) -> str:
    formula = design.formula
    code, name = formula.format_term((formula.response,)), formula.response.predictor
    if formula.tool == "partialout" or name not in design.table:
        return code
    return spell_as_float(code, design.table[name])


def estimate_scale_design_effect(
    regression: LinearizedModel, scale: Scale, original: Solution, transformed: Solution
) -> float:
    """Return how far dependence inflates the variance of the two fits' log-likelihood ratio."""
    if not regression.dependence or not original.variance or not transformed.variance:
        return 1.0
    before, after = (
        each.weight_rows(each.residuals) ** 2 / each.variance for each in (original, transformed)
    )
    differences = before - after + 2 * (scale.power - 1) * np.log(regression.y)
    differences -= differences.mean()
    meat = regression.dependence.compute_meat(differences[:, None])
    return max(float(meat[0, 0] / (differences @ differences)), 1.0)
