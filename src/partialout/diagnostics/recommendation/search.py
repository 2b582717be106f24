"""The search on one scale of the response: forms, then interactions, each confirmed by a fit."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...formula.terms import Term
from ...linalg.arrays import Array, stack_columns
from ...linalg.least_squares import Solution
from .costs import (
    compute_curved_costs,
    compute_discounted_costs,
    compute_untested_costs,
    share_design_effects,
)
from .forms import Form
from .gram import Candidates, assemble_gram
from .interactions import Product, select_products
from .operands import list_operands
from .regression import LinearizedModel
from .selection import PRESENT, Problem, Selection, build_problem, select_forms


@dataclass(frozen=True, eq=False)
class Search:
    """What is searched for one response.

    Attributes:
        y: The (n,) response.
        is_tested: Whether tests on this scale of the response found every candidate curved.
    """

    problem: Problem
    candidates: list[Candidates]
    remainder_gram: Array
    y: Array
    is_tested: bool

    @property
    def regression(self) -> LinearizedModel:
        return self.problem.regression


@dataclass(frozen=True, eq=False)
class Proposal:
    """A model that the search has chosen and fitted.

    Attributes:
        changes: Each changed term's form, with its (n, k) columns.
        design_effects: For each predictor, that of each option: 1 until the option is fitted,
            and infinite if it is ruled out.
    """

    selection: Selection
    changes: dict[Term, tuple[Form, Array]]
    products: list[Product]
    design_effects: list[Array]
    solution: Solution

    def compute_criterion(self, regression: LinearizedModel) -> float:
        """Return the deviance of the exact fit, plus the costs of its forms and interactions."""
        solution = self.solution
        deviance = regression.compute_deviance(
            solution.residual_sum_of_squares, solution.X.shape[1]
        )
        return float(deviance) + self.selection.cost + sum(each.cost for each in self.products)


def propose_model(search: Search) -> Proposal:
    """Choose the forms, add interactions, and then drop the curves that only imitated them."""
    proposal = confirm_forms(search, initialize_design_effects(search), [])
    operands = list_operands(search.regression.design, proposal.changes)
    products, solution = select_products(search.regression, operands, proposal.solution)
    if not products or not search.candidates:
        return replace(proposal, products=products, solution=solution)
    extra = stack_columns([search.y, *(product.columns for product in products)])
    gram = assemble_gram(search.candidates, search.remainder_gram, extra, search.regression)
    response_index, product_count = len(gram) - extra.shape[1], extra.shape[1] - 1
    problem = build_problem(
        search.regression, search.candidates, gram, response_index, product_count
    )
    design_effects = exclude_nonhierarchical_options(search, proposal, products)
    search = replace(search, problem=problem)
    return confirm_forms(search, design_effects, products, proposal.selection.choices)


def initialize_design_effects(search: Search) -> list[Array]:
    return [np.ones(len(options)) for options in search.problem.options]


def choose_forms(
    search: Search, design_effects: list[Array], start: tuple[int, ...] | None = None
) -> Selection:
    """Choose the forms from the Gram matrix alone."""

    def price_options(index: int, compute_costs: Callable[..., Array]) -> Array:
        is_excluded = np.isinf(design_effects[index])
        effects = np.where(is_excluded, 1, design_effects[index])
        effects = share_design_effects(search.candidates[index], effects)
        costs = compute_costs(search.candidates[index], effects, search.regression)
        return np.where(is_excluded, np.inf, costs)

    compute_costs = compute_curved_costs if search.is_tested else compute_untested_costs
    costs = [price_options(index, compute_costs) for index in range(len(search.candidates))]
    selection = select_forms(search.problem, costs, start)
    if not search.is_tested or PRESENT not in selection.choices:
        return selection
    # BIC can be stricter than the test that found a term curved, and would leave it no advice.
    for index, choice in enumerate(selection.choices):
        if choice == PRESENT:
            costs[index] = price_options(index, compute_discounted_costs)
    return select_forms(search.problem, costs, selection.choices)


def confirm_forms(
    search: Search,
    design_effects: list[Array],
    products: list[Product],
    start: tuple[int, ...] | None = None,
) -> Proposal:
    """Choose forms and fit them exactly, until the chosen ones' design effects are all known."""
    design_effects = [each.copy() for each in design_effects]
    fitted_choices = None
    measured: set[tuple[int, int]] = set()
    while True:  # each pass measures a further option, or returns
        selection = choose_forms(search, design_effects, start)
        start = selection.choices
        if start != fitted_choices:
            changes, solution = fit_choices(search, start, products)
            fitted_choices = start
        changed = [(index, choice) for index, choice in enumerate(start) if choice != PRESENT]
        if measured.issuperset(changed):
            return Proposal(selection, changes, products, design_effects, solution)
        estimates = measure_design_effects(search.regression, changes, solution)
        for (index, choice), estimate in zip(changed, estimates, strict=True):
            design_effects[index][choice] = max(design_effects[index][choice], estimate)
        measured.update(changed)


def fit_choices(
    search: Search, choices: tuple[int, ...], products: list[Product]
) -> tuple[dict[Term, tuple[Form, Array]], Solution]:
    """Evaluate the chosen forms on the unrounded rows, and fit the model with them last."""
    regression, changes = search.regression, {}
    for candidates, choice in zip(search.candidates, choices, strict=True):
        if choice != PRESENT:
            form, predictor = candidates.forms[choice - 1], candidates.predictor
            changes[predictor.term] = form, form.evaluate(predictor.x)
    if not changes and not products and search.y is regression.y:
        return changes, regression.solution
    replaced = [index for term in changes for index in term.columns]
    kept = np.delete(regression.design.X, replaced, axis=1)
    added = [columns for _, columns in changes.values()]
    if regression.spans_constant:
        added = [columns - columns.mean(axis=0) for columns in added]
    X = stack_columns([kept, *(product.columns for product in products), *added])
    return changes, regression.solve(X, search.y)


def measure_design_effects(
    regression: LinearizedModel, changes: dict[Term, tuple[Form, Array]], solution: Solution
) -> list[float]:
    """Return the design effect of each change's curvature.

    It is infinite for a form that is collinear with other terms or separates a GLM's outcomes.
    """
    widths = [columns.shape[1] for _, columns in changes.values()]
    stops = solution.X.shape[1] - sum(widths) + np.cumsum(widths)
    blocks = [range(stop - width, stop) for stop, width in zip(stops, widths, strict=True)]
    is_estimable = [set(block) <= set(solution.estimable_columns) for block in blocks]
    if not all(is_estimable):
        return [1.0 if each else np.inf for each in is_estimable]
    if (direction := regression.find_divergence(solution)) is not None:
        shifts = [np.std(solution.X[:, block] @ direction[block]) for block in blocks]
        return [np.inf if shift == max(shifts) else 1.0 for shift in shifts]
    return regression.estimate_design_effects(solution, [block[1:] or block for block in blocks])


def exclude_nonhierarchical_options(
    search: Search, proposal: Proposal, products: list[Product]
) -> list[Array]:
    """Return the design effects, made infinite for options that lack an operand of `products`."""
    operands = [operand for product in products for operand in product.operands]
    formula, design_effects = search.regression.design.formula, []
    for index, candidates in enumerate(search.candidates):
        term = candidates.predictor.term
        required = {operand.code for operand in operands if operand.variable == term.variable}
        present_codes = [formula.format_term(product) for product in term.written]
        option_codes = [present_codes, *(form.codes for form in candidates.forms)]
        is_allowed = np.array([required <= set(codes) for codes in option_codes])
        is_allowed[proposal.selection.choices[index]] = True
        design_effects.append(np.where(is_allowed, proposal.design_effects[index], np.inf))
    return design_effects
