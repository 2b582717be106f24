"""Step 6: test each term for curvature, with the other terms' curves partialled out."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..formula.terms import Term
from ..linalg.arrays import Array
from . import settings
from .additive import AdditiveModel
from .expansions import BasisExpansion, Interaction, Step
from .partialling import Controls, Increment, partial_out
from .regression import Regression
from .sandwich import build_sandwich
from .working_covariance import WorkingCovariance


@dataclass(frozen=True, eq=False)
class CurvatureTester:
    """Tests that share one set of controls. `regression` is the model's own or its working one."""

    model: AdditiveModel
    covariance: WorkingCovariance
    regression: Regression
    increments: dict[tuple[BasisExpansion, ...], Increment] = field(default_factory=dict)

    @cached_property
    def controls(self) -> Controls:
        columns = np.concatenate([self.model.model_columns, *self.model.control_columns.values()])
        return Controls(self.regression, columns)

    @cached_property
    def unit_count(self) -> int:
        """The number of clusters, or else of rows."""
        groups = self.covariance.remaining_dependence.label_groups(len(self.regression.response))
        return int(groups.max()) + 1

    def partial_out(self, tested: BasisExpansion, omitted: Collection[BasisExpansion]) -> Increment:
        """Control for all expansions but the tested term's own curve and those `omitted`."""
        if (key := (tested, *omitted)) in self.increments:
            return self.increments[key]
        excluded = [
            columns
            for other, columns in self.model.control_columns.items()
            if other in omitted or other.term == tested.term and not isinstance(other, Interaction)
        ]
        candidates = self.model.column_indices[tested][: max(settings.TEST_WEIGHTS)]
        increment = partial_out(self.controls, candidates, np.concatenate([candidates, *excluded]))
        return self.increments.setdefault(key, increment)

    def compute_p_value(
        self, term: Term, *, is_robust: bool, omitted: Collection[BasisExpansion] = ()
    ) -> float:
        """Combine tests of several roughnesses by their harmonic mean (Wilson 2019).

        The result is NaN if the term has no column left to test, or too few rows or clusters.
        """
        increment = self.partial_out(self.model.splines[term], omitted)
        max_count = min(increment.df, self.unit_count) / 2 - 1
        counts = {size: min(size, len(increment.effects)) for size in settings.TEST_WEIGHTS}
        counts = {size: count for size, count in counts.items() if 0 < count <= max_count}
        if not counts:
            return np.nan
        weights = [*(settings.TEST_WEIGHTS[size] for size in counts), settings.STEP_WEIGHT]

        def combine_tests(is_robust: bool) -> float:
            of_spline = self.test_columns(term, increment, list(counts.values()), is_robust)
            p_values = np.clip([*of_spline, self.test_step(term, omitted, is_robust)], 1e-300, 1)
            return max(float(sum(weights) / np.sum(weights / p_values)), settings.MIN_P_VALUE)

        classical = combine_tests(is_robust=False)
        if not is_robust or classical >= settings.NO_EVIDENCE_LEVEL:
            return classical
        if classical == settings.MIN_P_VALUE:  # the first column alone may show the same, cheaply
            (bound,) = self.test_columns(term, increment.keep_first_column(), [1], is_robust)
            if bound * sum(weights) / weights[0] <= settings.MIN_P_VALUE:
                return classical
        return combine_tests(is_robust=True)

    def test_step(self, term: Term, omitted: Collection[BasisExpansion], is_robust: bool) -> float:
        """Return the p-value of the term's step, or 1 if the search kept none."""
        step = self.model.steps.get(term)
        return self.test_proposal(step, self.partial_out(step, omitted), is_robust) if step else 1.0

    def test_proposal(
        self, proposal: Step | Interaction, increment: Increment, is_robust: bool
    ) -> float:
        """Test a step or an interaction, with Bonferroni's correction for the search."""
        count = len(increment.effects)
        if not 0 < count < increment.df:
            return 1.0
        if isinstance(proposal, Step) and (autoregression := self.covariance.autoregression):
            # Prewhitening turns a level shift into one row, which has no residual for a sandwich.
            in_time_order = proposal.block.expand(proposal.block.table[:, 0])[autoregression.order]
            is_robust &= bool(np.count_nonzero(np.diff(in_time_order)) > 1)
        (p_value,) = self.test_columns(proposal.term, increment, [count], is_robust)
        return p_value * proposal.candidate_count

    def test_columns(
        self, term: Term, increment: Increment, counts: list[int], is_robust: bool
    ) -> list[float]:
        """Return the larger of the F test's p-value and the sandwich's, for each column count."""
        model, dependence = self.model, self.covariance.remaining_dependence
        variance = model.fit.variance if model.is_variance_known else None
        design_effect = model.get_design_effect(term) if dependence else 1
        p_values = [increment.compute_f_p_value(k, variance, design_effect) for k in counts]
        if not is_robust or model.is_variance_known and not dependence:
            return p_values
        sandwich = build_sandwich(increment, dependence, max(counts))
        is_hc3 = self.covariance.is_reweighted  # estimated weights shrink the residuals further
        robust_p_values = [sandwich.compute_p_value(k, is_hc3=is_hc3) for k in counts]
        return list(np.maximum(p_values, robust_p_values))

    def find_influential_rows(self, term: Term) -> Array:
        """Return the indices of the three rows that add most to the evidence for a smooth curve."""
        increment = self.partial_out(self.model.splines[term], ())
        count = min(len(increment.effects), settings.STIFF_COLUMN_COUNT)
        sandwich = build_sandwich(increment, self.covariance.remaining_dependence, count)
        contributions = sandwich.residuals * (sandwich.R @ increment.effects[:count])
        return np.argsort(-contributions)[:3]
