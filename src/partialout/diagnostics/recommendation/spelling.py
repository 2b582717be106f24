"""Formula code that runs in the tool that made the fit."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...formula.design import Design
from ...formula.parser import Product
from ...formula.terms import Term
from ...linalg.arrays import Array

# The square of a larger number is lost beside a constant, under statsmodels' rank tolerance.
MAX_MAGNITUDE = 1e6


@dataclass(frozen=True, eq=False)
class Variable:
    """What a term's forms are functions of: x, whether the term is x, log(x) or a spline in x.

    Attributes:
        code: The variable as a term of its own.
        argument: The variable inside a function, converted to float if its type would overflow.
        prefix: What precedes a NumPy function's name.
        values: Its values on the model's rows.
        bounds: Its range in the whole table, if the tool will meet missing values there.
    """

    code: str
    argument: str
    prefix: str
    values: Array
    bounds: tuple[float, float] | None = None


def read_variable(design: Design, term: Term) -> Variable:
    """Return the variable of `term`. A term in several variables, such as a ratio, is its own."""
    formula, values = design.formula, read_values(design, term)
    if term.variable not in design.variables:
        code = formula.format_term(term.written[0])
        return Variable(code, code, formula.numpy, values)
    code = formula.format_variable(term.variable)
    if formula.tool == "partialout" or term.variable not in design.table:
        return Variable(code, code, formula.numpy, values)
    column = design.table[term.variable]
    bounds = (float(column.min()), float(column.max())) if column.hasnans else None
    return Variable(code, spell_as_float(code, column), formula.numpy, values, bounds)


def read_values(design: Design, term: Term) -> Array:
    if term.variable not in design.variables:
        return design.get_predictor_values(term)
    return design.get_column(term.variable).to_numpy(dtype=float)


def spell_as_float(code: str, column: pd.Series) -> str:
    """Convert a column whose square would overflow, or whose logarithm would lose precision."""
    dtype = getattr(column.dtype, "numpy_dtype", column.dtype)
    if dtype.kind in "iu":
        largest = max(abs(int(column.min())), int(column.max()))
        is_safe = dtype.kind == "i" and dtype.itemsize >= 4 and largest**2 <= np.iinfo(dtype).max
    else:
        is_safe = dtype.kind == "f" and dtype.itemsize >= 4
    return code if is_safe else f"{code}.astype(float)"


def is_far_from_zero(variable: Variable) -> bool:
    """Whether, as for a timestamp, every power of the variable is almost exactly a line in it."""
    low, high = variable.values.min(), variable.values.max()
    return bool(max(-low, high) ** 2 > MAX_MAGNITUDE * (high - low) ** 2)


def spell_square(variable: Variable, can_shift: bool) -> str:
    """Return the code of x², shifted or rescaled only if it would otherwise look collinear."""
    low, high = variable.values.min(), variable.values.max()
    code, magnitude = variable.argument, max(-low, high)
    if can_shift and is_far_from_zero(variable):
        code = f"({spell_difference(code, find_shortest_number(low, high))})"
        magnitude = high - low
    if unit := spell_unit(variable, magnitude):
        code = f"({code} / {unit})"
    return f"I({code}**2)"


def spell_reciprocal(variable: Variable) -> str:
    return f"I({spell_unit(variable, np.abs(variable.values).min()) or 1} / {variable.argument})"


def spell_unit(variable: Variable, magnitude: float) -> str | None:
    """Return a power of ten near `magnitude`, if that is too far from 1 for statsmodels."""
    if not variable.prefix or 1 / MAX_MAGNITUDE < magnitude < MAX_MAGNITUDE:
        return None
    return f"1e{int(np.log10(magnitude))}"


def spell_difference(code: str, number: float) -> str:
    """Return "x - 2", or "x + 2" for a negative `number`."""
    return f"{code} {'+' if number < 0 else '-'} {abs(number):.12g}"


def take_logarithm(variable: Variable) -> Variable:
    """Return the log of a positive variable, as a variable of its own."""
    code = f"{variable.prefix}log({variable.argument})"
    values, bounds = np.log(variable.values), None
    if variable.bounds:  # widened to whole numbers, which rounding error cannot cross
        low = np.log(variable.bounds[0]) if variable.bounds[0] > 0 else values.min()
        bounds = float(np.ceil(low) - 1), float(np.floor(np.log(variable.bounds[1])) + 1)
    return Variable(code, code, variable.prefix, values, bounds)


def parse_spline_argument(code: str) -> str | None:
    """Return the first argument of cr(), bs() or poly(), whose columns span that argument."""
    match = re.match(r"(?:cr|bs|poly)\((.+?), (?:\d|df=|degree=|knots=)", code)
    return match[1] if match else None


def spell_spline(variable: Variable, knots: Array) -> str:
    """Return the code of the natural cubic spline on `knots`.

    statsmodels cannot center a spline on a column with missing values. There the code is a
    B-spline with the same interior knots, which spans the natural spline.
    """
    if variable.bounds is None:
        return f"cr({variable.argument}, df={len(knots) - 1}, constraints='center')"
    gaps = np.diff(knots) / 10
    interior = [
        find_shortest_number(knot - below, knot + above)
        for knot, below, above in zip(knots[1:-1], gaps, gaps[1:], strict=False)
    ]
    low, high = variable.bounds
    return f"bs({variable.argument}, knots={interior}, lower_bound={low!r}, upper_bound={high!r})"


def find_shortest_number(low: float, high: float) -> float:
    """Return the number with the fewest significant digits in the interval [low, high)."""
    first_decimal_count = -int(np.log10(max(abs(low), abs(high)) or 1)) - 1
    for decimal_count in range(first_decimal_count, first_decimal_count + 13):
        for target in (low, (low + high) / 2):
            number = round(float(target), decimal_count)
            if low <= number < high:
                return number + 0.0  # never -0.0
    return float(low)


def write_formula(
    design: Design,
    response: str | None,
    replacements: Mapping[Term, Sequence[str]],
    interaction_codes: Sequence[str],
) -> str:
    """Return the model's formula with `replacements` for some terms, and further interactions."""
    new_codes = {product: codes for term, codes in replacements.items() for product in term.written}
    codes: list[str] = []
    for product in filter(None, design.formula.terms):
        codes += new_codes.get(product) or [spell_product(design, product, replacements)]
    codes += [code for term_codes in replacements.values() for code in term_codes]
    return design.formula.rewrite(list(dict.fromkeys([*codes, *interaction_codes])), response)


def spell_product(
    design: Design, product: Product, replacements: Mapping[Term, Sequence[str]]
) -> str:
    """Spell a written term. In a product with a factor, a spline replaces its variable.

    Without x as a term, x:g would get a slope for every level, whose sum is in the spline's span.
    """
    codes = [design.formula.format_term((part,)) for part in product]
    if len(product) > 1 and any(design.is_factor(part.predictor) for part in product):
        new_codes = {term.variable: codes[0] for term, codes in replacements.items()}
        for index, part in enumerate(product):
            if parse_spline_argument(new_codes.get(part.predictor, "")):
                codes[index] = new_codes[part.predictor]
    return ":".join(codes)
