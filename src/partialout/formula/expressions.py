"""One expression of a formula, such as x or log(`body mass`), and its values on a table."""

import ast
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd

from ..errors import FormulaError
from .columns import is_factor, read_column, to_finite_array
from .evaluation import TransformState, Variables, evaluate_node
from .functions import Categories, make_categories


class DerivedVariable(Protocol):
    """A variable that is computed from the whole table before rows are dropped, as x.diff() is."""

    expression: Expression

    def compute_values(self, data: pd.DataFrame) -> pd.Series:
        """Return a value for each row of `data`, which is the fitted table or new rows."""


@dataclass(eq=False)
class Expression:
    """A syntax tree in which every variable is a lookup, Q(name), so no name is ever evaluated.

    Attributes:
        code: The text, which also names the expression's columns.
        tree: The validated tree. Summaries such as x.mean() have been replaced by their values.
        derived: The variables that are not columns of the table, by their code.
        transform_state: The means, scales and knots that the first evaluation recorded.
        basis_size: The column count that a spline or polynomial asks for, known before it is built.
    """

    code: str
    tree: ast.expr
    derived: dict[str, DerivedVariable] = field(default_factory=dict)
    transform_state: TransformState = field(default_factory=dict)
    basis_size: int = 1

    @cached_property
    def variables(self) -> list[str]:
        return find_variables(self.tree)

    @property
    def predictor(self) -> str:
        """Its variable. A function of several, such as a ratio, is a predictor of its own."""
        return self.variables[0] if len(self.variables) == 1 else self.code

    def multiplicands(self) -> list[Expression]:
        """Split a product into its parts: I(x * z / 10) gives x and z."""
        if len(self.variables) < 2:
            return [self]
        nodes = [node for node in split_product(self.tree) if find_variables(node)]
        if len({tuple(find_variables(node)) for node in nodes}) < 2:
            return [self]
        return [Expression(self.code, node, self.derived, self.transform_state) for node in nodes]

    def read_variables(self, data: pd.DataFrame, *, as_levels: bool = False) -> Variables:
        """Read its variables on every row of `data`. `as_levels` is as in `read_column`."""
        as_levels = as_levels or is_call(self.tree, "C")
        return {
            name: self.derived[name].compute_values(data)
            if name in self.derived and name not in data.columns
            else read_column(data, name, as_levels=as_levels)
            for name in self.variables
        }

    def evaluate(self, variables: Variables) -> Any:
        """Return Categories, or a dict from column suffix to finite floats, on complete rows."""
        values = self.compute_raw_values(variables)
        if isinstance(values, Categories):
            return values
        if not self.variables or np.isscalar(values):
            raise FormulaError(f"{self.code!r} is constant. Remove it from the formula.")
        if not isinstance(values, dict | list) and 0 in getattr(values, "shape", [0]):
            raise FormulaError(
                f"{self.code!r} gives no column of values. Give a polynomial a positive degree, "
                "and follow groupby() or rolling() with a method such as shift() or mean()."
            )
        if isinstance(values, dict):  # the columns of a spline basis
            return {
                f"[{key}]": to_finite_array(column, self.code) for key, column in values.items()
            }
        if is_factor(values) or np.asarray(values).dtype.kind not in "fiub":
            return make_categories(values)
        floats = to_finite_array(values, self.code)
        if floats.ndim == 1:
            return {"": floats}
        return {f"[{j}]": column for j, column in enumerate(floats.T, start=1)}

    def compute_labels(self, variables: Variables) -> Any:
        """Return its values for use as the levels of a factor or fixed effect."""
        values = self.compute_raw_values(variables)
        return values.values if isinstance(values, Categories) else values

    def compute_raw_values(self, variables: Variables) -> Any:
        """Return what the tree evaluates to, with no conversion or check of the result."""
        if is_call(self.tree, "Q"):
            return variables[self.variables[0]]
        try:
            with np.errstate(all="ignore"):  # `evaluate` reports values that are not finite
                return evaluate_node(self.tree, variables, self.transform_state)
        except (TypeError, ValueError, AttributeError, LookupError, ArithmeticError) as error:
            cause = str(error).rstrip(".")
            text_names = [name for name in self.variables if is_factor(variables.get(name))]
            if text_names and isinstance(error, TypeError):
                cause = f"{text_names[0]!r} must be numeric, but holds text or categories"
            raise FormulaError(f"Cannot compute {self.code!r}: {cause}.") from None


type Product = tuple[Expression, ...]  # one term as it is written; the intercept is ()


def format_product(product: Product) -> str:
    return ":".join(expression.code for expression in product)


def make_variable_expression(name: str) -> Expression:
    """Create the expression that is just the variable `name`."""
    return Expression(name, ast.Call(ast.Name("Q"), [ast.Constant(name)], []))


def is_call(node: ast.AST, function: str) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", None) == function


def find_variables(tree: ast.AST) -> list[str]:
    lookups: list[Any] = [node for node in ast.walk(tree) if is_call(node, "Q")]
    return list(dict.fromkeys(lookup.args[0].value for lookup in lookups))


def split_product(node: ast.expr) -> list[ast.expr]:
    """List the operands of a product. Division by a constant does not make it a ratio."""
    match node:
        case ast.Call(ast.Name("I"), [operand]) | ast.UnaryOp(ast.USub(), operand):
            return split_product(operand)
        case ast.BinOp(left, ast.Mult(), right):
            return split_product(left) + split_product(right)
        case ast.BinOp(left, ast.Div(), right) if not find_variables(right):
            return split_product(left)
    return [node]
