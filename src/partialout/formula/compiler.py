"""From the code of one expression to an Expression, rejecting every unsupported construct."""

import ast
import re
from enum import Enum, auto
from typing import Any

import numpy as np
import pandas as pd

from ..errors import FormulaError, make_unknown_name_error
from . import functions
from .derived_variables import GroupStatistic, RowwiseVariable, SequenceVariable, read_sources
from .encoding import validate_design_size
from .evaluation import OPERATORS
from .expressions import (
    DerivedVariable,
    Expression,
    find_variables,
    is_call,
    make_variable_expression,
)

QUOTED_NAME = re.compile(r"`([^`]*)`")
STORE_AS_COLUMN = "Compute it first, and store it as a column."
R_CONSTANTS = {
    "TRUE": "True",
    "T": "True",
    "FALSE": "False",
    "F": "False",
    "pi": "np.pi",
    "Inf": "np.inf",
}


class Scope(Enum):
    """Which rows the result of a call depends on."""

    ROW = auto()  # log(x)
    RAW_ROW = auto()  # date.dt.month: its own row, before text or dates become levels
    INCOMPLETE_ROW = auto()  # x.fillna(0): its own row, even if a value is missing
    TABLE = auto()  # x.mean(): one constant for all rows
    GROUP = auto()  # x.groupby(firm).transform("mean")
    SEQUENCE = auto()  # x.shift()


def parse_tree(code: str) -> ast.expr:
    """Parse `code`, with each name in backticks turned into Q(name)."""
    return ast.parse(QUOTED_NAME.sub(lambda name: f"Q({name[1]!r})", code), mode="eval").body


class Compiler(ast.NodeTransformer):
    """Validates a tree, turns names into lookups, and extracts what needs the whole table."""

    def __init__(self, data: pd.DataFrame) -> None:
        self.data = data
        self.derived: dict[str, DerivedVariable] = {}
        self.basis_size = 1
        self.has_summary = False

    def compile_expression(self, code: str) -> Expression:
        tree = self.visit(parse_tree(code))
        return Expression(code, tree, self.derived, basis_size=self.basis_size)

    def visit(self, node: Any) -> Any:
        if isinstance(node, ast.expr):
            validate_syntax(node)
        return super().visit(node)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id not in self.data.columns:
            if node.id in functions.BUILTIN_NAMES:
                return node
            if node.id in R_CONSTANTS:
                raise FormulaError(f"There is no column {node.id!r}. Write {R_CONSTANTS[node.id]}.")
        return make_variable_expression(node.id).tree

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        code = ast.unparse(node)
        if code in self.data.columns:  # a name with a dot, such as Sepal.Length
            return make_variable_expression(code).tree
        match node:
            case ast.Attribute(ast.Name("np"), name) if name in functions.NUMPY_CONSTANTS:
                return ast.Constant(getattr(np, name))
            case ast.Attribute(ast.Name("contr")):
                return node
            case ast.Attribute(owner, "values"):
                return self.visit(owner)
            case ast.Attribute(ast.Attribute(_, "dt") as accessor):
                accessor.value = self.visit(accessor.value)
                return self.extract_variable(code, node, Scope.RAW_ROW)
            case ast.Attribute(ast.Name(name)) if name not in self.data.columns:
                hint = "A formula names columns of data directly, as x and not data.x."
                raise make_unknown_name_error("column", code, list(self.data.columns), hint)
        raise FormulaError(f"The attribute {code!r} is not supported. {STORE_AS_COLUMN}")

    def visit_Call(self, node: ast.Call) -> ast.expr:
        if is_call(node, "Q"):
            return node
        code, scope = ast.unparse(node), classify_call(node)
        node.args = [self.visit(argument) for argument in node.args]
        node.keywords = [self.visit(keyword) for keyword in node.keywords]
        validate_lookup_arguments(node, code)
        match node.func:
            case ast.Attribute(ast.Name("np" | "contr")):
                pass
            case ast.Attribute(ast.Attribute(_, "dt" | "str") as method) | (
                ast.Attribute() as method
            ):
                method.value = self.visit(method.value)
            case ast.Name(name) if name in functions.STATEFUL_TRANSFORMS:
                self.basis_size = max(self.basis_size, count_basis_columns(node, code))
                validate_design_size(len(self.data), self.basis_size, code, self.basis_size)
        if scope is Scope.ROW or not find_variables(node):
            return node
        if scope is Scope.TABLE:
            return self.compute_summary(code, node)
        return self.extract_variable(code, node, scope)

    def compute_summary(self, code: str, node: ast.Call) -> ast.expr:
        """Replace a summary by its value on the fitted table, which new rows then reuse."""
        expression = Expression(code, node, self.derived)
        value = expression.compute_raw_values(read_sources(expression, self.data))
        if np.any(pd.isna(value)):
            raise FormulaError(
                f"{code!r} is undefined, because values are missing. Use the method that skips "
                "them, such as x.mean() or x.quantile([0.3, 0.6])."
            )
        self.has_summary = True
        constant: Any = np.asarray(value) if np.ndim(value) else value
        return ast.Constant(constant)

    def extract_variable(self, code: str, node: Any, scope: Scope) -> ast.expr:
        """Replace `node` by a lookup of a new derived variable."""
        expression = Expression(code, node, self.derived)
        if scope is Scope.GROUP:
            by = node.func.value.args[0]
            trees = by.elts if isinstance(by, ast.List) else [by]
            keys = [Expression(", ".join(find_variables(t)), t, self.derived) for t in trees]
            self.derived[code] = GroupStatistic(expression, keys, self.data)
        elif scope is Scope.SEQUENCE:
            self.derived[code] = SequenceVariable(expression, self.data)
        else:
            handles_missing = scope is Scope.INCOMPLETE_ROW
            self.derived[code] = RowwiseVariable(expression, handles_missing=handles_missing)
        return make_variable_expression(code).tree


def validate_syntax(node: ast.expr) -> None:
    """Reject Python syntax that a formula does not support, or that R reads differently."""
    match node:
        case ast.BinOp(op=ast.BitXor()):
            remedy = "Write powers with **, as I(x**2)."
        case ast.Compare(left, symbols, operands) if len(symbols) > 1 or any(
            isinstance(getattr(operand, "op", None), ast.BitAnd | ast.BitOr)
            for operand in [left, *operands]
        ):
            remedy = "Put each comparison in parentheses, as I((x > 0) & (x < 5))."
        case ast.BoolOp() | ast.UnaryOp(op=ast.Not()):
            remedy = "Use &, | and ~, as I((x > 0) & ~(z > 0))."
        case ast.IfExp():
            remedy = "Write np.where(condition, a, b)."
        case ast.Compare(ops=[ast.In() | ast.NotIn()]):
            remedy = "Write x.isin([1, 2])."
        case ast.Subscript():
            remedy = "Name a column directly, and select rows or compute lags before the fit."
        case ast.Call(ast.Name("Q"), arguments) if [
            type(getattr(argument, "value", None)) for argument in arguments
        ] != [str]:
            remedy = "Q takes one name in quotes, as Q('body mass')."
        case ast.Call(ast.Attribute(ast.Name("contr"), "treatment"), [ast.Constant(int())]):
            remedy = "In R that number counts the levels. Name the reference level with base=."
        case ast.Call(ast.Attribute(_, "groupby"), [ast.Constant(str(name))]):
            remedy = f"Give the column without quotes, as groupby({name})."
        case ast.Call(ast.Attribute(_, "transform"), [function]) if not isinstance(
            function, ast.Constant
        ):
            remedy = "Name the statistic in quotes, as transform('mean')."
        case ast.Call(keywords=keywords) if any(
            keyword.arg in (None, "out", "inplace", "where") for keyword in keywords
        ):
            remedy = "Remove that keyword argument."
        case ast.BinOp(op=symbol) | ast.UnaryOp(op=symbol) | ast.Compare(ops=[symbol]) if (
            type(symbol) in OPERATORS
        ):
            return
        case ast.Call() | ast.Name() | ast.Attribute() | ast.Constant():
            return
        case ast.List() | ast.Tuple() | ast.Dict():
            return
        case _:
            remedy = STORE_AS_COLUMN
    raise FormulaError(f"{ast.unparse(node)!r} is not supported in a formula. {remedy}")


def classify_call(node: ast.Call) -> Scope:
    """Return the scope of a supported call, and reject any other."""
    match node.func:
        case ast.Name(name):
            if name not in functions.FUNCTIONS:
                raise make_unknown_name_error("function", name, list(functions.FUNCTIONS))
            validate_argument_count(node, functions.FUNCTIONS[name])
            return Scope.ROW
        case ast.Attribute(ast.Name("contr")):
            return Scope.ROW
        case ast.Attribute(ast.Name("np"), name):
            validate_argument_count(node, getattr(np, name, None))
            scope = classify_numpy_function(name)
        case ast.Attribute(ast.Attribute(_, "dt")):
            scope = Scope.RAW_ROW
        case ast.Attribute(ast.Attribute(_, "str"), name):
            scope = Scope.RAW_ROW if name in functions.TEXT_METHODS else None
        case ast.Attribute(owner, name):
            scope = classify_method(owner, name, node.args)
        case _:
            scope = None
    if scope is None:
        raise FormulaError(f"{ast.unparse(node.func)}() is not supported. {STORE_AS_COLUMN}")
    is_choice = getattr(node.func, "attr", None) in ("where", "mask", "select")
    tests = functions.MISSING_VALUE_NUMPY | functions.MISSING_VALUE_METHODS - {"fillna"}
    if is_choice and any(getattr(child, "attr", None) in tests for child in ast.walk(node)):
        return Scope.INCOMPLETE_ROW  # np.where(x.isna(), 0, x)
    return scope


def classify_numpy_function(name: str) -> Scope | None:
    function = getattr(np, name, None)
    is_elementwise = isinstance(function, np.ufunc) and function.signature is None
    if name in functions.MISSING_VALUE_NUMPY:
        return Scope.INCOMPLETE_ROW
    if is_elementwise or name in functions.ROWWISE_NUMPY | functions.CONSTANT_NUMPY:
        return Scope.ROW
    if name in functions.SUMMARY_NUMPY:
        return Scope.TABLE
    return Scope.SEQUENCE if name in functions.SEQUENCE_NUMPY else None


def classify_method(owner: ast.expr, name: str, arguments: list[ast.expr]) -> Scope | None:
    match owner, name, arguments:
        case ast.Call(ast.Attribute(_, "groupby"), [_]), "transform", [ast.Constant(statistic)] if (
            statistic in functions.SUMMARY_METHODS
        ):
            return Scope.GROUP
        case ast.Call(ast.Attribute(_, window)), _, _ if window in functions.WINDOW_METHODS:
            is_supported = name in functions.SUMMARY_METHODS | functions.SEQUENCE_METHODS
            return Scope.SEQUENCE if is_supported else None
    scopes = {
        Scope.ROW: functions.ROWWISE_METHODS | functions.WINDOW_METHODS,
        Scope.RAW_ROW: functions.RECODING_METHODS,
        Scope.INCOMPLETE_ROW: functions.MISSING_VALUE_METHODS,
        Scope.TABLE: functions.SUMMARY_METHODS,
        Scope.SEQUENCE: functions.SEQUENCE_METHODS,
    }
    return next((scope for scope, names in scopes.items() if name in names), None)


def validate_argument_count(node: ast.Call, function: Any) -> None:
    """Reject log(x, 2), whose second argument NumPy would take as the output array."""
    if isinstance(function, np.ufunc) and (len(node.args) != function.nin or node.keywords):
        remedy = " For another base, write log2(x), log10(x) or I(log(x) / log(3))."
        raise FormulaError(
            f"{ast.unparse(node.func)}() takes {function.nin} positional argument(s) and no "
            f"others; got {ast.unparse(node)!r}.{remedy if function is np.log else ''}"
        )


def validate_lookup_arguments(node: ast.Call, code: str) -> None:
    """Reject x.isin(z), which would look for each value in all the rows of z."""
    if isinstance(node.func, ast.Attribute) and node.func.attr in functions.LOOKUP_FUNCTIONS:
        arguments = node.args[1:] if ast.unparse(node.func.value) == "np" else node.args
        if any(map(find_variables, [*arguments, *node.keywords])):
            raise FormulaError(f"{code!r} looks values up in a whole column. {STORE_AS_COLUMN}")


def count_basis_columns(node: ast.Call, code: str) -> int:
    """Read from its arguments how many columns a stateful transform makes, at least."""
    name = ast.unparse(node.func)
    positional_names = ["degree"] if name == "poly" else ["df", "knots", "degree"]
    options = dict(zip(positional_names, node.args[1:], strict=False))
    options |= {str(keyword.arg): keyword.value for keyword in node.keywords}
    if names := [variable for option in options.values() for variable in find_variables(option)]:
        raise FormulaError(
            f"In {code!r}, {name}() takes one variable and then constants; got {names[0]!r}. "
            f"Write numbers in the formula itself, and {name}(x, ...) * {name}(z, ...) for two."
        )
    if name in ("center", "scale"):
        return 1
    values = {key: Expression(code, tree).compute_raw_values({}) for key, tree in options.items()}
    sizes = [values.get("df"), values.get("degree"), np.size(values.get("knots", 0))]
    return max(int(size) for size in sizes if isinstance(size, int | float))
