"""Step 2: the model as written plus penalized splines, as in Wood (2017), chapter 6."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..errors import ConvergenceWarning
from ..formula.terms import Term
from ..linalg.arrays import Array
from ..linalg.penalized import (
    MIN_RETAINED_FRACTION,
    PenalizedFit,
    Penalty,
    fit_penalized,
    solve_penalized,
)
from ..models.likelihood import Likelihood
from . import settings
from .columns import ColumnBlock, ColumnSet
from .expansions import BasisExpansion, Interaction, Spline, Step
from .regression import Regression, build_regression, extend_regression
from .screening import Sample


@dataclass(frozen=True, eq=False)
class AdditiveModel:
    """A regression of the model's residuals on its own columns and on `expansions`.

    The model's columns come first. They are orthonormal and unpenalized.

    Attributes:
        sample: The rows, and the model as written.
        expansions: The penalized terms.
        regression: With the model's own weights, or a GLM's IRLS weights.
        working: The same under the working covariance. It is the one that is fitted.
        variance_bounds: Limits on the error variance; equal if it is known.
        design_effects: By term, the factor by which its variance exceeds the classical one.
        start: Strengths from which REML starts, one for each expansion; NaN for its default.
        is_fixed: Whether those strengths are used as they are.
    """

    sample: Sample
    expansions: tuple[BasisExpansion, ...]
    regression: Regression
    working: Regression
    variance_bounds: tuple[float, float] = (0, np.inf)
    design_effects: Mapping[Term, float] = field(default_factory=dict)
    start: Array | None = None
    is_fixed: bool = False

    @cached_property
    def fit(self) -> PenalizedFit:
        equations, bounds = self.working.equations, self.variance_bounds
        if self.is_fixed and self.start is not None:
            return solve_penalized(equations, self.penalties, self.start, bounds)
        return fit_penalized(equations, self.penalties, bounds, self.start)

    @cached_property
    def residuals(self) -> Array:
        """The (n,) residuals, neither weighted nor prewhitened."""
        return self.regression.compute_residuals(self.fit.coefficients)

    @cached_property
    def working_residuals(self) -> Array:
        """The (n,) residuals of `working`: prewhitened if it is, but not weighted."""
        if self.working is self.regression:
            return self.residuals
        return self.working.compute_residuals(self.fit.coefficients)

    @cached_property
    def column_indices(self) -> dict[BasisExpansion, Array]:
        ends = np.cumsum([len(self.model_columns), *(len(e.roughness) for e in self.expansions)])
        ranges = (np.arange(start, stop) for start, stop in pairwise(ends))
        return dict(zip(self.expansions, ranges, strict=True))

    @property
    def model_columns(self) -> Array:
        return np.arange(self.sample.solution.inverse_r.shape[1])

    @cached_property
    def splines(self) -> dict[Term, Spline]:
        return {e.term: e for e in self.expansions if isinstance(e, Spline)}

    @cached_property
    def steps(self) -> dict[Term, Step]:
        return {e.term: e for e in self.expansions if isinstance(e, Step)}

    @cached_property
    def interactions(self) -> list[Interaction]:
        return [e for e in self.expansions if isinstance(e, Interaction)]

    @property
    def is_variance_known(self) -> bool:
        return self.variance_bounds[0] == self.variance_bounds[1]

    def get_design_effect(self, term: Term) -> float:
        return self.design_effects.get(term, 1.0)

    def get_edf(self, expansion: BasisExpansion) -> float:
        return float(self.fit.edf[self.column_indices[expansion]].sum())

    @property
    def penalties(self) -> list[Penalty]:
        return [self.build_penalty(e, columns) for e, columns in self.column_indices.items()]

    def build_penalty(self, expansion: BasisExpansion, columns: Array) -> Penalty:
        fraction = (
            MIN_RETAINED_FRACTION if isinstance(expansion, Spline) and not expansion.is_rough else 0
        )
        design_effect = self.get_design_effect(expansion.term)
        return Penalty(columns, expansion.roughness, design_effect, fraction)

    @cached_property
    def control_columns(self) -> dict[BasisExpansion, Array]:
        """The columns that stand for each expansion, unpenalized, in the other terms' tests."""
        df = self.working.equations.df - len(self.model_columns)
        columns = dict(self.column_indices)
        for spline in self.splines.values():
            count = settings.UNDERSMOOTHING * self.get_edf(spline) + len(spline.term.columns)
            max_count = df / (2 * len(self.splines))  # half of the df stay with the residuals
            columns[spline] = columns[spline][: round(min(count, max_count))]
        return columns

    def undersmooth(self, except_term: Term | None = None) -> AdditiveModel:
        """Weaken the penalties, so that less of one term's curve leaks into another's slope."""
        factor = settings.UNDERSMOOTHING**4  # the edf go as the fourth root of the strength
        divisors = [1 if e.term == except_term else factor for e in self.expansions]
        return replace(self, start=self.fit.strengths / divisors, is_fixed=True)

    def remove_expansions(self, removed: Collection[BasisExpansion]) -> AdditiveModel:
        if not removed:
            return self
        kept = tuple(e for e in self.expansions if e not in removed)
        columns = np.concatenate([self.model_columns, *(self.column_indices[e] for e in kept)])
        regression = self.regression.select_columns(columns)
        working = (
            regression if self.working is self.regression else self.working.select_columns(columns)
        )
        start = self.fit.strengths[[e in kept for e in self.expansions]]
        return replace(self, expansions=kept, regression=regression, working=working, start=start)


def fit_additive_model(sample: Sample, expansions: Sequence[BasisExpansion]) -> AdditiveModel:
    """Fit as if the rows were independent."""
    solution = sample.solution
    orthonormal = ColumnBlock(solution.X @ solution.inverse_r)
    columns = ColumnSet((orthonormal, *(expansion.block for expansion in expansions)))
    if sample.likelihood is not None:
        return fit_by_irls(sample, tuple(expansions), columns, sample.linear_predictor)
    df = solution.df_residual + solution.inverse_r.shape[1]
    regression = build_regression(
        columns, solution.residuals, sample.weights, df, solution.fixed_effects
    )
    return AdditiveModel(sample, tuple(expansions), regression, regression)


def add_expansions(model: AdditiveModel, added: Sequence[BasisExpansion]) -> AdditiveModel:
    """Refit with more penalized terms, still as if the rows were independent."""
    sample, expansions = model.sample, (*model.expansions, *added)
    blocks = [expansion.block for expansion in added]
    start = np.r_[model.fit.strengths, np.full(len(added), np.nan)]
    if sample.likelihood:
        columns = ColumnSet((*model.regression.columns.blocks, *blocks))
        return fit_by_irls(sample, expansions, columns, compute_linear_predictor(model), start)
    regression = extend_regression(model.regression, blocks, sample.solution.fixed_effects)
    return AdditiveModel(sample, expansions, regression, regression, start=start)


def fit_by_irls(
    sample: Sample,
    expansions: tuple[BasisExpansion, ...],
    columns: ColumnSet,
    eta: Array,
    start: Array | None = None,
) -> AdditiveModel:
    """Fit a GLM by performance iteration (Gu 1992): REML on each IRLS step's working response."""
    likelihood = sample.likelihood
    assert likelihood is not None
    written = sample.solution.X @ sample.solution.coefficients
    min_variance = sample.dispersion or 0
    variance_bounds = (min_variance, min_variance if sample.is_binary else np.inf)
    for _ in range(settings.MAX_IRLS_STEP_COUNT):
        working_response, weights = likelihood.linearize(eta)
        # A floor on the weights shortens the step of separated rows, and keeps their score.
        floored = np.maximum(weights, settings.MIN_WEIGHT_RATIO * sample.weights)
        response = eta + (working_response - eta) * weights / floored - written
        regression = build_regression(columns, response, floored, len(eta))
        model = AdditiveModel(
            sample, expansions, regression, regression, variance_bounds, start=start
        )
        step = compute_linear_predictor(model) - eta
        if weights @ step**2 < settings.IRLS_TOLERANCE * model.fit.variance:
            return model
        step = backtrack_step(likelihood, eta, step, weights * (working_response - eta), floored)
        eta, start = eta + step, model.fit.strengths
    message = f"The additive model did not converge in {settings.MAX_IRLS_STEP_COUNT} IRLS steps."
    warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return model


def backtrack_step(
    likelihood: Likelihood, eta: Array, step: Array, score: Array, weights: Array
) -> Array:
    """Halve `step` until the deviance is close to the quadratic approximation that chose it."""
    deviance = likelihood.compute_deviance(eta)
    for _ in range(settings.MAX_IRLS_STEP_COUNT):
        slope, curvature = score @ step, weights @ step**2
        excess = likelihood.compute_deviance(eta + step) - (deviance - 2 * slope + curvature)
        if excess <= max(curvature, abs(slope)) / 2:
            break
        step = step / 2
    return step


def compute_linear_predictor(model: AdditiveModel) -> Array:
    """Return a GLM's (n,) additive predictor, without any offset."""
    solution = model.sample.solution
    return solution.X @ solution.coefficients + model.regression.response - model.residuals
