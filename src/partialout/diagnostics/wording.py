"""The sentences of a report, as plain text and as HTML."""

from collections.abc import Iterator
from html import escape

import numpy as np
import pandas as pd

from ..formatting import format_names, format_significant_digits
from . import settings
from .analysis import Analysis
from .recommendation import FormChoice, Recommendation
from .verdicts import CurvatureTest

MAX_LISTED_COUNT = 3  # of forms for a term, and of slopes that move


class Code(str):
    """A part of a sentence that belongs in a formula."""


type Sentence = list[str]


def name_verdict(test: CurvatureTest) -> str:
    if test.is_curved:
        return "slight curvature" if test.is_slight else "curved"
    if test.shares_curve or test.caveat or test.p_value < settings.SIGNIFICANCE_LEVEL:
        return "inconclusive"
    return "cannot be tested" if test.skip_reason else "no curvature found"


def format_finding(test: CurvatureTest) -> str:
    """Return the verdict with its p-value, as in a panel's title."""
    return name_verdict(test) + ("" if test.skip_reason else f" ({format_p_value(test.p_value)})")


def describe_test(test: CurvatureTest, forms: list[FormChoice]) -> Sentence:
    """Return a term's line of the report, which suggests `forms` if there are any."""
    finding = format_finding(test)
    if test.is_curved:
        sentence = [f"{finding}, size {format_significant_digits(test.effect_size, 3)}."]
        for prefix, form in zip([" Try ", ", or ", ", or "], forms, strict=False):
            sentence += [prefix, Code(form.code)]
        return [*sentence, "."] if forms else sentence
    if test.shares_curve:
        return [f"{finding}: it or a collinear term is curved, but the data cannot say which."]
    if test.p_value < settings.SIGNIFICANCE_LEVEL:
        return [f"{finding}: the Holm-adjusted p-value is {test.adjusted_p_value:.2g}."]
    reason = test.skip_reason or test.caveat
    return [f"{finding}: {reason}." if reason else f"{finding}."]


def summarize_tests(analysis: Analysis) -> str:
    if not analysis.tests:
        return "The model has no numeric term to test."
    tested = [test for test in analysis.tests.values() if not test.skip_reason]
    curved_count = sum(test.is_curved for test in tested)
    sample = analysis.additive.sample
    summary = (
        f"Curved: {curved_count} of {len(tested)} terms tested, in {len(sample.row_mask):,} rows "
        f"(Holm-adjusted p < {settings.SIGNIFICANCE_LEVEL})."
    )
    if not curved_count:
        return summary
    if sample.likelihood:
        return f"{summary} Sizes are in units of the linear predictor."
    residual_sd = format_significant_digits(analysis.residual_sd, 3)
    return (
        f"{summary} Sizes are in units of the response; with every term flexible, "
        f"the residual SD is {residual_sd}."
    )


def describe_rows(analysis: Analysis) -> Iterator[Sentence]:
    """Yield a note on each kind of row that was excluded, and on dependence that was inferred."""
    sample, covariance = analysis.additive.sample, analysis.covariance
    for name, labels in sample.outliers.items():
        yield [
            f"Check rows {format_names(labels)}: they are outliers in {name}, and were excluded."
        ]
    if sample.separated_count:
        yield [f"Rows whose outcome is all but certain were excluded: {sample.separated_count:,}."]
    if covariance.cluster_factor:
        yield [f"The tests treat the levels of {covariance.cluster_factor} as clusters."]
    if covariance.autoregression and not sample.design.dependence:
        yield [
            "The residuals are serially correlated in row order, and the tests allow for that. "
            "State the order with time= or any groups with cluster=; if it means nothing, shuffle."
        ]
    if covariance.is_order_ignored:
        yield [
            "The rows seem to be sorted by the response, so their order was ignored. "
            "If they are a time series, state the order with time=."
        ]


def describe_moves(slopes: pd.DataFrame) -> Iterator[Sentence]:
    """Yield a note on the largest moves among `slopes`, if any exceeds both standard errors."""
    fitted, flexible, std_error, move_std_error = slopes.to_numpy().T
    moves = np.abs(flexible - fitted)
    moved = np.flatnonzero((moves > std_error) & (moves > move_std_error))
    largest = moved[np.argsort(std_error[moved] / moves[moved], kind="stable")[:MAX_LISTED_COUNT]]
    changes = [f"{slopes.index[j]} {format_change(fitted[j], flexible[j])}" for j in largest]
    if changes:
        yield [f"With the other terms flexible, some slopes move: {'; '.join(changes)}."]


def describe_recommendation(recommendation: Recommendation) -> Iterator[Sentence]:
    if recommendation.response:
        yield [
            "Box-Cox suggests ",
            Code(recommendation.response),
            ". That changes the question: the slopes will describe the response on that scale.",
        ]
    for interaction in recommendation.interactions:
        size = format_significant_digits(interaction.size, 3)
        evidence = f" ({format_p_value(interaction.p_value)}), size {size}."
        yield ["An interaction is missing: ", Code(interaction.code), evidence]
    if recommendation.formula:
        yield ["Next, fit ", Code(recommendation.formula)]
        yield ["That model was selected on these rows, so its p-values will be too small."]


def format_change(before: float, after: float) -> str:
    """Format with three significant digits, or as many more as it takes to show a change."""
    for digit_count in range(3, 13):
        start, end = (format_significant_digits(value, digit_count) for value in (before, after))
        if start != end:
            break
    return f"from {start} to {end}"


def format_p_value(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.{3 if p_value < 0.1 else 2}f}"


def format_html(sentence: Sentence) -> str:
    """Escape a sentence, and keep a notebook from reading dollar signs as mathematics."""
    html = ""
    for part in sentence:
        text = escape(part).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")
        html += f"<code>{text}</code>" if isinstance(part, Code) else text
    return html
