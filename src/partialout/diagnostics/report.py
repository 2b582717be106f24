"""`diagnose`: one call that says which terms are curved, whether it matters, and what to fit."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arguments import Names
from ..errors import InvalidArgumentError
from ..formula.terms import Term
from ..models.fit import Fit
from ..models.statsmodels_results import to_fit
from . import wording
from .analysis import analyze_model, recommend_from_analysis
from .curves import tabulate_curve, tabulate_flexible_slopes
from .recommendation import FormChoice, Recommendation
from .wording import Sentence, format_html

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def diagnose(model: Any) -> Diagnosis:
    """Test every numeric predictor for curvature, and say what to fit next.

    Each term as written is tested against splines while the other terms are flexible, so that
    it is not blamed for their curves. The test allows for a changing spread, for clusters and
    for serial correlation.

    Args:
        model: From `fit`, or a statsmodels result.

    Returns:
        A `Diagnosis`. Print it, then look at its `plot()`. Its `slopes` show whether the
        curvature moves a coefficient that you care about, and its `formula` is the next model.

    Example:
        >>> cars = po.datasets.auto_mpg()
        >>> report = po.diagnose(po.fit("mpg ~ weight + model_year", cars))
        >>> model = po.fit(report.formula, cars)
    """
    return Diagnosis(to_fit(model))


class Diagnosis:
    """The result of `diagnose`. It shows itself in a notebook."""

    def __init__(self, model: Fit) -> None:
        self._model = model
        self._analysis = analyze_model(model)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each numeric predictor, largest departure first.

        `p_value` is the term's own (NaN if it cannot be tested), and `curved` is true if the
        Holm-adjusted p-value is under 0.05. `forms` lists, best first, the forms that fit; it is
        empty if the curvature is slight. `size` is the SD of the term's curve about its best fit
        as written, on the scale of the fit.
        """
        tests = self._analysis.tests
        rows = [
            (test.p_value, test.is_curved, self._get_form_names(term), test.effect_size)
            for term, test in tests.items()
        ]
        index = pd.Index([term.name for term in tests], name="term")
        return pd.DataFrame(rows, index, ["p_value", "curved", "forms", "size"])

    @property
    def verdicts(self) -> pd.Series:
        """The same in words, a sentence for each predictor."""
        sentences = {term.name: "".join(self._describe(term)) for term in self._analysis.tests}
        return pd.Series(sentences, name="verdict", dtype=object).rename_axis("term")

    @property
    def slopes(self) -> pd.DataFrame:
        """Each coefficient as `fitted`, and with the other numeric terms made `flexible`.

        `std_error` is that of the fitted one. `move_std_error` is that of the difference, by which
        to judge a move.
        """
        return self._slopes.copy()

    @property
    def formula(self) -> str | None:
        """The whole formula to try next, or None if nothing is worth changing.

        It runs in the tool that made the fit. Pass the same weights, clusters or family again.
        """
        return self._recommendation.formula

    def get_curve(self, term: str) -> pd.DataFrame:
        """The curve that `plot` draws for a numeric term, at up to 256 of its values `x`.

        `y` is the centred curve, `lower` and `upper` are its pointwise 95% band, and `line` is
        the best fit to it of the term as written.
        """
        found, analysis = self._model._design.find_term(term), self._analysis
        if found not in analysis.tests:
            raise InvalidArgumentError(f"term must be numeric; {term!r} is a factor.")
        return tabulate_curve(analysis.additive, found, analysis.covariance.remaining_dependence)

    def plot(self, *, terms: Names | None = None, axes: Any = None) -> Figure:
        """A panel a term: partial residuals, the flexible curve and band, and the best line.

        `terms` chooses the panels, and `axes` gives matplotlib Axes to draw them on.
        """
        from .plotting import plot_diagnosis  # matplotlib is slow to import

        titles = {}
        for term, test in self._analysis.tests.items():
            suggestions = [f"try {form.name}" for form in self._get_suggested_forms(term)]
            titles[term] = "\n".join([wording.format_finding(test), *suggestions[:1]])
        return plot_diagnosis(self._analysis, titles, terms, axes)

    def __repr__(self) -> str:
        lines = [f"  {names}: {''.join(line)}" for names, line in self._list_verdicts().items()]
        notes = map("".join, self._list_notes())
        return "\n".join([wording.summarize_tests(self._analysis), *lines, *notes])

    def _repr_html_(self) -> str:
        items = "".join(
            f"<li><b>{format_html([names])}</b>: {format_html(line)}</li>"
            for names, line in self._list_verdicts().items()
        )
        notes = "".join(f"<p>{format_html(note)}</p>" for note in self._list_notes())
        summary = format_html([wording.summarize_tests(self._analysis)])
        body = f"<p>{summary}</p><ul>{items}</ul>{notes}"
        return f'<div style="border-left: 3px solid #d55e00; padding-left: 1em">{body}</div>'

    @cached_property
    def _slopes(self) -> pd.DataFrame:
        flexible = tabulate_flexible_slopes(self._analysis.additive)
        table = self._model.table().loc[flexible.index]
        slopes = flexible.assign(fitted=table.estimate, std_error=table.std_error)
        return slopes[["fitted", "flexible", "std_error", "move_std_error"]]

    @cached_property
    def _recommendation(self) -> Recommendation:
        return recommend_from_analysis(self._model, self._analysis)

    def _get_form_names(self, term: Term) -> list[str]:
        if not self._analysis.tests[term].is_material:
            return []
        return [form.name for form in self._recommendation.forms.get(term.name, ())]

    def _get_suggested_forms(self, term: Term) -> list[FormChoice]:
        """Return the form that `formula` gives a curved term, and then the others that fit."""
        if not self._analysis.tests[term].is_material or self._recommendation.response:
            return []
        if not (chosen := self._recommendation.changes.get(term.name)):
            return []
        forms = self._recommendation.forms.get(term.name, ())
        return [chosen, *(form for form in forms if form.name != chosen.name)]

    def _describe(self, term: Term) -> Sentence:
        return wording.describe_test(self._analysis.tests[term], self._get_suggested_forms(term))

    def _list_verdicts(self) -> dict[str, Sentence]:
        """Return the verdicts by name, without binary terms, and with equal skip reasons merged."""
        groups: dict[str, list[Term]] = {}
        for term, test in self._analysis.tests.items():
            x = self._analysis.additive.sample.predictors[term]
            if not test.skip_reason or np.any((x.min() < x) & (x < x.max())):
                groups.setdefault(test.skip_reason or term.name, []).append(term)
        return {
            ", ".join(t.name for t in terms): self._describe(terms[0]) for terms in groups.values()
        }

    def _list_notes(self) -> list[Sentence]:
        notes = [*wording.describe_rows(self._analysis)]
        tests, design = self._analysis.tests, self._model._design
        curved = [term for term, test in tests.items() if test.is_material or test.shares_curve]
        if curved:  # a coefficient of a curve, or of one level of many, is not worth reporting
            terms = [t for t in design.terms if t not in curved and t.kind != "curve"]
            columns = [j for term in terms if len(term.columns) <= 3 for j in term.columns]
            notes += wording.describe_moves(
                self._slopes.loc[[design.column_names[j] for j in columns]]
            )
        return [*notes, *wording.describe_recommendation(self._recommendation)]
