"""From the values of a formula's expressions to named columns: contrasts and their products.

formulaic's ModelSpec decides which factors drop a level, and its contrasts give the coding and
the names. The columns are filled in here, straight into the matrix that is fitted: formulaic's
materializer builds every dummy, multiplies by the contrasts and copies the result, which at
400,000 rows adds about 60% to the time of a whole fit.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from formulaic import Formula, ModelSpec
from formulaic.errors import FormulaicError
from formulaic.transforms import ContrastsRegistry

from ..errors import FormulaError, SizeLimitError
from ..linalg.arrays import ALL_ROWS, Array
from .columns import encode_levels, quote_name, to_finite_array
from .evaluation import Variables
from .expressions import Expression, Product, format_product
from .functions import Categories

MAX_COLUMN_COUNT = 5_000
MAX_CELL_COUNT = 500_000_000  # 4 GB of floats

Values = Mapping[Expression, Any]  # the results of Expression.evaluate
Coding = dict[Expression, bool]  # for each expression in a block: whether it drops a level


@dataclass(frozen=True, eq=False)
class Encoder:
    """What a fit records to build the same columns for other rows.

    Means, scales and knots are in the expressions' `transform_state`.

    Attributes:
        terms: The products of expressions, with () for the intercept.
        factors: The levels and contrasts of each expression that is a factor, with no rows.
    """

    terms: list[Product]
    factors: dict[Expression, Categories]

    @classmethod
    def from_values(cls, terms: list[Product], values: Values) -> Encoder:
        factors = {
            expression: Categories(value.values[:0].copy(), value.contrasts)
            for expression, value in values.items()
            if isinstance(value, Categories)
        }
        return cls(terms, factors)

    def encode_variables(self, variables: Variables, row_count: int) -> tuple[Array, list[str]]:
        """Return the uncentred columns for complete rows of `variables`, and their names."""
        expressions = dict.fromkeys(expression for term in self.terms for expression in term)
        values = {expression: self.evaluate(expression, variables) for expression in expressions}
        return build_matrix(self.terms, values, row_count)[:2]

    def evaluate(self, expression: Expression, variables: Variables) -> Any:
        if recorded := self.factors.get(expression):
            labels = expression.compute_labels(variables)
            codes = encode_levels(labels, recorded.values.categories, expression.code)
            factor = pd.Categorical.from_codes(codes, dtype=recorded.values.dtype)
            return Categories(factor, recorded.contrasts)
        values = expression.evaluate(variables)
        if isinstance(values, Categories):
            to_finite_array(values.values, expression.code)  # raises: the fit had numbers here
        return values


def build_matrix(
    terms: list[Product], values: Values, row_count: int
) -> tuple[Array, list[str], list[range]]:
    """Return the (row_count, p) design matrix, its column names, and each term's column indices."""
    X = np.empty((row_count, validate_term_sizes(terms, values, row_count)), order="F")
    names: list[str] = []
    column_indices = []
    for codings in choose_codings(terms, values):
        start = len(names)
        for coding in codings:
            for name, column in multiply_columns(coding, values):
                X[:, len(names)] = column
                names.append(name or "Intercept")
        column_indices.append(range(start, len(names)))
    return X[:, : len(names)], names, column_indices


def choose_codings(terms: list[Product], values: Values) -> list[list[Coding]]:
    """List, for each term, the blocks of columns that add only what earlier terms do not span."""
    by_alias = {f"v{index}": expression for index, expression in enumerate(values)}
    factors = frozenset(a for a, e in by_alias.items() if isinstance(values[e], Categories))
    if not factors:
        return [[dict.fromkeys(term, False)] for term in terms]
    aliases = {expression: alias for alias, expression in by_alias.items()}
    alias_terms = tuple(tuple(aliases[expression] for expression in term) for term in terms)
    return [
        [{by_alias[alias]: is_reduced for alias, is_reduced in block} for block in blocks]
        for blocks in reduce_rank(alias_terms, factors)
    ]


@lru_cache(maxsize=256)
def reduce_rank(terms: tuple[tuple[str, ...], ...], factors: frozenset[str]) -> list[list[list]]:
    """Ask formulaic for each term's blocks, as lists of (variable, whether it drops a level).

    The answer depends only on which variables are `factors`, so two rows of data are enough.
    Terms are grouped by their numeric variables, since only those in one group can overlap, and
    a group with no factor needs no reduction.
    """
    groups: dict[frozenset[str], list[tuple[str, ...]]] = {}
    for term in terms:
        groups.setdefault(frozenset(term) - factors, []).append(term)
    blocks = {term: [[(name, False) for name in term]] for term in terms}
    coded = [term for group in groups.values() if any(map(factors.intersection, group))
             for term in group]  # fmt: skip
    names = {name for term in coded for name in term}
    sample = {name: pd.Categorical([0, 1]) if name in factors else [0.0, 1.0] for name in names}
    formula = Formula([":".join(term) or "1" for term in coded], _ordering="none")
    spec: Any = ModelSpec(formula, output="numpy").get_model_matrix(pd.DataFrame(sample)).model_spec
    for term, structure in zip(dict.fromkeys(coded), spec.structure, strict=True):
        blocks[term] = [
            [(scoped.factor.expr, scoped.reduced) for scoped in block.factors]
            for block in structure.scoped_terms
        ]
    return [blocks[term] for term in terms]


def multiply_columns(coding: Coding, values: Values) -> Iterator[tuple[str, Any]]:
    """Yield each product of one column from each expression. The first one varies fastest."""
    columns = [list_columns(e, values[e], is_reduced=coding[e]) for e in reversed(coding)]
    for parts in product(*columns):
        name = ":".join(name for name, _, _ in reversed(parts))
        yield name, reduce(np.multiply, [array[rows] for _, array, rows in parts] or [1.0])


def list_columns(
    expression: Expression, values: Any, *, is_reduced: bool
) -> list[tuple[str, Array, Any]]:
    """List (name, array, rows), where array[rows] is a column, so that no dummy is built early."""
    if not isinstance(values, Categories):
        return [(expression.code + suffix, column, ALL_ROWS) for suffix, column in values.items()]
    levels, codes = list(values.values.categories), values.values.codes.astype(np.intp)
    try:
        contrasts = resolve_contrasts(values.contrasts)
        matrix = contrasts.get_coding_matrix(levels, reduced_rank=is_reduced)
    except (FormulaicError, ValueError, TypeError, IndexError) as error:
        raise FormulaError(f"Cannot apply the contrasts of {expression.code!r}: {error}") from None
    template = contrasts.get_factor_format(levels, reduced_rank=is_reduced)
    return [
        (template.format(name=expression.code, field=level), column, codes)
        for level, column in zip(matrix.columns, matrix.to_numpy(float).T, strict=True)
    ]


def resolve_contrasts(contrasts: Any) -> Any:
    """Convert the second argument of C(), a class, instance, matrix or None, to an instance."""
    contrasts = ContrastsRegistry.treatment if contrasts is None else contrasts
    contrasts = contrasts() if isinstance(contrasts, type) else contrasts
    is_matrix = not hasattr(contrasts, "get_coding_matrix")
    return ContrastsRegistry.custom(contrasts) if is_matrix else contrasts


def validate_term_sizes(terms: Sequence[Product], values: Values, row_count: int) -> int:
    """Return an upper bound on the column count, after checking it against the limits.

    An expression that is not yet in `values` counts for its `basis_size`.
    """

    def count_columns(expression: Expression) -> int:
        value = values.get(expression, range(expression.basis_size))
        return len(value.values.categories if isinstance(value, Categories) else value)

    counts = {term: prod(map(count_columns, term)) for term in terms}
    widest, remedy = max(counts, key=counts.__getitem__), None
    if widest and all(isinstance(values.get(expression), Categories) for expression in widest):
        effects = "^".join(quote_name(expression.predictor) for expression in widest)
        remedy = f"Absorb it as fixed effects instead: 'y ~ x | {effects}'."
    total = sum(counts[term] for term in terms)
    validate_design_size(row_count, total, format_product(widest), counts[widest], remedy)
    return total


def validate_design_size(
    row_count: int, column_count: int, term: str, term_column_count: int, remedy: str | None = None
) -> None:
    """Reject a design past the limits, naming its widest `term`."""
    if column_count > MAX_COLUMN_COUNT or row_count * column_count > MAX_CELL_COUNT:
        raise SizeLimitError(
            f"The design would have {row_count:,} rows and up to {column_count:,} columns, "
            f"{term_column_count:,} of them for {term!r}. The limit is {MAX_COLUMN_COUNT:,} "
            f"columns and {MAX_CELL_COUNT:,} cells. "
            f"{remedy or 'Give that term fewer columns, or drop it.'}"
        )
