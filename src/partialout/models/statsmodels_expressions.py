"""The expressions of a statsmodels formula, evaluated with the result's own specification."""

import ast
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from formulaic import ModelSpec
from formulaic.errors import FormulaicError

from ..errors import (
    DataError,
    FormulaError,
    SizeLimitError,
    UnknownNameError,
    UnsupportedModelError,
)
from ..formula.building import select_variable_rows
from ..formula.compiler import Compiler, parse_tree
from ..formula.evaluation import Variables
from ..formula.expressions import Expression, is_call, make_variable_expression
from ..formula.functions import STATEFUL_TRANSFORMS, Categories, make_categories
from ..linalg.arrays import Array

COMPILE_ERRORS = (FormulaError, UnknownNameError, DataError, SizeLimitError, SyntaxError)


@dataclass(eq=False)
class StatsmodelsExpression(Expression):
    """An expression that patsy or formulaic evaluated for the fit.

    Attributes:
        engine: Evaluates the code with that fit's knots, means and namespace. It is None if the
            code depends on other rows, which the engine would compute again from the new ones.
        is_categorical: Whether the engine coded it as a factor, as patsy does a boolean.
        is_supported: Whether `tree` can be evaluated without the engine.
        fitted_variables: For unsupported code, the rows against which new ones are checked.
    """

    engine: Callable[[Variables], Any] | None = None
    is_categorical: bool = False
    is_supported: bool = True
    fitted_variables: Variables | None = None

    def __getstate__(self) -> dict[str, Any]:
        """Drop the engine, which holds the caller's namespace and cannot be pickled."""
        return vars(self) | {"engine": None}

    def multiplicands(self) -> list[Expression]:
        return super().multiplicands() if self.is_supported else [self]

    def compute_raw_values(self, variables: Variables) -> Any:
        if self.engine is not None:
            values = self.engine(variables)
            if not self.is_supported:
                self.validate_rowwise(self.engine, variables, values)
        elif self.is_supported:
            values = super().compute_raw_values(variables)
        else:
            raise UnsupportedModelError(
                f"{self.code!r} cannot be computed without the statsmodels result. "
                "Store it as a column, and fit that column."
            )
        needs_levels = self.is_categorical and not isinstance(values, Categories)
        return make_categories(values) if needs_levels else values

    def validate_rowwise(self, engine: Callable, variables: Variables, values: Any) -> None:
        """Reject code whose values change when new and fitted rows are evaluated together."""
        fitted = self.fitted_variables
        if fitted and self.variables:
            stacked = {
                name: pd.concat([fitted[name], variables[name]], ignore_index=True)
                for name in self.variables
            }
            apart = np.concatenate([np.asarray(engine(fitted)), np.asarray(values)])
            together = np.asarray(engine(stacked))
            if are_equal(apart, together):
                return
        raise UnsupportedModelError(
            f"{self.code!r} depends on other rows or on data outside the table, so it cannot be "
            "computed for new values. Store it as a column, and fit that column."
        )


def are_equal(first: Array, second: Array) -> bool:
    if first.shape == second.shape and first.dtype.kind == "f":
        return np.allclose(first, second, rtol=1e-9, atol=0, equal_nan=True)
    return np.array_equal(first, second)


def convert_factor(factor: Any, spec: Any, table: pd.DataFrame, used: Array) -> Expression:
    """Convert a patsy or formulaic factor of `spec`, which was fitted to `table[used]`."""
    code = get_code(factor)
    expression, is_rowwise = compile_leniently(code, table)
    if isinstance(spec, ModelSpec):
        expression.is_categorical = spec.encoder_state[code][0] is factor.Kind.CATEGORICAL
        engine = None if expression.is_categorical else partial(run_formulaic, code, spec)
    else:
        expression.is_categorical = spec.factor_infos[factor].type == "categorical"
        engine = partial(run_patsy, spec.factor_infos[factor])
    if is_rowwise and not is_call(expression.tree, "Q"):
        expression.engine = engine
    calls = (is_call(n, name) for n in ast.walk(expression.tree) for name in STATEFUL_TRANSFORMS)
    if not expression.is_supported:
        columns = expression.read_variables(table, as_levels=True)
        expression.fitted_variables = select_variable_rows(columns, used)
    elif any(calls):
        copy_transform_state(expression, table, used)
    return expression


def get_code(factor: Any) -> str:
    return getattr(factor, "code", None) or factor.expr


def compile_leniently(code: str, table: pd.DataFrame) -> tuple[StatsmodelsExpression, bool]:
    """Compile `code`, and say whether it is free of summaries and derived variables.

    Code that `po.fit` would reject keeps only the names of the columns that it uses.
    """
    if code in table.columns:
        return StatsmodelsExpression(code, make_variable_expression(code).tree), True
    with suppress(*COMPILE_ERRORS):
        compiler = Compiler(table)
        compiled = compiler.compile_expression(code)
        if set(compiled.variables) <= {*table.columns, *compiled.derived}:
            expression = StatsmodelsExpression(code, compiled.tree, compiled.derived)
            return expression, not compiler.has_summary and not compiled.derived
    lookups = [make_variable_expression(name).tree for name in list_named_columns(code, table)]
    outline = ast.Call(ast.Name("C" if code.startswith("C(") else "I"), lookups, [])
    return StatsmodelsExpression(code, outline, is_supported=False), True


def list_named_columns(code: str, table: pd.DataFrame) -> list[str]:
    """List the columns of `table` that `code` names."""
    if code in table.columns:
        return [code]
    try:
        tree = parse_tree(code)
    except SyntaxError:
        return []
    callees = [node.func for node in ast.walk(tree) if isinstance(node, ast.Call)]
    names = [n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and n not in callees]
    names += [
        str(node.args[0].value)
        for node in ast.walk(tree)
        if isinstance(node, ast.Call)
        and is_call(node, "Q")
        and isinstance(node.args[0], ast.Constant)
    ]
    return [name for name in dict.fromkeys(names) if name in table.columns]


def copy_transform_state(
    expression: StatsmodelsExpression, table: pd.DataFrame, used: Array
) -> None:
    """Record the engine's knots and means, which come from `table` before rows are dropped.

    If they give exactly the engine's columns, they replace it, so that the model can be pickled.
    """
    columns = expression.read_variables(table, as_levels=True)
    is_complete = np.all([column.notna() for column in columns.values()], axis=0)
    fitted = select_variable_rows(columns, used)
    copy = Expression(expression.code, expression.tree, {}, expression.transform_state)
    with suppress(FormulaError, DataError):  # the engine then stays in use
        copy.compute_raw_values(select_variable_rows(columns, is_complete))
        if expression.engine is not None and not expression.is_categorical:
            actual, expected = (list(e.evaluate(fitted).values()) for e in (copy, expression))
            if np.shape(actual) == np.shape(expected) and np.allclose(
                actual, expected, 1e-9, 1e-12
            ):
                expression.engine = None


def run_patsy(info: Any, variables: Variables) -> Any:
    from patsy import PatsyError

    try:
        with np.errstate(all="ignore"):
            values = info.factor.eval(info.state, variables)
    except PatsyError as error:
        cause = error.__cause__ or error.message
        raise FormulaError(f"Cannot compute {info.factor.code!r}: {cause}") from None
    return values.data if hasattr(values, "contrast") else values  # C() wraps its argument


def run_formulaic(code: str, spec: ModelSpec, variables: Variables) -> Any:
    single = ModelSpec(
        [code], transform_state=spec.transform_state, na_action="ignore", output="numpy"
    )
    try:
        with np.errstate(all="ignore"):
            matrix = np.asarray(single.get_model_matrix(pd.DataFrame(variables)))
    except FormulaicError as error:
        raise FormulaError(f"Cannot compute {code!r}: {error}") from None
    return matrix[:, 0] if matrix.shape[1] == 1 else matrix
