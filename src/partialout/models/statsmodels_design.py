"""The design of a statsmodels result, as it was at the time of the fit."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from formulaic import ModelSpec

from ..errors import DataError
from ..formula.building import select_variable_rows
from ..formula.columns import to_pandas_frame
from ..formula.design import Design, center_columns
from ..formula.expressions import Expression, make_variable_expression
from ..formula.parser import Formula
from ..formula.syntax import split_at_operator
from ..formula.terms import describe_term
from ..linalg.arrays import Array, stack_columns, to_rows
from ..linalg.dependence import Dependence
from .statsmodels_expressions import compile_leniently, convert_factor, get_code, list_named_columns


def convert_design(result: Any, keep: Array, weights: Array, dependence: Dependence) -> Design:
    """Build a Design from the result's own columns, with any constant first.

    Args:
        result: A fitted statsmodels model, from a formula or from arrays.
        keep: For each of its rows, whether the weight is positive.
        weights: The weights of the kept rows.
        dependence: The clusters or lags of the kept rows.
    """
    source = result.model
    names = [str(name) for name in source.exog_names[: source.exog.shape[1]]]
    exog = pd.DataFrame(source.exog, get_original_index(source), names, copy=False)
    constant_candidates = np.flatnonzero(source.exog[0] == 1).tolist()
    constants = [j for j in constant_candidates if (source.exog[:, j] == 1).all()][:1]
    order = constants + [j for j in range(len(names)) if j not in constants]
    spec = getattr(source.data, "model_spec", None)
    if spec is None:
        table, used = exog.copy(), np.ones(len(exog), dtype=bool)
        terms = {(make_variable_expression(name),): [j] for j, name in enumerate(names)}
        response = make_variable_expression(str(source.endog_names))
    else:
        table, used = recover_table(result, exog, spec)
        terms = convert_terms(spec, table, used)
        response = compile_leniently(get_response_code(source), table)[0]
    used[used] = keep
    terms = {term: indices for term, indices in terms.items() if indices and indices != constants}
    tool = "arrays" if spec is None else "statsmodels"
    level = find_response_level(source, response.code)
    formula = Formula(response, [()] * len(constants) + list(terms), [], tool, level)
    columns: dict[str, pd.Series] = {}
    for expression in formula.expressions:
        columns |= expression.read_variables(table, as_levels=True)
    variables = select_variable_rows(columns, used)
    X = stack_columns([source.exog[to_rows(keep), j] for j in order]).astype(float, copy=False)
    names = ["Intercept" if j in constants else names[j] for j in order]
    dropped_count = len(detect_kept_rows(source)) - keep.sum()
    note = f"{dropped_count:,} dropped for missing values or zero weight" if dropped_count else ""
    return Design(
        formula,
        np.array(source.endog[keep], dtype=float),
        X,
        names,
        column_means=center_columns(X, names, bool(constants)),
        written_terms=[
            describe_term(term, map(order.index, indices), variables)
            for term, indices in terms.items()
        ],
        variables=variables,
        index=exog.index[to_rows(keep)],
        weights=None if (weights == 1).all() else weights,
        dependence=dependence,
        table=table,
        used=used,
        dropped_rows_note=note,
    )


def convert_terms(spec: Any, table: pd.DataFrame, used: Array) -> dict[Any, list[int]]:
    """Map each term of a patsy or formulaic `spec`, as expressions, to its column indices."""

    @cache
    def convert_once(factor: Any) -> Expression:
        return convert_factor(factor, spec, table, used)

    return {
        tuple(convert_once(factor) for factor in term.factors if get_code(factor) != "1"): list(
            range(indices.start, indices.stop)
        )
        for term, indices in spec.term_slices.items()
    }


def get_response_code(source: Any) -> str:
    """Return the code of the response that was modelled: for a - b ~ x, statsmodels fits a."""
    code = split_at_operator(str(source.formula), "~")[0].strip()
    has_removed_term = len(split_at_operator(code, "-")) > 1
    return source.endog_names if has_removed_term and isinstance(source.endog_names, str) else code


def find_response_level(source: Any, code: str) -> str | None:
    """Return the level that a binomial GLM models: the first, so "no" or False, unlike in R."""
    names = source.endog_names
    if isinstance(names, str):
        return None
    is_level = re.sub(r"\s", "", names[0]).startswith(re.sub(r"\s", "", code) + "[")
    match = re.search(r"\[(?:T\.)?([^\[]*)\]$", names[0])
    return match[1] if is_level and match else None


def detect_kept_rows(source: Any) -> Array:
    """Return True for each of the caller's rows that statsmodels did not drop as missing."""
    missing = getattr(source.data, "missing_row_idx", [])
    is_kept = np.ones(len(source.endog) + len(missing), dtype=bool)
    is_kept[list(missing)] = False
    return is_kept


def get_original_index(source: Any) -> pd.Index:
    labels = source.data.row_labels
    return pd.Index(np.flatnonzero(detect_kept_rows(source))) if labels is None else labels


def recover_table(result: Any, exog: pd.DataFrame, spec: Any) -> tuple[pd.DataFrame, Array]:
    """Return the caller's table and a mask of its fitted rows, checked against the result.

    statsmodels keeps the table itself and not a copy, so it may have been sorted or edited.
    """
    for table, used in generate_candidate_tables(result.model, exog, spec):
        for reproduces_fit in (reproduces_columns, reproduces_predictions):  # the faster one first
            with suppress(Exception):  # the formula may run the caller's code, which can raise any
                if reproduces_fit(result, table, used):
                    return table, used
    raise DataError(
        "The data have changed since this statsmodels fit, and the result keeps no copy of "
        "them. Fit it again, or call po.from_statsmodels before changing the data."
    )


def reproduces_columns(result: Any, table: pd.DataFrame, used: Array) -> bool:
    """Whether patsy builds the fit's columns again. Given plain arrays, it is quick."""
    spec = result.model.data.model_spec
    if isinstance(spec, ModelSpec):
        return False
    from patsy import build_design_matrices  # an optional dependency, which this `spec` implies

    names = {
        name for factor in spec.factor_infos for name in list_named_columns(factor.code, table)
    }
    arrays = {name: table[name].values[to_rows(used)] for name in names}
    (X,) = build_design_matrices([spec], arrays, NA_action="raise")
    return np.array_equal(X, result.model.exog)


@np.errstate(over="ignore")  # a quasi-separated row has an enormous logit
def reproduces_predictions(result: Any, table: pd.DataFrame, used: Array) -> bool:
    expected = np.asarray(result.predict(result.model.exog, transform=False))
    actual = np.asarray(result.predict(table.reset_index(drop=True)))[used]
    return np.allclose(actual, expected, rtol=0, atol=1e-9 * np.abs(expected).max())


def generate_candidate_tables(
    source: Any, exog: pd.DataFrame, spec: Any
) -> Iterator[tuple[pd.DataFrame, Array]]:
    """Yield the table as it is; then in its old order; then with the columns that `exog` holds."""
    frame, used = source.data.frame, detect_kept_rows(source)
    frame = to_pandas_frame(frame if hasattr(frame, "columns") else pd.DataFrame(frame))
    if len(frame) == len(used) and frame.index[used].equals(exog.index):
        yield frame, used
    all_rows = np.ones(len(exog), dtype=bool)
    frame = frame[~frame.index.duplicated()].reindex(exog.index)
    yield frame, all_rows
    codes = {get_code(factor) for term in spec.terms for factor in term.factors}
    needed = {name for code in codes for name in list_named_columns(code, frame)}
    stored = {code: exog[code].to_numpy() for code in codes if code in exog.columns}
    yield frame.filter(needed).assign(**stored), all_rows
