"""Choosing all predictors' forms together, by the cycles of multivariable fractional polynomials.

Each predictor in turn takes its best form given the others' (Royston and Sauerbrei 2008), until
none changes. The criterion is the deviance plus a cost for each form. Everything here works on the
Gram matrix, and so is free of the number of rows.
"""

from dataclasses import dataclass

import numpy as np

from ...linalg.arrays import Array
from .gram import Candidates
from .regression import LinearizedModel

PRESENT = 0  # the index, among a predictor's options, of the term as it is written
RIDGE = 1e-11  # relative to the diagonal, so that collinear columns can be solved for


@dataclass(frozen=True, eq=False)
class Problem:
    """A choice of forms for one response.

    Attributes:
        gram: From `assemble_gram`.
        response_index: The response's column of `gram`.
        fixed_indices: The columns that are in every model.
        options: For each predictor, the columns of its present term and then of each form.
    """

    regression: LinearizedModel
    gram: Array
    response_index: int
    fixed_indices: list[int]
    options: list[list[list[int]]]


@dataclass(frozen=True, eq=False)
class Selection:
    """The chosen option of each predictor, and each option's deviance and cost given the rest."""

    choices: tuple[int, ...]
    deviances: list[Array]
    costs: list[Array]
    cost: float
    criterion: float


def build_problem(
    regression: LinearizedModel,
    candidates: list[Candidates],
    gram: Array,
    response_index: int,
    product_count: int = 0,
) -> Problem:
    """Index a matrix from `assemble_gram`, whose last `product_count` columns are interactions."""
    p = regression.design.X.shape[1]
    options, start = [], p
    for each in candidates:
        options.append([list(each.predictor.term.columns)])
        for width in each.widths:
            options[-1].append(list(range(start, start + width)))
            start += width
    searched = {index for each in options for index in each[PRESENT]}
    fixed_indices = [index for index in range(p) if index not in searched]
    fixed_indices += range(len(gram) - product_count, len(gram))
    return Problem(regression, gram, response_index, fixed_indices, options)


def select_forms(
    problem: Problem, costs: list[Array], start: tuple[int, ...] | None = None
) -> Selection:
    """Minimize the deviance plus `costs`, which holds an array of options for each predictor."""
    count = len(problem.options)
    choices = list(start or [PRESENT] * count)
    deviances = [np.empty(0)] * count
    index, unchanged_count = 0, 0
    while unchanged_count < count:  # every change lowers the criterion, so this ends
        deviances[index] = score_options(problem, choices, index)
        criteria = deviances[index] + costs[index]
        best = int(criteria.argmin())
        is_better = criteria[best] < criteria[choices[index]] - np.sqrt(RIDGE)
        if is_better:
            choices[index], unchanged_count = best, 0
        index, unchanged_count = (index + 1) % count, unchanged_count + 1
    total_cost = sum(cost[choice] for cost, choice in zip(costs, choices, strict=True))
    deviance = deviances[0][choices[0]] if count else 0.0
    return Selection(
        tuple(choices), deviances, costs, float(total_cost), float(deviance + total_cost)
    )


def score_options(problem: Problem, choices: list[int], index: int) -> Array:
    """Return the deviance with each option of predictor `index`, and the others' `choices`."""
    controls = list(problem.fixed_indices)
    for other, (options, choice) in enumerate(zip(problem.options, choices, strict=True)):
        if other != index:
            controls += options[choice]
    options = problem.options[index]
    own = [column for option in options for column in option] + [problem.response_index]

    # By the theorem, partial the controls out once, and then regress on each option alone.
    partialled = residualize_gram(problem.gram, controls, own)
    widths = np.array([len(option) for option in options])
    owners = np.repeat(np.arange(len(options)), widths)
    block_diagonal = np.where(owners == owners[:, None], partialled[:-1, :-1], 0)
    ridge = np.diag(compute_ridge(problem.gram)[own[:-1]])
    scores = partialled[:-1, -1]
    gains = np.bincount(
        owners, scores * np.linalg.solve(block_diagonal + ridge, scores), len(options)
    )
    floor = RIDGE * problem.gram[problem.response_index, problem.response_index]
    sums_of_squares = np.maximum(partialled[-1, -1] - gains, floor)
    return problem.regression.compute_deviance(sums_of_squares, len(controls) + widths)


def residualize_gram(gram: Array, controls: list[int], others: list[int]) -> Array:
    """Return the Gram matrix of the residuals of the `others` columns on the `controls`."""
    rows = gram[controls]
    system = rows[:, controls] + np.diag(compute_ridge(gram)[controls])
    norms = np.sqrt(np.diag(system))[:, None]
    cross_products = rows[:, others] / norms
    slopes = np.linalg.solve(system / norms / norms.T, cross_products)
    return gram[others][:, others] - cross_products.T @ slopes


def compute_ridge(gram: Array) -> Array:
    """Return the amount to add to the diagonal; 1 for a column of zeros."""
    diagonal = np.diag(gram)
    return np.where(diagonal > 0, RIDGE * diagonal, 1)
