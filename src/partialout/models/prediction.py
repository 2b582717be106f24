"""Encoding rows in the coefficient space of a fit, for predictions and their variances."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..errors import (
    DataError,
    IdentificationError,
    InvalidArgumentError,
    UnsupportedModelError,
    make_unknown_name_error,
)
from ..formula.building import read_predictors, select_variable_rows
from ..formula.columns import convert_column, encode_levels, quote_name, to_factor
from ..formula.design import Design
from ..formula.encoding import Encoder
from ..formula.evaluation import Variables
from ..formula.expressions import Product, format_product
from ..formula.parser import Formula
from ..linalg.arrays import ALL_ROWS, Array, Rows, compute_column_norms
from ..linalg.least_squares import Solution, solve_least_squares

IDENTIFICATION_TOLERANCE = (
    1e-6  # relative to a column's size; above the error of the fixed effects' solver
)
PROBE_COUNT = 2  # random checks that a combination of fixed effects is identified
PROBE_TOLERANCE = 1e-5  # the probes are standard normal


@dataclass(frozen=True, eq=False)
class EncodedRows:
    """m complete rows, whose linear predictor is `X @ solution.coefficients + absorbed_effects`.

    With V the covariance of those coefficients, `X @ V @ X.T` is the covariance of the
    predictions. With fixed effects, that holds only for contrasts between rows in the same levels.

    Attributes:
        X: (m, p), centred as the design's columns are.
        absorbed_effects: (m,), the sum of each row's fixed effects; zero without them.
        row_mask: True for each of the given rows that is among the m.
    """

    X: Array
    absorbed_effects: Array
    row_mask: Array


class RowEncoder:
    """Encodes rows with the levels, means and knots of a fit, and rejects inestimable ones.

    A row is estimable if it obeys every linear relation that holds among the fitted rows' columns
    and dummies (Searle 1971, section 5.4). Each redundant column gives one such relation.
    """

    def __init__(self, design: Design, solution: Solution) -> None:
        self.design = design
        self.encoder = design.encoder or make_encoder(design)
        columns, names = self.encoder.encode_variables(design.variables, len(design.y))
        self.means = columns.mean(axis=0) * (np.ptp(columns, axis=0) > 0) * design.has_constant
        columns -= self.means
        self.recoding: Array | None = None
        if design.encoder:
            self.basis = [names.index(name) for name in design.column_names]
        elif np.array_equal(columns, design.X):  # statsmodels used the same contrasts and order
            self.basis = list(range(len(names)))
        else:
            self.basis, self.recoding, solution = find_recoding(columns, design)
        self.redundant = np.delete(np.arange(len(names)), self.basis)
        self.relations = solution.regress(columns[:, self.redundant])[0]
        self.scales = np.abs(columns[:, self.redundant]).max(axis=0)
        self.fixed_effects = [
            FixedEffectLevels(product, design.variables, codes)
            for product, codes in zip(design.formula.absorbed, design.absorbed_codes, strict=True)
        ]
        self.effects = []
        if self.fixed_effects:
            gaps = columns[:, self.redundant] - columns[:, self.basis] @ self.relations
            self.effects = solve_level_effects(design, solution, gaps)

    def encode(self, data: pd.DataFrame) -> EncodedRows:
        """Encode the rows of `data` in which no predictor is missing."""
        columns = read_predictors(self.design.formula, data, as_levels=True)
        row_mask = np.ones(len(data), dtype=bool)
        for column in columns.values():
            row_mask &= column.notna().to_numpy()
        if not row_mask.any():
            return EncodedRows(self.design.X[:0], np.zeros(0), row_mask)
        variables = select_variable_rows(columns, row_mask)
        codes = [levels.encode(variables) for levels in self.fixed_effects]
        return self.encode_variables(variables, codes, row_mask)

    def encode_fitted(self, changes: Mapping[str, Any], rows: Rows = ALL_ROWS) -> EncodedRows:
        """Encode m fitted `rows`, with `changes` mapping variables to scalars or (m,) arrays."""
        fitted = self.design.variables
        variables = dict(fitted)
        if rows is not ALL_ROWS:
            variables = {name: pd.Series(v.array[rows], copy=False) for name, v in fitted.items()}
        row_count = len(self.design.y[rows])
        for name, values in changes.items():
            validate_change(self.design.formula, name)
            array = values.array if isinstance(values, pd.Series) else values
            column = pd.Series(array, pd.RangeIndex(row_count), name=name, copy=False)
            variables[name] = convert_column(column, name, as_levels=True)
            if variables[name].hasnans:
                raise DataError(f"{name!r} cannot be set to a missing value.")
        codes = [level_codes[rows] for level_codes in self.design.absorbed_codes]
        return self.encode_variables(variables, codes, np.full(row_count, True))

    def encode_variables(
        self, variables: Variables, codes: list[Array], row_mask: Array
    ) -> EncodedRows:
        """Encode complete rows, given their `codes` for each fixed effect."""
        row_count = int(np.count_nonzero(row_mask))
        columns = self.encoder.encode_variables(variables, row_count)[0]
        columns -= self.means
        X = columns[:, self.basis]
        if len(self.redundant) or self.effects:
            self.validate_estimable(X, columns[:, self.redundant], codes)
        absorbed_effects = np.zeros(row_count)
        for effects, level_codes in zip(self.effects, codes, strict=True):
            absorbed_effects += effects.response[level_codes]
        X = X if self.recoding is None else X @ self.recoding
        return EncodedRows(X, absorbed_effects, row_mask)

    def validate_estimable(self, X: Array, redundant_columns: Array, codes: list[Array]) -> None:
        gaps = redundant_columns - X @ self.relations
        probes = np.zeros((len(X), PROBE_COUNT))
        for effects, level_codes in zip(self.effects, codes, strict=True):
            gaps -= effects.gaps[level_codes]
            probes += effects.null_vectors[level_codes]
        tolerances = IDENTIFICATION_TOLERANCE * (self.scales + np.abs(X) @ np.abs(self.relations))
        is_inestimable = (np.abs(gaps) > tolerances).any(axis=1)
        is_inestimable |= (np.abs(probes) > PROBE_TOLERANCE).any(axis=1)
        if is_inestimable.any():
            raise IdentificationError(
                f"{is_inestimable.sum():,} of {len(X):,} rows have a combination of levels or "
                "values whose mean the fitted rows do not determine, such as an empty cell or a "
                "unit in another group. Leave out those rows, or simplify the model."
            )


def validate_change(formula: Formula, name: str) -> None:
    """Reject a variable whose change would not reach every column that depends on it."""
    if any(name in e.variables for product in formula.absorbed for e in product):
        raise InvalidArgumentError(
            f"{name!r} is absorbed as a fixed effect, so it has no coefficients. "
            f"Write C({quote_name(name)}) before the |."
        )
    for expression in formula.expressions:
        for code, derived in expression.derived.items():
            if name in derived.expression.variables:
                raise InvalidArgumentError(
                    f"{name!r} cannot be set, because {code!r} is computed from it on the whole "
                    "table. Store that as a column, and fit the column."
                )
    names = list(dict.fromkeys(name for e in formula.expressions for name in e.variables))
    if name not in names:
        raise make_unknown_name_error("predictor", name, names)


class FixedEffectLevels:
    """The levels of one fixed effect, such as firm or firm^year, in the order of their codes."""

    def __init__(self, product: Product, variables: Variables, codes: Array) -> None:
        self.product = product
        first_rows = np.unique(codes, return_index=True)[1]
        factors = [to_factor(e.compute_labels(variables))[first_rows] for e in product]
        self.levels = [factor.categories for factor in factors]
        self.combinations = pd.MultiIndex.from_arrays([factor.codes for factor in factors])

    def encode(self, variables: Variables) -> Array:
        parts = [
            encode_levels(expression.compute_labels(variables), levels, expression.code)
            for expression, levels in zip(self.product, self.levels, strict=True)
        ]
        codes = self.combinations.get_indexer(pd.MultiIndex.from_arrays(parts))
        if (codes < 0).any():
            row = np.argmin(codes)
            labels = [str(levels[p[row]]) for levels, p in zip(self.levels, parts, strict=True)]
            raise IdentificationError(
                f"{format_product(self.product).replace(':', '^')!r} holds {'^'.join(labels)!r}, "
                "a combination of levels which the model has not seen. Leave out those rows."
            )
        return codes


@dataclass(frozen=True, eq=False)
class LevelEffects:
    """One fixed effect's coefficients, a row for each level, in regressions on all the effects.

    Attributes:
        response: (levels,), for the response less the part that the design's columns fit.
        gaps: (levels, k), for each redundant column less the part that the other columns fit.
        null_vectors: (levels, PROBE_COUNT), random coefficients that sum to zero over the fixed
            effects of every fitted row. With probability 1, they do so for a new row only if its
            combination of levels is estimable.
    """

    response: Array
    gaps: Array
    null_vectors: Array


def solve_level_effects(design: Design, solution: Solution, gaps: Array) -> list[LevelEffects]:
    """Regress the response, the (n, k) `gaps` and random probes on the fixed effects."""
    assert solution.fixed_effects is not None
    rng, factors = np.random.default_rng(0), design.absorbed_codes
    draws = [rng.normal(size=(codes.max() + 1, PROBE_COUNT)) for codes in factors]
    probes = sum(draw[codes] for draw, codes in zip(draws, factors, strict=True))
    response = design.y - design.X @ solution.coefficients
    mean = response.mean()  # subtracted to limit rounding error
    targets = [response - mean, *gaps.T, *np.transpose(probes)]
    solved = zip(*map(solution.fixed_effects.solve_effects, targets), strict=True)
    return [
        LevelEffects(
            response=table[:, 0] + mean / len(factors),
            gaps=table[:, 1:-PROBE_COUNT],
            null_vectors=draw - table[:, -PROBE_COUNT:],
        )
        for draw, table in zip(draws, map(np.column_stack, solved), strict=True)
    ]


def make_encoder(design: Design) -> Encoder:
    """Create an encoder for a design that statsmodels built."""
    values = {e: e.evaluate(design.variables) for e in design.formula.expressions}
    return Encoder.from_values(design.formula.terms, values)


def find_recoding(columns: Array, design: Design) -> tuple[list[int], Array, Solution]:
    """Express statsmodels' columns in ours, which may use other contrasts or another order.

    Returns:
        The indices of a basis among `columns`, the matrix that takes that basis to `design.X`,
        and the regression on that basis.
    """
    basis = list(solve_least_squares(columns, design.y).estimable_columns)
    solution = solve_least_squares(columns[:, basis], design.y)
    recoding, residuals = solution.regress(design.X)
    is_inexact = compute_column_norms(residuals) > IDENTIFICATION_TOLERANCE * compute_column_norms(
        design.X
    )
    if is_inexact.any():
        raise UnsupportedModelError(
            f"The column {design.column_names[is_inexact.argmax()]!r} of this statsmodels fit "
            "cannot be computed again from its data. Store it as a column, and fit that column."
        )
    return basis, recoding, solution
