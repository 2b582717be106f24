"""The fitted rows with one variable set to other values, for effect curves and average slopes."""

from typing import Any

import numpy as np
import pandas as pd

from ..errors import InvalidArgumentError, UnsupportedModelError, make_unknown_name_error
from ..formatting import format_names
from ..formula.columns import to_factor, to_finite_array
from ..formula.design import Design
from ..formula.terms import Term
from ..linalg.arrays import ALL_ROWS, Array, Rows
from ..linalg.splines import select_spaced_values
from .fit import Fit
from .prediction import validate_change

RELATIVE_STEP = 1e-5  # of a central difference: about the cube root of the machine epsilon
MIN_RELATIVE_SCALE = 1e-4  # near x = 0, the step is relative to this fraction of x's SD
MAX_SECANT_GROWTH = 3
MAX_BATCH_ROW_COUNT = 100_000


class FocalVariable:
    """A variable whose effect is estimated, and the q design columns that depend on it.

    Attributes:
        values: Its (n,) values in the fitted rows.
        levels: If it is a factor or has two values, its distinct values in order; else None.
        column_indices: The indices of those q columns.
    """

    def __init__(self, model: Fit, name: str) -> None:
        design = model._design
        validate_focal_variable(design, name)
        self.name, self._model = name, model
        self.values = design.variables[name]
        self._stored_powers = fit_stored_powers(design, name)
        changed = {name, *self._stored_powers}
        self._terms = [term for term in design.written_terms if changed & list_variables(term)]
        self.column_indices = [j for term in self._terms for j in term.columns]
        self._moderators = sorted(set().union(*map(list_variables, self._terms)) - changed)
        self.levels = find_levels(design, name)

    def parse_values(self, at: Any) -> Any:
        """Return the values `at` as an array of the variable's own type."""
        requested = [at] if np.isscalar(at) else list(at)
        if not requested:
            raise InvalidArgumentError(f"at must hold at least one value of {self.name!r}.")
        if self.levels is None or not self._model._design.is_factor(self.name):
            values = pd.to_numeric(pd.Series(requested), errors="coerce").to_numpy(float)
            if not np.isfinite(values).all():
                raise InvalidArgumentError(
                    f"at must hold finite numbers; got {format_names(requested)}."
                )
            return values
        indices = pd.Index(list(self.levels)).get_indexer(requested)
        if (indices < 0).any():
            unknown = str(requested[indices.argmin()])
            levels = [str(level) for level in self.levels]
            raise make_unknown_name_error(f"level of {self.name!r} called", unknown, levels)
        return self.levels[indices]

    def group_by_moderators(self, rows: Array) -> tuple[Array, Array]:
        """Group `rows` by the other variables that share a term with this one.

        Once the variable is set, its q columns are the same throughout a group. Without
        interactions there is one group, so a value costs one row instead of n.

        Returns:
            The index of one row in each group, and the group code of each of `rows`.
        """
        if not self._moderators:
            return rows[:1], np.zeros(len(rows), dtype=np.intp)
        variables = self._model._design.variables
        table = pd.DataFrame({name: variables[name].array[rows] for name in self._moderators})
        codes = table.groupby(self._moderators, sort=False, observed=True).ngroup().to_numpy()
        return rows[np.unique(codes, return_index=True)[1]], codes

    def iterate_columns(self, values: Any, rows: Array) -> Any:
        """Yield the (len(rows), q) columns with the variable set to each of `values` in turn."""
        batch_length = max(MAX_BATCH_ROW_COUNT // len(rows), 1)
        for start in range(0, len(values), batch_length):
            batch = values[start : start + batch_length]
            columns = self.encode(batch.repeat(len(rows)), np.tile(rows, len(batch)))
            yield from np.split(columns, len(batch))

    def encode(self, values: Any, rows: Rows = ALL_ROWS) -> Array:
        """Return the (m, q) columns of the m fitted `rows`, with the variable set to `values`."""
        changes = {name: power(values) for name, power in self._stored_powers.items()}
        X = self._model._row_encoder.encode_fitted(changes | {self.name: values}, rows).X
        return X[:, self.column_indices]

    def differentiate(self) -> Array:
        """Return the (n, q) derivatives of the columns, at each row's own value.

        They are central differences, one-sided at the ends of the observed range.
        """
        x = to_finite_array(self.values, self.name)
        for term in self._terms:
            if term.name != self.name and not self._has_bounded_slope(term.columns[0], x):
                raise UnsupportedModelError(
                    f"{term.name!r} jumps, or has an infinite slope, in {self.name!r}, so there "
                    "is no average slope. Compare two values with estimate_effect(at=[a, b])."
                )
        step = RELATIVE_STEP * np.abs(x).clip(MIN_RELATIVE_SCALE * x.std(), x.std())
        lower, upper = np.maximum(x - step, x.min()), np.minimum(x + step, x.max())
        return (self.encode(upper) - self.encode(lower)) / (upper - lower)[:, None]

    def _has_bounded_slope(self, j: int, x: Array) -> bool:
        """Whether column j's steepest secant converges as its interval is subdivided.

        Each subdivision multiplies it by 29 at a jump, and by 5 at a square root's origin.
        """
        design = self._model._design
        row = np.abs(design.X[:, j] + design.column_means[j]).argmax()  # no zero moderator here
        grid = select_spaced_values(np.unique(x), 200)
        steepest = []
        for _ in range(3):
            column = self.encode(grid, np.full(len(grid), row))[:, self.column_indices.index(j)]
            secants = np.abs(np.diff(column)) / np.diff(grid)
            i = secants.argmax()
            steepest.append(secants[i])
            grid = np.unique(np.linspace(grid[i], grid[i + 1], 30))
        return steepest[2] <= MAX_SECANT_GROWTH * steepest[1]


def list_variables(term: Term) -> set[str]:
    return {name for product in term.written for part in product for name in part.variables}


def validate_focal_variable(design: Design, name: str) -> None:
    validate_change(design.formula, name)
    for term in design.terms:
        if name in term.predictors[1:]:
            raise InvalidArgumentError(
                f"{name!r} is a stored power of {term.variable!r}, and cannot vary alone. "
                f"Ask for {term.variable!r}."
            )


def find_levels(design: Design, name: str) -> Any:
    """Return the distinct values of a factor or a binary variable in order; otherwise None."""
    values = design.variables[name]
    if not design.is_factor(name):
        x = to_finite_array(values, name)
        if not np.all((x == x.min()) | (x == x.max())):
            return None
    _, first_rows = np.unique(to_factor(values).codes, return_index=True)
    return values.array[first_rows]


def fit_stored_powers(design: Design, name: str) -> dict[str, np.polynomial.Polynomial]:
    """Return each column that the data store as a square or cube of `name`, as its function."""
    powers = {}
    for term in design.terms:
        for other in term.predictors[1:] if term.variable == name else ():
            x, stored = (to_finite_array(design.variables[v], v) for v in (name, other))
            power = np.polynomial.Polynomial.fit(x, stored, min(3, len(np.unique(x)) - 1))
            if np.std(stored - power(x)) > 1e-3 * np.std(stored):
                raise UnsupportedModelError(
                    f"{other!r} is a function of {name!r}. Write that function in the formula."
                )
            powers[other] = power
    return powers
