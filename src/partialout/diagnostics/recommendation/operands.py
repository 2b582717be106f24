"""The terms of a model that an interaction may multiply."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...formula.design import Design
from ...formula.terms import Term
from ...linalg.arrays import Array
from ...linalg.factors import count_levels
from ..settings import MAX_LEVEL_COUNT
from .forms import Form
from .spelling import parse_spline_argument, read_variable


@dataclass(frozen=True, eq=False)
class Operand:
    """One side of a product.

    Attributes:
        variable: The name of its predictor.
        columns: (n, k): one column for a numeric term, and a dummy for each level of a factor.
        spline: For the variable of a spline, the whole spline, which a factor must multiply.
    """

    variable: str
    code: str
    columns: Array
    is_factor: bool = False
    spline: Operand | None = None


def list_operands(design: Design, changes: Mapping[Term, tuple[Form, Array]]) -> list[Operand]:
    """Return the numeric terms and small factors, given each changed term's form and columns."""
    operands = []
    for term in (term for term in design.terms if term.columns):
        if term in changes:
            form, columns = changes[term]
            codes = list(form.codes)
        else:
            columns = design.get_term_columns(term)
            columns = columns + design.column_means[list(term.columns)]
            codes = [design.formula.format_term(product) for product in term.written]
        if term.kind == "factor" or codes[0].startswith("C("):
            level_codes = pd.factorize(design.get_column(term.variable))[0]
            operands += build_factor_operand(term.variable, codes[0], level_codes)
        elif columns.shape[1] == len(codes):
            operands.append(Operand(term.variable, codes[0], columns[:, :1]))
        elif len(codes) == 1:
            operands.append(build_spline_operand(design, term, codes[0], columns))
    for product, level_codes in zip(design.formula.absorbed, design.absorbed_codes, strict=True):
        if len(product) == 1:
            code = f"C({design.formula.format_term(product)})"
            operands += build_factor_operand(product[0].predictor, code, level_codes)
    return operands


def build_factor_operand(variable: str, code: str, level_codes: Array) -> list[Operand]:
    """Return a list with the factor, which is empty if it has too many levels."""
    level_count = count_levels(level_codes)
    if level_count > MAX_LEVEL_COUNT:
        return []
    dummies = (np.arange(level_count)[:, None] == level_codes).T
    return [Operand(variable, code, dummies, is_factor=True)]


def build_spline_operand(design: Design, term: Term, code: str, columns: Array) -> Operand:
    """Return a spline's variable if the spline spans it, and otherwise the spline itself."""
    spline = Operand(term.variable, code, columns)
    variable, argument = read_variable(design, term), parse_spline_argument(code)
    if argument == variable.argument:
        return Operand(term.variable, variable.code, variable.values[:, None], spline=spline)
    if argument == f"{variable.prefix}log({variable.argument})":
        return Operand(term.variable, argument, np.log(variable.values)[:, None], spline=spline)
    return spline
