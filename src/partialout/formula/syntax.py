"""Rejecting formula syntax that would lose part of a model, or that belongs to R or fixest."""

import re
from typing import Any

from formulaic.parser import DefaultFormulaParser
from formulaic.parser.algos import tokenize
from formulaic.parser.types import ASTNode, Token

from ..errors import FormulaError
from ..formatting import format_names

AVAILABLE_COLUMNS_KEY = "__formulaic_variables_available__"
STRING_LITERAL = re.compile(r"'[^']*'|\"[^\"]*\"")
LAG_REMEDY = "Sort the rows by time, and write I(x.groupby(unit).shift(1)) or I(x.diff())."
NATURAL_SPLINE = "cr(x, df=4, constraints='center')"

# Keys are regular expressions for a function's name.
FOREIGN_FUNCTIONS = {
    r"(as\.)?(factor|ordered|character)": "Write C(x).",
    r"relevel|ref": "Write C(x, Treatment('reference level')).",
    r"i": "Write C(x), C(x, Treatment(reference)) or C(x):z.",
    r"interaction": "Write C(a):C(b), or a^b after the |.",
    r"(splines::)?ns|rcs": f"A natural cubic spline is {NATURAL_SPLINE}.",
    r"s|te|ti|lo|pspline": f"Penalized terms are not supported. Use a spline: {NATURAL_SPLINE}.",
    r"offset": "Subtract it from the response, as I(y - z) ~ x, or use smf.glm(..., offset=).",
    r"l|f|d|L|lag|lead|diff": LAG_REMEDY,
    r"c": "Write a list in square brackets, as knots=[1, 2].",
    r"cbind|c?sw0?|mvsw": "Fit one model at a time, with one response.",
    r"ifelse": "Write np.where(condition, a, b).",
    r"pmax|pmin": "Write np.maximum(a, b) or np.minimum(a, b).",
    r"mean|median|sd|var|min|max|sum|quantile": "Use the method, as I(x - x.mean()) or x.std().",
    r"(pd\.)?q?cut": "Write C(np.digitize(x, [10, 20])).",
    r"as\.(numeric|integer|double)": "Write x.astype(float).",
    r"is\.na": "Write x.isna().",
    r"ln": "Write log(x).",
    r"asinh": "Write np.arcsinh(x).",
    r"floor|ceil|round|sign|tan|tanh|expm1": "Put np. before it, as np.floor(x).",
    r"standardize": "Write scale(x).",
}
FOREIGN_OPERATORS = {
    r"%in%": "Write a:b for a nested term, or x.isin([1, 2]) for membership.",
    r"%%|%/%": "Write I(x % 2) for a remainder, and I(x // 2) for a quotient.",
    r"&&|(?<=\))\s*\|\||!(?!=)": "Use &, | and ~ inside I(), as I((x > 0) & ~(z > 0)).",
    r"\w+\$\w+": "Name the column alone, and pass its table as data.",
    r"\w+::": "Leave out the R package's name.",
}
FOREIGN_SYNTAX = [
    *((re.compile(rf"(?<![\w.])(?:{k})\s*\("), v) for k, v in FOREIGN_FUNCTIONS.items()),
    *((re.compile(k), v) for k, v in FOREIGN_OPERATORS.items()),
]


def validate_foreign_syntax(text: str) -> None:
    """Give the equivalent of an R or fixest construct. `text` has no names in backticks."""
    code = STRING_LITERAL.sub("''", text)
    for pattern, remedy in FOREIGN_SYNTAX:
        if match := pattern.search(code):
            construct = match[0] + ")" * match[0].endswith("(")
            raise FormulaError(f"{construct} is not supported in a formula. {remedy}")


def split_at_operator(text: str, symbol: str) -> list[str]:
    """Split `text` at each `symbol` that is outside brackets and quotes."""
    masked = STRING_LITERAL.sub(lambda literal: " " * len(literal[0]), text)
    parts, depth, start = [], 0, 0
    for index, character in enumerate(masked):
        depth += (character in "([{") - (character in ")]}")
        if character == symbol and depth == 0:
            parts.append(text[start:index])
            start = index + 1
    return [*parts, text[start:]]


def split_formula(text: str) -> tuple[str, str, str | None]:
    """Return the text of the response, of the terms, and of the fixed effects if there are any."""
    left, *rights = split_at_operator(text, "~")
    if rights and "~" in STRING_LITERAL.sub("", re.sub(r"\w\(.*\)", "", text.partition("~")[2])):
        raise FormulaError(
            "Instrumental variables, as in 'y ~ x | d ~ z', are not supported. "
            "Use pyfixest or linearmodels for two-stage least squares."
        )
    if len(rights) != 1 or not left.strip() or not rights[0].strip():
        raise FormulaError(f"A formula has the form 'y ~ x + z' or 'y ~ x | firm'; got {text!r}.")
    right, *fixed = split_at_operator(rights[0], "|")
    if len(fixed) > 1:
        raise FormulaError(
            f"A formula has at most one |, before its fixed effects; got {text!r}. "
            "Join fixed effects with +, and give clusters as cluster=."
        )
    return left, right, fixed[0] if fixed else None


def validate_response(code: str) -> None:
    """Reject a - b ~ x, which is arithmetic in R, but a set operation on terms in formulaic."""
    tokens = [token for token in tokenize(code) if token.token not in "()"]
    if any(token.kind is token.Kind.OPERATOR for token in tokens):
        arithmetic = code.strip().replace("^", "**")
        raise FormulaError(
            f"A formula needs one response; got {code.strip()!r}. "
            f"Put arithmetic inside I(), as I({arithmetic})."
        )


def validate_fixed_effects(code: str) -> None:
    if varying_slope := re.search(r"([\w.^]+)\s*\[+([^\]]*)\]+", code):
        factor, slope = varying_slope[1], varying_slope[2].split(",")[0].strip()
        dummies = ":".join(f"C({name})" for name in factor.split("^"))
        raise FormulaError(
            f"Varying slopes, as in {varying_slope[0]!r}, cannot be absorbed. "
            f"Write 'y ~ x + {dummies}:{slope} | {factor}'."
        )
    if "." in code.split():
        raise FormulaError("The . cannot stand for fixed effects. Name them after the |.")


def validate_operators(code: str, available: list[str]) -> None:
    """Reject an operator between terms that reads as arithmetic, but does none.

    Args:
        code: The terms, or the fixed effects.
        available: The columns that "." stands for.
    """
    if not re.search(r"[-*/^:|]", code):
        return
    if any(token.token in ("|", "||") for token in tokenize(code)):
        raise FormulaError(
            "Random effects, as in (1 | group), are not supported. "
            "Absorb the groups as fixed effects: 'y ~ x | group'."
        )
    context = {AVAILABLE_COLUMNS_KEY: available, "__formulaic_variables_used_lhs__": []}
    nodes: list[Any] = [DefaultFormulaParser().get_ast(code, context=context)]
    while nodes:
        if isinstance(node := nodes.pop(), ASTNode):
            validate_operator(node, context)
            nodes += node.args


def validate_operator(node: Any, context: dict[str, Any]) -> None:
    def expand_terms(operand: Any) -> set[Any]:
        return set(operand.to_terms(context=context))

    symbol = node.operator.symbol
    numbers = [a.token for a in node.args if isinstance(a, Token) and a.kind is Token.Kind.VALUE]
    if symbol in ("**", "^"):
        base, exponent = node.args
        is_whole = isinstance(exponent, Token) and exponent.token.isdigit()
        is_power = not is_whole or len(expand_terms(base)) == 1  # else as in (a + b)**2
    else:
        operands = list(map(expand_terms, node.args)) if symbol in ("*", ":") else []
        is_power = bool(operands) and len(operands[0] | operands[1]) == 1  # x * x
    if is_power:
        raise FormulaError(
            f"In a formula, {symbol} does not raise a number to a power. "
            "Write powers inside I(), as I(x**2)."
        )
    if numbers and symbol in ("*", "/", ":") or symbol in ("+", "-") and set(numbers) - {"1"}:
        raise FormulaError(
            f"In a formula, {symbol} combines terms, so it cannot apply to {numbers[-1]}. "
            f"Put arithmetic inside I(), as I(x {symbol.replace(':', '*')} {numbers[-1]})."
        )
    if symbol == "-" and getattr(node.args[-1], "token", None) != "1":
        removed = expand_terms(node.args[-1])
        if len(node.args) == 1 or not removed & expand_terms(node.args[0]):
            raise FormulaError(
                f"In a formula, - removes a term, but {format_names(sorted(map(str, removed)))} "
                "is not among the terms before it. For a difference, write I(a - b)."
            )
