"""The design: a response, a matrix of predictors, and which columns make each term."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..errors import make_unknown_name_error
from ..linalg.arrays import ALL_ROWS, Array, Rows, stack_columns
from ..linalg.dependence import Dependence
from ..linalg.factors import compact_codes, is_nested
from ..linalg.fixed_effects import FixedEffects
from ..linalg.least_squares import solve_least_squares
from .columns import encode_groups, is_factor, read_column, to_finite_array
from .dependence_columns import DependenceColumns
from .encoding import Encoder, multiply_columns
from .expressions import Expression, is_call
from .parser import Formula
from .terms import Term, group_by_predictor


@dataclass(frozen=True, eq=False)
class Design:
    """The n rows and p columns of a fit.

    Attributes:
        X: (n, p). With a constant, the other columns are centred, which keeps the fit accurate.
        column_means: (p,), what was subtracted from each column.
        written_terms: One for each term of the formula; `terms` has one for each predictor.
        variables: The columns that the model reads, on the n rows, indexed from 0.
        index: The caller's labels of the n rows.
        table: The caller's whole table, for splitting a plot by any column.
        used: True for each row of `table` that is among the n.
        absorbed_codes: For each fixed effect, (n,) codes from 0.
        dropped_rows_note: How many rows were not used, and why.
        dependence_columns: The cluster and time columns; unnamed in a statsmodels result.
        inestimable_columns: The names of columns that were removed, such as empty cells.
        encoder: The levels and contrasts that built X; None if statsmodels built it.
    """

    formula: Formula
    y: Array
    X: Array
    column_names: list[str]
    column_means: Array
    written_terms: list[Term]
    variables: dict[str, pd.Series]
    index: pd.Index
    weights: Array | None
    dependence: Dependence
    table: pd.DataFrame
    used: Array
    absorbed_codes: list[Array] = field(default_factory=list)
    dropped_rows_note: str = ""
    dependence_columns: DependenceColumns = DependenceColumns()
    inestimable_columns: tuple[str, ...] = ()
    encoder: Encoder | None = None

    def __getstate__(self) -> dict[str, Any]:
        """Pickle only the variables that the model uses."""
        all_rows = np.ones(len(self.y), dtype=bool)
        return vars(self) | {"table": pd.DataFrame(self.variables), "used": all_rows}

    @property
    def has_constant(self) -> bool:
        return () in self.formula.terms

    @cached_property
    def terms(self) -> list[Term]:
        """A term for each predictor. An interaction belongs to each of its predictors."""
        return group_by_predictor(self.written_terms, self.X, self.variables)

    def find_term(self, name: str) -> Term:
        """Find a predictor's term by its own name, ignoring spaces, or by its variable's."""
        compact = str(name).replace(" ", "")
        for terms in (
            [term for term in self.terms if term.name == name],
            [term for term in self.terms if term.name.replace(" ", "") == compact],
            [term for term in self.terms if name in term.predictors],
        ):
            if terms:
                return terms[0]
        hint = "An interaction shows in its predictors' panels: use by=." if ":" in compact else ""
        raise make_unknown_name_error("term", name, [term.name for term in self.terms], hint)

    def get_column(self, name: str) -> pd.Series:
        """Return a variable of the model, or any other column of the table, on the rows used."""
        if name in self.variables:
            return self.variables[name]
        return read_column(self.table, name, as_levels=True)[self.used].reset_index(drop=True)

    def is_factor(self, name: str) -> bool:
        """Return whether a variable enters the model by its levels."""
        trees = (e.tree for e in self.formula.expressions if e.predictor == name)
        return is_factor(self.variables.get(name)) or any(is_call(tree, "C") for tree in trees)

    def get_term_columns(self, term: Term) -> Array:
        return self.X[:, term.columns]

    def count_nested_effects(self) -> int:
        """Count the coefficients, beyond the constant, of factors nested in the clusters."""
        clusters = self.dependence.cluster_codes
        names = [term.variable for term in self.written_terms if term.kind == "factor"]
        factors = [encode_groups(self.variables[name]) for name in names]
        nested = [
            f for f in self.absorbed_codes + factors if any(is_nested(f, c) for c in clusters)
        ]
        return FixedEffects(nested).rank - 1 if nested else 0

    def get_predictor_values(self, term: Term) -> Array:
        """Return the (n,) values that a numeric term or a curve is plotted against."""
        if term.kind == "numeric":
            return self.X[:, term.columns[0]] + self.column_means[term.columns[0]]
        return to_finite_array(self.get_column(term.variable), term.name)

    def find_interactions(self, term: Term) -> list[Term]:
        products = (other for other in self.written_terms if other.kind == "interaction")
        return [other for other in products if set(term.predictors) & set(other.predictors)]

    def build_component_columns(
        self, term: Term, rows: Rows = ALL_ROWS
    ) -> tuple[list[int], list[Array]]:
        """Return the indices of the coefficients in a term's component, and their (n,) columns.

        With x*z in the model, the coefficient of x:z multiplies x times z's mean over `rows`.
        """
        indices, columns = list(term.columns), [self.X[:, j] for j in term.columns]
        for interaction in self.find_interactions(term):
            parts = interaction.parts
            own = self.multiply_parts([p for p in parts if p.predictor in term.predictors])
            other = self.multiply_parts([p for p in parts if p.predictor not in term.predictors])
            # However the factors are coded, each column is a linear combination of these products.
            products = stack_columns([own * column[:, None] for column in other.T])
            new_indices = list(interaction.columns)
            uncentered = self.X[:, new_indices] + self.column_means[new_indices]
            combinations = solve_least_squares(products, uncentered).coefficients
            averaging = np.kron(other[rows].mean(axis=0), np.eye(own.shape[1]))
            indices += new_indices
            columns += list((own @ averaging @ combinations).T)
        return indices, columns

    def multiply_parts(self, parts: list[Expression]) -> Array:
        """Return every product of these expressions' columns, with a dummy for every level."""
        values = {part: part.evaluate(self.variables) for part in parts}
        products = multiply_columns(dict.fromkeys(parts, False), values)
        return stack_columns([column for _, column in products])

    def select_rows(self, keep: Array) -> Design:
        """Return the same columns and terms, on the rows where `keep` is true."""
        used = self.used.copy()
        used[self.used] = keep
        subset = replace(
            self,
            y=self.y[keep],
            X=np.asfortranarray(self.X[keep]),
            variables={k: v[keep].reset_index(drop=True) for k, v in self.variables.items()},
            index=self.index[keep],
            weights=None if self.weights is None else self.weights[keep],
            dependence=self.dependence.select_rows(keep),
            used=used,
            absorbed_codes=[compact_codes(codes[keep]) for codes in self.absorbed_codes],
        )
        vars(subset)["terms"] = self.terms
        return subset

    def drop_columns(self, columns: list[int]) -> Design:
        """Return the design without `columns`, which the data cannot estimate."""
        kept = {j: k for k, j in enumerate(np.delete(range(len(self.column_names)), columns))}
        terms = [
            replace(term, columns=tuple(kept[j] for j in term.columns if j in kept))
            for term in self.written_terms
        ]
        return replace(
            self,
            X=np.asfortranarray(self.X[:, list(kept)]),
            column_names=[self.column_names[j] for j in kept],
            column_means=self.column_means[list(kept)],
            written_terms=[term for term in terms if term.columns],
            inestimable_columns=tuple(self.column_names[j] for j in columns),
        )


def center_columns(X: Array, names: list[str], has_constant: bool) -> Array:
    """Subtract from each column but the intercept its mean, in place. Return the means."""
    means = X.mean(axis=0) * [has_constant and name != "Intercept" for name in names]
    X -= means
    return means
