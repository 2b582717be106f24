"""Evaluating a validated expression tree. No formula is passed to Python's eval.

Arithmetic is done in float64, as in R: small integers would overflow, and NumPy adds booleans
with a logical or. Comparisons and labels use the stored values, so that long ids stay distinct.
"""

import ast
import operator
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..errors import FormulaError
from .columns import is_factor
from .functions import BUILTIN_NAMES, FUNCTIONS, STATEFUL_TRANSFORMS

Variables = Mapping[str, pd.Series]
TransformState = dict[int, dict[str, Any]]  # by the offset of each stateful call in the code

OPERATORS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.BitAnd: np.logical_and,
    ast.BitOr: np.logical_or,
    ast.Invert: np.logical_not,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
LABEL_FUNCTIONS = {"C", "I", "astype", "eq", "fillna", "isin", "map", "ne", "replace"}
RELABELLING_METHODS = {"fillna", "map", "mask", "replace", "where"}


def evaluate_node(node: ast.expr, variables: Variables, state: TransformState) -> Any:
    """Compute the value of `node`. Stateful transforms read and update `state`."""

    def evaluate(child: ast.expr) -> Any:
        return evaluate_node(child, variables, state)

    match node:
        case ast.Call(ast.Name("Q"), [ast.Constant(str(name))]):
            return variables[name]
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return BUILTIN_NAMES[name]
        case ast.List(items) | ast.Tuple(items):
            return [evaluate(item) for item in items]
        case ast.Dict(keys, items):
            return {evaluate(k): evaluate(v) for k, v in zip(keys, items, strict=True) if k}
        case ast.Attribute(owner, name):
            return getattr(evaluate(owner), name)
        case ast.UnaryOp(symbol, operand):
            return apply_operator(symbol, evaluate(operand))
        case ast.BinOp(left, symbol, right):
            return apply_operator(symbol, evaluate(left), evaluate(right))
        case ast.Compare(left, [symbol], [right]):
            return OPERATORS[type(symbol)](evaluate(left), evaluate(right))
        case ast.Call(function, arguments, keywords):
            args = [evaluate(argument) for argument in arguments]
            kwargs = {str(keyword.arg): evaluate(keyword.value) for keyword in keywords}
            if isinstance(function, ast.Attribute):
                return call_attribute(evaluate(function.value), function.attr, args, kwargs)
            name = ast.unparse(function)
            if name in STATEFUL_TRANSFORMS:
                kwargs["_state"] = state.setdefault(node.col_offset, {})
            return FUNCTIONS[name](*convert_operands(name, args), **kwargs)
    raise FormulaError(f"{ast.unparse(node)!r} is not supported in a formula.")


def apply_operator(symbol: ast.AST, *operands: Any) -> Any:
    is_column = [isinstance(operand, pd.Series) for operand in operands]
    if any(is_column) and any(isinstance(operand, list) for operand in operands):
        raise FormulaError("A list cannot be combined with a column. Store it as a column first.")
    is_int64 = getattr(operands[0], "dtype", None) in ("int64", "uint64", "Int64")
    if not (is_int64 and isinstance(symbol, ast.FloorDiv | ast.Mod)):  # as in id // 1000
        operands = tuple(map(convert_to_float, operands))
    return OPERATORS[type(symbol)](*operands)


def call_attribute(owner: Any, name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
    """Call a NumPy function, such as np.log, or a method, such as x.shift."""
    if owner is np:
        return getattr(np, name)(*convert_operands(name, args), **kwargs)
    if isinstance(owner, np.ndarray) and owner.ndim == 1:  # np.where returns no Series
        owner = pd.Series(owner)
    if is_factor(owner) and name in RELABELLING_METHODS:  # the new values need not be levels
        owner = owner.astype(object)
    (owner,) = convert_operands(name, [owner])
    return getattr(owner, name)(*args, **kwargs)


def convert_operands(function_name: str, operands: list[Any]) -> list[Any]:
    if function_name in LABEL_FUNCTIONS:
        return operands
    return [convert_to_float(operand) for operand in operands]


def convert_to_float(values: Any) -> Any:
    """Convert an integer or boolean column to float64, and return anything else unchanged."""
    is_numeric = isinstance(values, pd.Series | np.ndarray) and values.dtype.kind in "biuf"
    return values.astype(float) if is_numeric and values.dtype != float else values
