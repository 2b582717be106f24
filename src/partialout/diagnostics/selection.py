"""Step 5: under the working covariance, decide which of the proposed terms stay."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
from scipy.linalg import block_diag

from ..linalg.arrays import Array
from ..linalg.penalized import NormalEquations, compute_min_deviance
from ..linalg.spline_basis import estimate_lack_of_fit_variance
from . import settings
from .additive import AdditiveModel
from .curvature import CurvatureTester
from .expansions import Interaction, Spline, Step
from .partialling import partial_out
from .step_search import compute_step_level
from .working_covariance import WorkingCovariance


def select_expansions(model: AdditiveModel, covariance: WorkingCovariance) -> AdditiveModel:
    """Drop weak steps and interactions, and give each spline the penalty that suits it."""
    tester = CurvatureTester(model, covariance, model.working)
    weak_steps = [step for step in model.steps.values() if not is_step_needed(tester, step)]
    model = select_interactions(model.remove_expansions(weak_steps), covariance)
    expansions = tuple(
        choose_roughness(model, e) if isinstance(e, Spline) else e for e in model.expansions
    )
    if expansions == model.expansions:
        return model
    return replace(model, expansions=expansions, start=None)


def is_step_needed(tester: CurvatureTester, step: Step) -> bool:
    """Whether a step is significant beside its term's spline, with or without the other terms'."""
    others = [expansion for expansion in tester.model.expansions if expansion.term != step.term]
    alone = tester.model.remove_expansions(others)
    testers = CurvatureTester(alone, tester.covariance, alone.working), tester  # cheaper first
    level = compute_step_level(tester.model)
    return any(is_significant_beside_splines(each, step, level) for each in testers)


def select_interactions(model: AdditiveModel, covariance: WorkingCovariance) -> AdditiveModel:
    """Keep those that explain their terms' curvature, and then add others by forward selection."""

    @cache
    def keep_only(*kept: Interaction) -> AdditiveModel:
        return model.remove_expansions([i for i in model.interactions if i not in kept])

    alone = {interaction: keep_only(interaction) for interaction in model.interactions}
    kept = [i for i in alone if replaces_curves(alone[i], i)]
    remaining = [i for i in alone if i not in kept]
    for interaction in sorted(remaining, key=lambda i: alone[i].fit.deviance):
        larger = keep_only(*kept, interaction)
        tester = CurvatureTester(larger, covariance, larger.working)
        if is_significant_beside_splines(tester, interaction, settings.SIGNIFICANCE_LEVEL):
            kept.append(interaction)
    return keep_only(*kept)


def is_significant_beside_splines(
    tester: CurvatureTester, proposal: Step | Interaction, level: float
) -> bool:
    """Whether a proposal passes the robust test, with Bonferroni's correction."""
    columns = tester.model.column_indices[proposal]
    increment = partial_out(tester.controls, columns, excluded=columns)
    return all(  # the first test needs no pass over the rows
        tester.test_proposal(proposal, increment, is_robust) < level for is_robust in (False, True)
    )


def replaces_curves(model: AdditiveModel, interaction: Interaction) -> bool:
    """Whether the interaction alone is the best subset, by BIC, of it and its terms' curves.

    Each curve is one column, like a product: the term's square or its log, whichever fits better.
    """
    names = (interaction.term.name, interaction.partner)
    splines = [spline for term, spline in model.splines.items() if term.name in names]
    competing = np.concatenate([model.column_indices[e] for e in (interaction, *splines)])
    controls = np.concatenate([model.model_columns, *model.control_columns.values()])
    equations = model.working.equations.partial_out(np.setdiff1d(controls, competing), competing)
    width = len(model.column_indices[interaction])

    variance = model.fit.variance * model.get_design_effect(interaction.term)
    penalty = np.log(equations.df)
    # The interaction wins a near tie, and each further slope costs what it gains by chance.
    interaction_cost = penalty - 1 + (width - interaction.is_factor - 1)

    def compute_bic(columns: tuple[Array, ...]) -> float:
        T = block_diag(*columns)
        moments = equations.moments @ T
        explained = moments @ np.linalg.pinv(T.T @ equations.gram @ T, 1e-8) @ moments
        curve_cost = penalty * sum(each.shape[1] for each in columns[1:])
        return interaction_cost * bool(columns[0].size) + curve_cost - explained / variance

    # Each term's options are matrices of coefficients. The first has no column, and omits the term.
    options = [[np.empty((width, 0)), np.eye(width)]]
    options += [[np.empty((len(s.roughness), 0)), *project_curves(model, s)] for s in splines]
    best = min(product(*options), key=compute_bic)
    return [bool(each.size) for each in best] == [True, *[False] * len(splines)]


def project_curves(model: AdditiveModel, spline: Spline) -> Iterator[Array]:
    """Yield the (k, 1) unit coefficients that make the spline closest to x², and to any log x."""
    values = spline.basis.values
    totals = np.bincount(spline.basis.codes, model.sample.weights)
    square = ((values - values.mean()) / values.std()) ** 2
    # Over a narrower range, a log is almost collinear with a square.
    has_distinct_log = 0 < values[0] < values[-1] / 2
    for curve in [square, np.log(values)] if has_distinct_log else [square]:
        coefficients = (totals * curve) @ spline.block.table
        yield coefficients[:, None] / np.linalg.norm(coefficients)


def choose_roughness(model: AdditiveModel, spline: Spline) -> Spline:
    """Give a nearly straight spline a flatter penalty if REML clearly prefers that.

    The usual penalty smooths away weak waves that the roughest test can still detect.
    """
    if (edf := model.get_edf(spline)) > settings.STIFF_COLUMN_COUNT:
        return spline
    equations, fit, own = model.working.equations, model.fit, model.column_indices[spline]
    gram = equations.gram[np.ix_(own, own)]
    # These are the moments of the partial residuals, by the penalized normal equations.
    moments = gram @ fit.coefficients[own] + fit.ridge[own] * fit.coefficients[own]
    one_term = NormalEquations(gram, moments, equations.sum_of_squares, equations.df)
    # What replicates of one value share is noise, which a rough curve would trace as saw teeth.
    residuals, weights = model.working_residuals, model.working.weights
    lack_of_fit = estimate_lack_of_fit_variance(spline.basis, residuals, weights, 2 + edf)
    variance = max(fit.variance * model.get_design_effect(spline.term), lack_of_fit)
    rough = replace(spline, is_rough=True)
    smooth_deviance, rough_deviance = (
        compute_min_deviance(one_term, each.roughness, variance) for each in (spline, rough)
    )
    return rough if rough_deviance + settings.JOINT_DEVIANCE_MARGIN < smooth_deviance else spline
