"""From a fitted model and its curved terms to the next formula."""

from collections.abc import Mapping

import numpy as np

from ...formula.terms import Term
from ...linalg.arrays import Array, stack_columns
from ...linalg.dependence import Dependence
from ...linalg.threads import map_in_threads
from ...models.fit import Fit
from ..settings import AIC_PENALTY
from .constants import MAX_AIC_DIFFERENCE, SEARCH_DF
from .forms import Form, list_forms
from .gram import Candidates, assemble_gram, compute_remainder_gram, tabulate_forms
from .predictors import build_predictor
from .records import FormChoice, Recommendation
from .regression import LinearizedModel, linearize_model
from .scales import Scale, estimate_scale_design_effect, list_scales, screen_scales
from .search import Proposal, Search, choose_forms, initialize_design_effects, propose_model
from .selection import PRESENT, build_problem
from .spelling import write_formula

# These can follow almost any curve, so they are listed only when they are chosen.
GENERIC_FORM_NAMES = ("spline", "factor", "kink", "step", "spike")


def recommend_model(
    model: Fit,
    curved_terms: Mapping[str, Array],
    *,
    inlier_mask: Array | None = None,
    linear_predictor: Array | None = None,
    dependence: Dependence | None = None,
) -> Recommendation:
    """Choose the response's scale, the predictors' forms and any interactions together, by BIC.

    Args:
        model: The fit, on n rows.
        curved_terms: By name, the terms whose tests found curvature, each with its additive
            partial residuals on the inlier rows. Only they change unless the response does.
        inlier_mask: (n,), False for rows that must not influence the choice.
        linear_predictor: (n,), at which to take a GLM's working weights; by default its own.
        dependence: The correlation of the n rows' errors; by default what the model states.
    """
    if model.is_exact:
        return Recommendation()
    inlier_mask = np.ones(model.n, dtype=bool) if inlier_mask is None else inlier_mask
    dependence = model._design.dependence if dependence is None else dependence
    regression = linearize_model(model, inlier_mask, linear_predictor, dependence)
    terms = [term for term in model._design.terms if term.kind != "factor"]
    curved = [term for term in terms if term.name in curved_terms]
    candidates = list_candidates(model, curved, curved_terms, inlier_mask, regression)
    (search,) = build_searches(regression, candidates, [], is_tested=True)
    proposal = propose_model(search)
    forms = {
        each.predictor.term.name: rank_forms(proposal, index, each)
        for index, each in enumerate(candidates)
    }
    if terms and (scales := screen_scales(list_scales(model, regression), regression, proposal)):
        others = [term for term in terms if term not in curved]
        candidates = candidates + list_candidates(model, others, {}, inlier_mask, regression)
        if found := find_better_scale(regression, candidates, scales):
            scale, transformed_proposal = found
            return summarize_proposal(model, transformed_proposal, scale.code, forms)
    return summarize_proposal(model, proposal, None, forms)


def list_candidates(
    model: Fit,
    terms: list[Term],
    curved_terms: Mapping[str, Array],
    inlier_mask: Array,
    regression: LinearizedModel,
) -> list[Candidates]:
    """Return the forms of each of `terms` that has any. Two values leave no room for a curve."""

    def tabulate_term(term: Term) -> Candidates | None:
        predictor = build_predictor(term, model._design, inlier_mask, regression)
        if len(predictor.grid) <= 2:
            return None
        forms = list_forms(predictor, regression, curved_terms.get(term.name))
        return tabulate_forms(predictor, forms, regression) if forms else None

    return list(filter(None, map_in_threads(tabulate_term, terms, len(regression.y))))


def build_searches(
    regression: LinearizedModel,
    candidates: list[Candidates],
    scales: list[Scale],
    *,
    is_tested: bool,
) -> list[Search]:
    """Return a search for the response as it is and for each of `scales`, from one Gram matrix."""
    responses = [regression.y, *(scale.y for scale in scales)]
    extra = stack_columns(responses)
    if regression.spans_constant:
        extra[:, 0] -= extra[:, 0].mean()
    remainder_gram = compute_remainder_gram(candidates, regression)
    gram = assemble_gram(candidates, remainder_gram, extra, regression)
    searches = []
    for index, y in enumerate(responses, start=len(gram) - len(responses)):
        problem = build_problem(regression, candidates, gram, index)
        searches.append(Search(problem, candidates, remainder_gram, y, is_tested))
    return searches


def find_better_scale(
    regression: LinearizedModel, candidates: list[Candidates], scales: list[Scale]
) -> tuple[Scale, Proposal] | None:
    """Return the best transformation and its model, if it beats the response's present scale.

    Each scale gets its own best forms, so that none earns credit for correcting a predictor.
    """
    searches = build_searches(regression, candidates, scales, is_tested=False)
    original_criterion, *criteria = (
        choose_forms(search, initialize_design_effects(search)).criterion for search in searches
    )
    costs = regression.compute_penalty() * np.array([scale.cost_df for scale in scales])
    best = int(np.argmin(criteria + costs))
    if criteria[best] + costs[best] >= original_criterion:
        return None
    # An interaction or dependent rows may be the real cause, so compare the complete models.
    scale = scales[best]
    before, after = propose_model(searches[0]), propose_model(searches[best + 1])
    design_effect = estimate_scale_design_effect(regression, scale, before.solution, after.solution)
    cost = regression.compute_penalty(design_effect) * scale.cost_df
    gain = before.compute_criterion(regression) - after.compute_criterion(regression)
    return (scale, after) if gain > cost else None


def rank_forms(proposal: Proposal, index: int, candidates: Candidates) -> tuple[FormChoice, ...]:
    """List the form chosen for predictor `index`, and then familiar ones that fit about as well.

    Those must beat the present term by AIC, and come near the chosen form by AIC or by BIC.
    """
    selection, forms = proposal.selection, candidates.forms
    choice, deviances = selection.choices[index], selection.deviances[index]
    design_effect = proposal.design_effects[index][choice]
    parameter_counts = np.add(candidates.widths, [form.extra_df >= SEARCH_DF for form in forms])
    present_count = len(candidates.predictor.term.columns)
    aic = deviances / design_effect + AIC_PENALTY * np.r_[present_count, parameter_counts]
    bic = (deviances + selection.costs[index]) / design_effect
    is_near = np.minimum(aic - aic[choice], bic - bic[choice]) < MAX_AIC_DIFFERENCE
    is_familiar = [False, *(form.name not in GENERIC_FORM_NAMES for form in forms)]
    is_listed = is_near & is_familiar & np.isfinite(bic) & (aic < aic[PRESENT] - AIC_PENALTY)
    options = dict.fromkeys([choice, *(option for option in np.argsort(bic) if is_listed[option])])
    return tuple(describe_form(forms[option - 1]) for option in options if option != PRESENT)


def describe_form(form: Form) -> FormChoice:
    return FormChoice(form.name, " + ".join(form.codes))


def summarize_proposal(
    model: Fit, proposal: Proposal, response: str | None, forms: dict[str, tuple[FormChoice, ...]]
) -> Recommendation:
    if not (response or proposal.changes or proposal.products):
        return Recommendation(forms=forms)
    replacements = {term: form.codes for term, (form, _) in proposal.changes.items()}
    interactions = tuple(product.summary for product in proposal.products)
    codes = [interaction.code for interaction in interactions]
    formula = write_formula(model._design, response, replacements, codes)
    changes = {term.name: describe_form(form) for term, (form, _) in proposal.changes.items()}
    return Recommendation(formula, response, changes, forms, interactions)
