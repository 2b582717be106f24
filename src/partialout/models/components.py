"""A term's component: its part of the fitted values."""

import numpy as np

from ..formula.terms import Term
from ..linalg.arrays import ALL_ROWS, Array, Rows, stack_columns
from .fit import Fit


def build_component_basis(model: Fit, term: Term, rows: Rows = ALL_ROWS) -> tuple[list[int], Array]:
    """Return the indices of a term's k coefficients, and the (n, k) centred columns they multiply.

    An interaction's other predictors are averaged over `rows`.
    """
    column_indices, columns = model._design.build_component_columns(term, rows)
    basis = stack_columns(columns)
    basis -= basis.mean(axis=0)
    return column_indices, basis


def compute_component(model: Fit, term: Term, rows: Rows = ALL_ROWS) -> Array:
    """Return a term's (n,) centred component, with its interactions averaged over `rows`."""
    column_indices, basis = build_component_basis(model, term, rows)
    return np.dot(basis, model._estimates[column_indices])


def compute_component_mean(model: Fit, term: Term) -> float:
    """Return what centring subtracts from a term's component: b times the mean of x."""
    column_indices, columns = model._design.build_component_columns(term)
    means = np.mean(columns, axis=1)
    means[: len(term.columns)] += model._design.column_means[list(term.columns)]
    return float(means @ model._estimates[column_indices])


def compute_mean_row(model: Fit) -> Array:
    """Return the weighted mean of each centred column; zero if there are fixed effects."""
    weights = np.ones(model.n) if model._design.weights is None else model._design.weights
    return weights @ model._solution.X / weights.sum()
