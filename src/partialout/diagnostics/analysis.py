"""The pipeline behind `diagnose`, from a fitted model to a verdict on each term."""

from dataclasses import dataclass

import numpy as np

from ..formula.terms import Term
from ..linalg.arrays import Array
from ..linalg.dependence import Dependence
from ..linalg.threads import limit_blas_threads
from ..models.fit import Fit
from .additive import AdditiveModel, add_expansions, compute_linear_predictor, fit_additive_model
from .curves import compute_partial_residuals
from .expansions import build_splines
from .interaction_search import propose_interactions
from .recommendation import Recommendation, recommend_model
from .screening import screen_rows
from .selection import select_expansions
from .step_search import propose_steps
from .verdicts import CurvatureTest, run_curvature_tests
from .working_covariance import WorkingCovariance, apply_working_covariance


@dataclass(frozen=True, eq=False)
class Analysis:
    """The fit behind every verdict and plot, and the tests, largest departure first."""

    additive: AdditiveModel
    covariance: WorkingCovariance
    tests: dict[Term, CurvatureTest]
    residual_sd: float


@limit_blas_threads()
def analyze_model(model: Fit) -> Analysis:
    """Run the steps that docs/diagnosis.md describes."""
    sample = screen_rows(model)
    splines = [] if model.is_exact else build_splines(sample)
    additive = fit_additive_model(sample, splines)
    covariance = WorkingCovariance(sample.design.dependence)
    if splines:
        if proposals := [*propose_steps(additive), *propose_interactions(additive)]:
            additive = add_expansions(additive, proposals)
        additive, covariance = apply_working_covariance(additive)
        additive = select_expansions(additive, covariance)
    residual_sd = estimate_residual_sd(additive)
    return Analysis(
        additive, covariance, run_curvature_tests(additive, covariance, residual_sd), residual_sd
    )


def estimate_residual_sd(model: AdditiveModel) -> float:
    """Return the weighted SD of the residuals, allowing for the effective degrees of freedom."""
    mean_square = np.average(model.residuals**2, weights=model.regression.weights)
    return float(np.sqrt(mean_square * len(model.residuals) / max(model.fit.df_residual, 1)))


@limit_blas_threads()
def recommend_from_analysis(model: Fit, analysis: Analysis) -> Recommendation:
    """Pass the curved terms' partial residuals, and what was learned of the rows, to the search."""
    additive, sample = analysis.additive, analysis.additive.sample
    curved = [term for term, test in analysis.tests.items() if test.is_material]
    shared = [term for term, test in analysis.tests.items() if test.shares_curve]
    linear_predictor = None
    if sample.likelihood:
        linear_predictor = model._fitted_values
        linear_predictor[sample.row_mask] = compute_linear_predictor(additive)
    return recommend_model(
        model,
        {term.name: compute_partial_residuals(additive, term) for term in curved + shared[:1]},
        inlier_mask=sample.row_mask,
        linear_predictor=linear_predictor,
        dependence=expand_dependence(analysis.covariance.dependence, sample.row_mask),
    )


def expand_dependence(dependence: Dependence, row_mask: Array) -> Dependence:
    """Return the sample's `dependence` on all the fit's rows; an excluded row copies a neighbor."""
    return dependence.select_rows(np.maximum(np.cumsum(row_mask) - 1, 0))
