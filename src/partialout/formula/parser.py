"""Parsing a formula into its response, its terms and its fixed effects."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import formulaic
import pandas as pd
from formulaic.errors import FormulaicError

from ..errors import FormulaError, InvalidArgumentError
from . import syntax
from .columns import quote_name
from .compiler import QUOTED_NAME, Compiler
from .expressions import Expression, Product, make_variable_expression
from .expressions import format_product as format_product

TermCodes = list[tuple[str, ...]]  # each term as the code of its expressions
DOTTED_NAME = re.compile(r"[^\W\d][\w.]*")


@dataclass(frozen=True)
class Formula:
    """A parsed formula.

    Attributes:
        response: The left-hand side.
        terms: The right-hand side's terms, with () for the intercept.
        absorbed: The fixed effects after the |.
        tool: "partialout" or "statsmodels", whichever runs the text; "arrays" if there was none.
        response_level: For a GLM of a text or boolean response, the level that is coded as 1.
    """

    response: Expression
    terms: list[Product]
    absorbed: list[Product]
    tool: str = "partialout"
    response_level: str | None = None

    @property
    def expressions(self) -> list[Expression]:
        """The expressions of the terms, each once."""
        return list(dict.fromkeys(expression for term in self.terms for expression in term))

    @property
    def response_label(self) -> str:
        """The response as a header or an axis names it: "y", or "cured = no"."""
        level = self.response_level
        return self.response.code if level is None else f"{self.response.code} = {level}"

    @property
    def numpy(self) -> str:
        """What this formula's tool needs before a function such as log."""
        return "" if self.tool == "partialout" else "np."

    def format_variable(self, name: str) -> str:
        """Write a variable as this formula's tool needs it."""
        if any(name in expression.derived for expression in [self.response, *self.expressions]):
            return f"I({name})"
        if self.tool == "partialout" or quote_name(name) == name:
            return quote_name(name)
        return f"Q({name!r})"

    def format_term(self, product: Product, joint: str = ":") -> str:
        """Write a product of expressions, separated by `joint`."""
        return joint.join(
            self.format_variable(e.code)
            if e.variables == [e.code] and e.code not in e.derived
            else e.code
            for e in product
        )

    def rewrite(self, terms: list[str], response: str | None = None) -> str:
        """Return the text of this formula with other `terms`, and optionally another `response`."""
        left = response or self.format_term((self.response,))
        right = " + ".join(terms if () in self.terms else ["0", *terms])
        effects = " + ".join(self.format_term(product, "^") for product in self.absorbed)
        return f"{left} ~ {right} | {effects}" if effects else f"{left} ~ {right}"


def parse_formula(text: str, data: pd.DataFrame) -> Formula:
    """Parse `text`. Summaries such as x.mean(), and the meaning of ".", come from `data`."""
    if not isinstance(text, str):
        raise InvalidArgumentError(
            f"formula must be a string such as 'y ~ x'; got {type(text).__name__}. "
            "The formula comes first, and then the data."
        )
    # formulaic misparses some quoted names inside calls, so it is given placeholders for them.
    quoted = [name for name in QUOTED_NAME.findall(text) if quote_name(name) != name]
    placeholders = {name: f"_name{index}_" for index, name in enumerate(quoted)}
    plain = QUOTED_NAME.sub(lambda name: placeholders.get(name[1], name[1]), text)
    columns = tuple(placeholders.get(name, name) for name in data.columns)
    names = {placeholder: name for name, placeholder in placeholders.items()}

    def restore_names(code: str) -> str:
        return re.sub(r"\w+", lambda w: f"`{names[w[0]]}`" if w[0] in names else w[0], code)

    @cache
    def compile_expression(code: str) -> Expression:
        if code in columns or code.isidentifier():
            return make_variable_expression(names.get(code, code))
        return Compiler(data).compile_expression(restore_names(code))

    try:
        response, *sides = parse_sides(plain, columns)
        terms, effects = ([tuple(map(compile_expression, t)) for t in side] for side in sides)
        if effects and () not in terms:  # fixed effects always hold a constant
            terms.insert(0, ())
        return Formula(compile_expression(response), terms, effects)
    except (FormulaicError, SyntaxError) as error:
        cause = restore_names(str(error).splitlines()[0].rstrip("."))
        remedy = "Put arithmetic inside I(), as I(x**2), and backticks around unusual names."
        if re.search(r"\)\.\w", plain):
            remedy = "Put a chain of methods inside I(), as I(x.groupby(firm).shift())."
        if unquoted := [n for n in data.columns if quote_name(n) != n and n in plain]:
            remedy = f"Put backticks around the name: `{max(unquoted, key=len)}`."
        raise FormulaError(f"Cannot read the formula {text!r}: {cause}. {remedy}") from None
    except FormulaError as error:
        raise FormulaError(restore_names(str(error))) from None


@lru_cache(maxsize=256)  # a simulation fits one formula many times
def parse_sides(text: str, columns: tuple[str, ...]) -> tuple[str, TermCodes, TermCodes]:
    """Return the code of the response, of the terms and of the fixed effects."""
    syntax.validate_foreign_syntax(text)
    left, right, fixed = syntax.split_formula(text)
    syntax.validate_response(left)
    effects: TermCodes = []
    if fixed is not None:
        syntax.validate_fixed_effects(fixed)
        fixed = ":".join(syntax.split_at_operator(fixed, "^"))  # fixest's firm^year
        syntax.validate_operators(fixed, [])
        effects = [term for term in parse_terms(fixed, []) if term]
    responses = parse_terms(left, [])[1:] if not left.strip().isidentifier() else [(left.strip(),)]
    if len(responses) != 1:
        raise FormulaError(f"A formula needs one response before the ~; got {text!r}.")
    excluded = {*DOTTED_NAME.findall(left), *(term[0] for term in effects if len(term) == 1)}
    excluded |= {name.split(".")[0] for name in excluded if name not in columns}  # y.shift()
    available = [name for name in columns if name not in excluded]
    syntax.validate_operators(right, available)
    terms = parse_terms(right, available)
    if not terms and not effects:
        raise FormulaError(f"{text!r} has no terms. Name a predictor after the ~.")
    return responses[0][0], terms, effects


def parse_terms(code: str, available: list[str]) -> TermCodes:
    """Expand one side of a formula with formulaic. A "." stands for the `available` columns."""
    context = {syntax.AVAILABLE_COLUMNS_KEY: available}
    formula: Any = formulaic.Formula.from_spec(code, context=context)
    return [tuple(factor.expr for factor in term.factors if term.degree) for term in formula]
