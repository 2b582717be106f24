"""Building the design of a fit: the usable rows, the response, the matrix and the fixed effects."""

from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from ..errors import DataError, FormulaError, IdentificationError, InvalidArgumentError
from ..linalg.arrays import Array, to_rows
from ..linalg.factors import compact_codes, detect_singletons
from ..linalg.fixed_effects import make_fixed_effects
from ..linalg.least_squares import solve_least_squares
from .columns import (
    detect_complete_rows,
    encode_groups,
    is_factor,
    read_column,
    to_finite_array,
    to_numpy_dtype,
    validate_labels,
)
from .dependence_columns import DependenceColumns
from .design import Design, center_columns
from .encoding import Encoder, Values, build_matrix, validate_term_sizes
from .evaluation import Variables
from .expressions import Expression, Product, format_product, is_call
from .functions import Categories
from .parser import Formula
from .terms import describe_term
from .text import validate_no_missing_marker


def build_design(
    formula: Formula,
    data: pd.DataFrame,
    weights: str | None,
    dependence_columns: DependenceColumns,
) -> Design:
    """Evaluate a formula on the rows that are complete in every variable involved.

    Args:
        formula: The result of `parse_formula` on the same `data`.
        data: The whole table.
        weights: The name of the column of weights.
        dependence_columns: The names of the cluster and time columns.
    """
    validate_roles(formula, weights)
    columns = {**formula.response.read_variables(data), **read_predictors(formula, data)}
    if weights is not None:
        columns[weights] = read_column(data, weights)
    columns = dependence_columns.read(data) | columns
    validate_explicit_factors(columns, data)
    used, notes = find_usable_rows(columns, weights)
    variables = select_variable_rows(columns, used)
    absorbed_codes = [encode_fixed_effect(product, variables) for product in formula.absorbed]
    if absorbed_codes:
        is_singleton = detect_singletons(absorbed_codes)
        if is_singleton.all():
            raise IdentificationError(
                "Each row has a fixed effect to itself, so nothing is left to fit. "
                "Remove the fixed effect with the most levels."
            )
        if is_singleton.any():
            used[used], variables = ~is_singleton, select_variable_rows(variables, ~is_singleton)
            absorbed_codes = [compact_codes(codes[~is_singleton]) for codes in absorbed_codes]
            notes.append(f"{is_singleton.sum():,} dropped as singletons")
    y = evaluate_response(formula.response, variables)
    values = evaluate_predictors(formula, variables, columns, len(y))
    X, names, column_indices = build_matrix(formula.terms, values, len(y))
    if absorbed_codes:  # they hold the constant
        X, names = X[:, 1:], names[1:]
        column_indices = [range(indices.start - 1, indices.stop - 1) for indices in column_indices]
    written_terms = [
        describe_term(product, indices, variables)
        for product, indices in zip(formula.terms, column_indices, strict=True)
        if product and indices
    ]
    design = Design(
        formula,
        y,
        X,
        names,
        column_means=center_columns(X, names, () in formula.terms),
        written_terms=written_terms,
        variables=variables,
        index=data.index if used.all() else data.index[used],
        weights=None if weights is None else to_finite_array(variables[weights], weights),
        dependence=dependence_columns.encode(variables),
        dependence_columns=dependence_columns,
        table=data,
        used=used,
        absorbed_codes=absorbed_codes,
        dropped_rows_note=", ".join(notes),
        encoder=Encoder.from_values(formula.terms, values),
    )
    validate_boolean_margins(design, values)
    return design


def read_predictors(
    formula: Formula, data: pd.DataFrame, *, as_levels: bool = False
) -> dict[str, pd.Series]:
    """Read the variables of the terms and of the fixed effects, on every row of `data`."""
    columns: dict[str, pd.Series] = {}
    for expression in formula.expressions:
        columns |= expression.read_variables(data, as_levels=as_levels)
    for product in formula.absorbed:
        for expression in product:
            columns |= expression.read_variables(data, as_levels=True)
    return columns


def find_usable_rows(columns: Variables, weights: str | None) -> tuple[Array, list[str]]:
    """Return True for each complete row whose weight is not zero, and a note on the others."""
    used, cause = detect_complete_rows(columns.values()), "missing values"
    if weights is not None:
        values = to_finite_array(columns[weights].array[used], weights)
        if (values < 0).any():
            raise DataError(
                f"Some weights in {weights!r} are negative; the minimum is {values.min():g}. "
                "Correct or remove those rows."
            )
        if not values.any():
            raise DataError(f"The weights in {weights!r} are all zero. Correct them.")
        used[used], cause = values > 0, cause + " or zero weight"
    return used, [] if used.all() else [f"{(~used).sum():,} dropped for {cause}"]


def select_variable_rows(variables: Variables, mask: Array) -> dict[str, pd.Series]:
    """Keep the rows where `mask` is true, indexed from 0."""
    rows = to_rows(mask)
    selected = {k: pd.Series(v.array[rows], name=k, copy=False) for k, v in variables.items()}
    return {k: v if is_factor(v) else to_numpy_dtype(v) for k, v in selected.items()}


def encode_fixed_effect(product: Product, variables: Variables) -> Array:
    """Return a code from 0 for each level of a fixed effect, or combination as in firm^year."""
    factors = []
    for expression in product:
        labels = expression.compute_labels(variables)
        if not expression.variables or getattr(labels, "ndim", None) != 1 or pd.isna(labels).any():
            raise FormulaError(
                f"The fixed effect {expression.code!r} must give one label for each row. "
                "Store the labels as a column, and name that column."
            )
        validate_labels(labels, expression.code)
        factors.append(encode_groups(labels))
    return reduce(lambda left, right: encode_groups(left * (right.max() + 1) + right), factors)


def evaluate_response(expression: Expression, variables: Variables) -> Array:
    values = expression.evaluate(variables)
    if isinstance(values, Categories):
        return to_finite_array(values.values, expression.code)  # raises, and names the levels
    if len(values) > 1:
        raise FormulaError(f"The response {expression.code!r} has several columns. Model one.")
    return next(iter(values.values()))


def evaluate_predictors(
    formula: Formula, variables: Variables, columns: Variables, row_count: int
) -> Values:
    """Evaluate each expression on `variables`, the used rows of the whole `columns`."""
    values = {e: e.evaluate(variables) for e in formula.expressions if e.basis_size == 1}
    if bases := [e for e in formula.expressions if e.basis_size > 1]:
        validate_term_sizes(formula.terms, values, row_count)
    for expression in bases:
        # R scales poly() over the whole of a complete column, even if other columns then lose
        # rows. Doing the same changes no fitted value, and gives R's coefficients.
        is_complete = not any(columns[name].hasnans for name in expression.variables)
        if is_call(expression.tree, "poly") and is_complete:
            expression.evaluate(columns)
        values[expression] = expression.evaluate(variables)
    for expression, value in values.items():
        if isinstance(value, Categories) and len(value.values.categories) == 1:
            raise IdentificationError(
                f"{expression.code!r} is constant in the rows used. Remove it from the model."
            )
    return values


def validate_boolean_margins(design: Design, values: Values) -> None:
    """Reject a boolean whose model differs as a factor (R, patsy) and as 0 or 1 (formulaic).

    The two agree if the model spans the term without the boolean, as x + x:flag spans x.
    """
    formula = design.formula
    terms = set(map(frozenset, formula.terms))
    for term, expression in ((t, e) for t in formula.terms for e in t):
        margin = tuple(other for other in term if other is not expression)
        if frozenset(margin) in terms or isinstance(values[expression], Categories):
            continue
        if getattr(expression.compute_raw_values(design.variables), "dtype", None) != "bool":
            continue
        columns = design.multiply_parts(list(margin)) if margin else np.ones((len(design.y), 1))
        fixed_effects = make_fixed_effects(design.absorbed_codes, None)
        solution = solve_least_squares(design.X, design.y, None, fixed_effects)
        if solution.regress(columns)[1].any():
            code = formula.format_term((expression,))
            raise FormulaError(
                f"{format_product(term)!r} is ambiguous, because {code} is boolean and the model "
                f"has no term {format_product(margin) or 'Intercept'!r}. Write C({code}) for a "
                f"coefficient at each of its values, as in R, or I(1 * {code}) for one only."
            )


def validate_explicit_factors(columns: Variables, data: pd.DataFrame) -> None:
    """Reject a missing-value marker in text that C(), cluster= or a fixed effect reads."""
    for name, column in columns.items():
        if is_factor(column) and name in data.columns and not is_factor(data[name]):
            validate_no_missing_marker(name, column.cat.categories, is_explicit_factor=True)


def validate_roles(formula: Formula, weights: Any) -> None:
    codes = [expression.code for expression in formula.expressions]
    if formula.response.code in codes:
        raise FormulaError(f"{formula.response.code!r} is on both sides of the model. Remove one.")
    if "Intercept" in codes:
        raise FormulaError("'Intercept' is the constant's name. Rename or leave out the column.")
    if not isinstance(weights, str | None):
        raise InvalidArgumentError("weights is a column name. Add the values to the data first.")
