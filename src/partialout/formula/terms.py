"""Terms: the groups of design columns that belong to one predictor."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..errors import IdentificationError
from ..linalg.arrays import Array, compute_column_norms
from .columns import is_factor
from .evaluation import Variables
from .expressions import Expression, Product, format_product, is_call

Kind = Literal["numeric", "factor", "curve", "interaction"]
SAMPLE_ROW_COUNT = 200  # enough to rule out nearly every pair of columns as a number and its square
MIN_ROW_COUNT = 10  # with fewer, a cubic may fit an unrelated column by chance
POLYNOMIAL_TOLERANCE = 1e-3  # of the nonlinear part's norm; allows for rounding in a stored file


@dataclass(frozen=True)
class Term:
    """A numeric term is one column, such as x or log(x). A curve is several in one predictor.

    Attributes:
        name: Its code, or its variable's name if it merges several terms of the formula.
        columns: Its column indices in the design matrix.
        kind: How it is plotted and tested.
        predictors: The variables involved. A curve is plotted against the first.
        written: The terms of the formula that it stands for.
    """

    name: str
    columns: tuple[int, ...]
    kind: Kind
    predictors: tuple[str, ...]
    written: tuple[Product, ...] = ()

    @property
    def variable(self) -> str:
        return self.predictors[0]

    @property
    def parts(self) -> list[Expression]:
        """The expressions that an interaction multiplies together."""
        return [part for expression in self.written[0] for part in expression.multiplicands()]


def describe_term(product: Product, columns: Iterable[int], variables: Variables) -> Term:
    """Classify the term of a formula whose design columns have the indices `columns`."""
    term = Term(format_product(product), tuple(columns), "numeric", (), (product,))
    term = replace(term, predictors=tuple(dict.fromkeys(part.predictor for part in term.parts)))
    column_count, values = len(term.columns), variables.get(term.variable)
    if len(term.predictors) > 1 or values is None and column_count > 1:
        return replace(term, kind="interaction")
    if values is None:
        return term
    if is_factor(values) or is_call(product[0].tree, "C") and values.nunique() <= column_count + 1:
        return replace(term, kind="factor")
    if column_count > 1 and values.nunique() <= column_count:
        raise IdentificationError(
            f"{term.name!r} has {column_count} columns, but its variable has only "
            f"{values.nunique()} distinct values. Use a lower degree."
        )
    return replace(term, kind="curve") if column_count > 1 else term


def group_by_predictor(written_terms: list[Term], X: Array, variables: Variables) -> list[Term]:
    """Merge terms in one predictor, such as x and I(x**2): neither can vary without the other."""
    numeric_terms = [term for term in written_terms if term.kind == "numeric"]
    bases = find_stored_powers(numeric_terms, X, variables)
    groups: dict[str, list[Term]] = {}
    for term in written_terms:
        if term.kind != "interaction":
            groups.setdefault(bases.get(term.variable, term.variable), []).append(term)
    terms = [merge_terms(name, group) for name, group in groups.items()]
    interactions = (term for term in written_terms if term.kind == "interaction")
    for part in (part for term in interactions for part in term.parts):
        name = part.predictor
        if name in variables and not any(name in term.predictors for term in terms):
            has_levels = is_factor(variables[name]) or is_call(part.tree, "C")
            terms.append(Term(name, (), "factor" if has_levels else "curve", (name,)))
    return terms


def merge_terms(name: str, group: list[Term]) -> Term:
    if len(group) == 1:
        return group[0]
    return Term(
        name,
        tuple(column for term in group for column in term.columns),
        "factor" if all(term.kind == "factor" for term in group) else "curve",
        tuple(dict.fromkeys([name, *(term.variable for term in group)])),
        tuple(product for term in group for product in term.written),
    )


def find_stored_powers(terms: list[Term], X: Array, variables: Variables) -> dict[str, str]:
    """Map each predictor that the table stores as a square or cube of another to that other."""
    columns = np.array([term.columns[0] for term in terms], dtype=int)
    sample = X[:: max(len(X) // SAMPLE_ROW_COUNT, 1), columns]
    bases: dict[str, str] = {}
    for term, x in zip(terms, sample.T, strict=True):
        if term.variable in bases or term.variable not in variables:
            continue
        for k in np.flatnonzero(detect_polynomials(sample, x)):
            other = terms[k].variable
            is_candidate = other != term.variable and other not in bases.values()
            if is_candidate and detect_polynomials(X[:, columns[[k]]], X[:, term.columns[0]])[0]:
                bases.setdefault(other, term.variable)
    return bases


def detect_polynomials(columns: Array, x: Array) -> Array:
    """Return, for each of the (n, k) `columns`, whether it is a quadratic or cubic in `x`."""
    Q, R = np.linalg.qr(np.vander((x - x.mean()) / (x.std() or 1), 4, increasing=True))
    if len(x) < MIN_ROW_COUNT or abs(R[2, 2]) < 1e-8:  # the latter if x is a dummy variable
        return np.zeros(columns.shape[1], dtype=bool)
    coefficients = Q.T @ columns
    residual_norms = compute_column_norms(columns - Q @ coefficients)
    is_exact = residual_norms < POLYNOMIAL_TOLERANCE * compute_column_norms(coefficients[2:])
    return is_exact & (np.ptp(columns, axis=0) > 0)
