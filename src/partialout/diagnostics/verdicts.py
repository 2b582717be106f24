"""Step 7: from p-values to verdicts, with the reason for each one that is inconclusive."""

from dataclasses import dataclass, replace

import numpy as np

from ..formatting import format_names
from ..formula.terms import Term
from ..linalg.arrays import Array
from . import settings
from .additive import AdditiveModel
from .curvature import CurvatureTester
from .curves import build_curve
from .working_covariance import WorkingCovariance

ALPHA = settings.SIGNIFICANCE_LEVEL


@dataclass(frozen=True)
class CurvatureTest:
    """The result for one term.

    Attributes:
        p_value: NaN if the term cannot be tested.
        adjusted_p_value: By Holm's method, over the terms tested.
        effect_size: The SD of the term's curve about its best fit as written.
        is_slight: Whether that is too small to matter.
        skip_reason: Why the term cannot be tested, if it cannot.
        caveat: What alone stands between the data and a rejection, if anything does.
        shares_curve: Whether the term is curved once its collinear partners are held straight.
    """

    p_value: float = np.nan
    adjusted_p_value: float = np.nan
    effect_size: float = np.nan
    is_slight: bool = False
    skip_reason: str = ""
    caveat: str = ""
    shares_curve: bool = False

    @property
    def is_curved(self) -> bool:
        return bool(self.adjusted_p_value < ALPHA)

    @property
    def is_material(self) -> bool:
        return self.is_curved and not self.is_slight


def run_curvature_tests(
    model: AdditiveModel, covariance: WorkingCovariance, residual_sd: float
) -> dict[Term, CurvatureTest]:
    """Test every term that is not a factor, and sort them by effect size."""
    tester = CurvatureTester(model, covariance, model.working)
    tests = compute_tests(tester, residual_sd)
    classical = CurvatureTester(model, covariance, model.regression)
    if model.working is model.regression:
        classical = tester
    for term, test in tests.items():
        if test.p_value >= ALPHA:
            tests[term] = replace(test, caveat=find_caveat(tester, classical, term))
    for term in find_shared_curves(tester, tests):
        tests[term] = replace(tests[term], shares_curve=True)
    order = sorted(tests, key=lambda term: -np.nan_to_num(tests[term].effect_size, nan=-1))
    return {term: tests[term] for term in order}


def compute_tests(tester: CurvatureTester, residual_sd: float) -> dict[Term, CurvatureTest]:
    """Return each term's p-values and effect size, or the reason why it has none."""
    model = tester.model
    terms = list(model.sample.predictors)
    p_values = np.array(
        [tester.compute_p_value(t, is_robust=True) if t in model.splines else np.nan for t in terms]
    )
    if model.sample.dispersion:
        residual_sd = min(residual_sd, settings.MAX_GLM_RESIDUAL_SD)
    tests = {}
    for term, p_value, adjusted in zip(terms, p_values, adjust_by_holm(p_values), strict=True):
        if np.isnan(p_value):
            tests[term] = CurvatureTest(skip_reason=explain_skip(tester, term))
        else:
            effect_size = build_curve(model, term).effect_size
            is_slight = effect_size < settings.MIN_EFFECT_SIZE * residual_sd
            tests[term] = CurvatureTest(p_value, adjusted, effect_size, is_slight)
    return tests


def adjust_by_holm(p_values: Array) -> Array:
    """Return Holm's (1979) adjusted p-values. NaN does not count as a test."""
    order = np.argsort(p_values)
    remaining_counts = np.isfinite(p_values).sum() - np.arange(len(p_values))
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * remaining_counts)
    return np.minimum(adjusted, 1)


def explain_skip(tester: CurvatureTester, term: Term) -> str:
    model = tester.model
    value_count = len(np.unique(model.sample.predictors[term]))
    if value_count <= max(len(term.columns), 1) + 1:
        return f"it has too few distinct values ({value_count}) to curve any further"
    if model.sample.model.is_exact:
        return "the model fits exactly"
    if term in model.splines and not len(tester.partial_out(model.splines[term], ()).effects):
        return "the other terms could make any curve that it could"
    is_clustered = term in model.splines and tester.unit_count < len(model.residuals)
    return f"there are too few {'clusters' if is_clustered else 'rows'}"


def find_caveat(tester: CurvatureTester, classical: CurvatureTester, term: Term) -> str:
    """Name the allowance without which the term would be significant, if there is one.

    `classical` has neither the variance function's weights nor prewhitening.
    """
    model, covariance = tester.model, tester.covariance
    if min(t.compute_p_value(term, is_robust=False) for t in {tester, classical}) < ALPHA:
        if covariance.autoregression:
            return "serial correlation could explain the pattern"
        if covariance.dependence:
            return "the evidence rests on a few clusters"
        labels = model.sample.design.index[classical.find_influential_rows(term)]
        return f"the evidence rests on a few rows, such as {format_names(labels)}"

    for interaction in model.interactions:
        partners = {interaction.term.name, interaction.partner} - {term.name}
        if (
            len(partners) == 1
            and tester.compute_p_value(term, is_robust=False, omitted=[interaction]) < ALPHA
        ):
            return f"slopes that differ by {partners.pop()} could explain the pattern"
    return ""


def find_shared_curves(tester: CurvatureTester, tests: dict[Term, CurvatureTest]) -> list[Term]:
    """Return the terms that are curved once all seemingly straight terms are held straight.

    Collinear terms, such as age and experience, can each pass because the other has their curve.
    """
    splines = tester.model.splines
    straight = [term for term in splines if not tests[term].is_curved]
    omitted = [splines[term] for term in straight]
    level = settings.STRICT_LEVEL / max(len(straight), 1)
    return [
        term
        for term in straight
        if all(
            tester.compute_p_value(term, is_robust=is_robust, omitted=omitted) < level
            for is_robust in (False, True)
        )
    ]
