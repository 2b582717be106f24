"""The forms that a predictor can take: the code of each, and the columns that it makes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...linalg.arrays import Array, stack_columns
from ...linalg.spline_basis import MAX_LEVERAGE
from ...linalg.splines import build_nonlinear_columns
from .constants import MAX_DISCRETE_VALUE_COUNT, SEARCH_DF, SPLINE_DFS, UNFAMILIAR_DF
from .predictors import Predictor, average_by_bin, is_skewed
from .regression import LinearizedModel
from .searched_constants import find_kink, find_rate, find_step
from .spelling import (
    Variable,
    is_far_from_zero,
    parse_spline_argument,
    spell_difference,
    spell_reciprocal,
    spell_spline,
    spell_square,
    take_logarithm,
)


@dataclass(frozen=True, eq=False)
class Form:
    """One candidate for a predictor.

    Attributes:
        codes: The terms to write in the formula.
        build_columns: Maps (n,) x to a list of vectors and matrices that span those terms, up to
            a constant. The first is x or its transformation, except in a factor.
        extra_df: Its cost beyond its columns, in coefficients.
        is_logarithmic: Whether it is a line, a quadratic or a spline in the log of x.
        is_default: Whether it needs no evidence against the present term, on a new scale.
    """

    name: str
    codes: tuple[str, ...]
    build_columns: Callable[[Array], list[Array]]
    extra_df: float = 0
    is_logarithmic: bool = False
    is_default: bool = False

    def evaluate(self, x: Array) -> Array:
        """Return the (n, k) columns."""
        return stack_columns(self.build_columns(x))


def list_forms(
    predictor: Predictor, regression: LinearizedModel, partial_residuals: Array | None
) -> list[Form]:
    """Return the candidates for a predictor. `partial_residuals` are given if it is curved."""
    forms = list(iterate_transformations(predictor, regression.spans_constant))
    if regression.spans_constant:
        forms += iterate_splines(predictor, is_curved=partial_residuals is not None)
    if partial_residuals is not None:
        forms += iterate_searched_forms(predictor, partial_residuals, regression)
        if regression.spans_constant and is_valid_factor(predictor):
            forms.append(build_factor(predictor))
    if any(form.is_logarithmic for form in forms) and is_skewed(predictor):
        forms = [prefer_logarithm(form) for form in forms]
    if predictor.variable.bounds:  # a spline is then written with bs(), which has 2 more columns
        forms = [replace(f, extra_df=f.extra_df + 2 * (f.name == "spline")) for f in forms]
    written = [regression.design.formula.format_term(each) for each in predictor.term.written]
    forms = [form for form in forms if not is_same_code(form.codes, written)]
    return keep_hierarchical_forms(forms, predictor, regression)


def is_same_code(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether two lists hold the same terms, whatever their order and spacing."""
    return {code.replace(" ", "") for code in first} == {code.replace(" ", "") for code in second}


def iterate_transformations(predictor: Predictor, spans_constant: bool) -> Iterator[Form]:
    """Yield the familiar forms that are defined on all of the model's rows."""
    variable = predictor.variable
    code, argument, prefix = variable.code, variable.argument, variable.prefix
    low, high = variable.values.min(), variable.values.max()
    middle = predictor.grid[len(predictor.grid) // 2]
    origin = middle if spans_constant else 0.0  # a square about the middle is better conditioned
    yield Form("straight", (code,), lambda x: [x])
    yield Form(
        "quadratic",
        (code, spell_square(variable, spans_constant)),
        lambda x: [x, (x - origin) ** 2],
    )
    if is_far_from_zero(variable):
        return
    if low > 0 or (low == 0 and is_count_like(predictor)):
        log = np.log if low > 0 else np.log1p
        log_code = f"{prefix}{log.__name__}({argument})"
        yield Form("log", (log_code,), lambda x: [log(x)], 0, True)
        log_origin = log(middle) if spans_constant else 0.0
        codes = (log_code, f"I({log_code}**2)")
        yield Form(
            "log quadratic",
            codes,
            lambda x: [log(x), (log(x) - log_origin) ** 2],
            UNFAMILIAR_DF,
            True,
        )
    if low >= 0:
        yield Form("sqrt", (f"{prefix}sqrt({argument})",), lambda x: [np.sqrt(x)], UNFAMILIAR_DF)
    if low > 0 or high < 0:
        yield Form("reciprocal", (spell_reciprocal(variable),), lambda x: [1 / x], UNFAMILIAR_DF)


def is_count_like(predictor: Predictor) -> bool:
    """Whether no positive value is below 1, so that log(1 + x) does not depend on a tiny unit."""
    return bool(predictor.distinct_values[1] >= 1)


def iterate_splines(predictor: Predictor, is_curved: bool) -> Iterator[Form]:
    """Yield splines in x and, for a positive x, small ones in its log."""
    variable, values = predictor.variable, predictor.distinct_values
    dfs = [df for df in SPLINE_DFS if df < len(values) / 2]
    for df in dfs if is_curved else dfs[:2]:
        yield build_spline(variable, values, df, np.positive, 0)
    if variable.values.min() > 0 and not is_far_from_zero(variable):
        log_variable = take_logarithm(variable)
        for df in dfs[:2]:
            yield build_spline(log_variable, values, df, np.log, UNFAMILIAR_DF)


def build_spline(
    variable: Variable, values: Array, df: int, transform: np.ufunc, extra_df: float
) -> Form:
    """Return the spline of a formula's cr(), with knots at quantiles of the distinct `values`.

    `transform` is applied to those first.
    """
    ranks = np.linspace(0, len(values) - 1, df + 1)
    below, above = transform(values[np.array([np.floor(ranks), np.ceil(ranks)], dtype=int)])
    knots = below + ranks % 1 * (above - below)

    def build_columns(x: Array) -> list[Array]:
        return [transform(x), build_nonlinear_columns(transform(x), knots)]

    return Form(
        "spline", (spell_spline(variable, knots),), build_columns, extra_df, transform is np.log
    )


def is_valid_factor(predictor: Predictor) -> bool:
    """Whether the predictor has few values, and no value's coefficient would rest on one row."""
    if len(predictor.distinct_values) > MAX_DISCRETE_VALUE_COUNT:
        return False
    row_counts = np.unique_counts(predictor.variable.values).counts
    return bool(len(row_counts) <= MAX_DISCRETE_VALUE_COUNT and 1 / row_counts.min() < MAX_LEVERAGE)


def build_factor(predictor: Predictor) -> Form:
    levels = predictor.distinct_values[1:]
    code = f"C({predictor.variable.code})"
    return Form("factor", (code,), lambda x: [1.0 * (x[:, None] == levels)], UNFAMILIAR_DF)


def iterate_searched_forms(
    predictor: Predictor, partial_residuals: Array, regression: LinearizedModel
) -> Iterator[Form]:
    """Yield the exponential, kink, step and spike that best fit the (n,) `partial_residuals`."""
    variable = predictor.variable
    code, argument = variable.code, variable.argument
    weights = regression.weights
    bin_means = average_by_bin(predictor, partial_residuals, weights)
    rate, origin = find_rate(predictor, bin_means)
    shifted = f"({spell_difference(argument, origin)})" if origin else argument
    codes = (f"{variable.prefix}exp({rate:.3g} * {shifted})",)
    yield Form("exponential", codes, lambda x: [np.exp(rate * (x - origin))], SEARCH_DF)

    # Each side of a break needs the rows of √G of the G independent blocks. A shorter side would
    # only fit a few outliers.
    min_row_count = len(weights) / np.sqrt(regression.block_count)
    row_counts = np.cumsum(np.bincount(predictor.bin_codes))
    can_break = np.minimum(row_counts, row_counts[-1] - row_counts) >= min_row_count
    if not can_break.any():
        return
    has_spike = predictor.distinct_values[0] == 0 and np.sum(predictor.x == 0) >= min_row_count
    if has_spike:
        yield Form("spike", (code, f"I({code} > 0)"), lambda x: [x, x > 0], UNFAMILIAR_DF)
    knot = find_kink(predictor, bin_means, can_break)
    hinge = f"np.maximum({spell_difference(argument, knot)}, 0)"
    yield Form("kink", (code, hinge), lambda x: [x, np.maximum(x - knot, 0)], SEARCH_DF)
    cut = find_step(predictor, bin_means, can_break, partial_residuals, weights)
    if not (has_spike and cut == 0):
        yield Form(
            "step",
            (code, f"I({code} > {cut!r})".replace(".0)", ")")),
            lambda x: [x, x > cut],
            SEARCH_DF,
        )


def prefer_logarithm(form: Form) -> Form:
    """Price a form for a skewed amount, whose usual scale is the log (Mosteller and Tukey 1977)."""
    if form.is_logarithmic:
        return replace(form, extra_df=0, is_default=True)
    return replace(form, extra_df=max(form.extra_df, UNFAMILIAR_DF))


def keep_hierarchical_forms(
    forms: list[Form], predictor: Predictor, regression: LinearizedModel
) -> list[Form]:
    """Keep the forms that contain whatever the model's interactions use of this predictor."""
    design, term, code = regression.design, predictor.term, predictor.variable.code
    products = design.find_interactions(term)
    parts = [part for product in products for part in product.written[0]]
    required = {
        design.formula.format_term((part,)) for part in parts if part.predictor == term.variable
    }
    if products and not required:  # a product inside I()
        required = {code}
    forms = [
        form
        for form in forms
        if required <= set(form.codes) or required == {parse_spline_argument(form.codes[0])}
    ]
    if term.columns:
        return forms
    # The variable appears only in products, as in g:x, and they already span its line.
    return [drop_first_column(form) for form in forms if form.name == "spline" or form.codes[1:]]


def drop_first_column(form: Form) -> Form:
    codes = form.codes[1:] or form.codes
    return replace(form, codes=codes, build_columns=lambda x: form.build_columns(x)[1:])
