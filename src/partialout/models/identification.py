"""Checks that a design's coefficients are identified, with errors that name the columns."""

import numpy as np

from ..errors import DataError, IdentificationError
from ..formatting import format_names
from ..formula.design import Design
from ..formula.parser import format_product
from ..linalg.arrays import compute_column_norms
from ..linalg.least_squares import FLOAT_PRECISION, ITERATIVE_TOLERANCE, Solution

MIN_CONTRIBUTION = 1e-5  # a column is named in a collinearity if it contributes this fraction


def validate_sample(design: Design, solution: Solution) -> None:
    names = design.column_names
    if solution.df_residual < 1:
        effects = " with their fixed effects" if design.absorbed_codes else ""
        raise IdentificationError(
            f"Too few rows: {len(design.y)} complete rows cannot fit {len(names)} coefficients "
            f"({format_names(names)}){effects} and leave a residual. Drop a term or add rows."
        )
    if np.ptp(design.y) == 0:
        name = design.formula.response.code
        raise DataError(f"The response {name!r} is constant. Nothing can explain it.")


def find_empty_cells(design: Design, solution: Solution) -> list[int]:
    """Return the columns that are redundant within their own term; raise for any other."""
    estimable = set(solution.estimable_columns)
    redundant = [j for j in range(len(design.column_names)) if j not in estimable]
    for j in redundant:
        collinear_columns = find_collinear_columns(design, solution, j)
        if not is_empty_cell(design, j, collinear_columns, estimable):
            raise make_collinearity_error(design, j, collinear_columns)
    return redundant


def find_collinear_columns(design: Design, solution: Solution, j: int) -> list[int]:
    """Return the columns of which the redundant column j is a linear combination."""
    column = solution.X[:, j]
    if not column.any():  # the usual empty cell, which needs no regression
        return []
    slopes, _ = solution.regress(column)
    contributions = np.abs(slopes) * compute_column_norms(solution.X)
    threshold = max(
        MIN_CONTRIBUTION * np.linalg.norm(column),
        ITERATIVE_TOLERANCE * np.linalg.norm(design.X[:, j]),
    )
    return np.flatnonzero(contributions > threshold).tolist()


def is_empty_cell(design: Design, j: int, collinear_columns: list[int], estimable: set) -> bool:
    """Whether column j is collinear only with its own term, or that term's lower-order terms."""
    term = next((term for term in design.written_terms if j in term.columns), None)
    if term is None:
        return False
    family = [term]
    if term.kind == "interaction" and any(map(design.is_factor, term.predictors)):
        family = [t for t in design.written_terms if set(t.predictors) <= set(term.predictors)]
    family_columns = {k for t in family for k in t.columns}
    other_columns = {k for t in design.written_terms for k in t.columns} - family_columns
    return bool(estimable & family_columns) and other_columns.isdisjoint(collinear_columns)


def validate_precision(design: Design, solution: Solution) -> None:
    """Reject a column whose residuals are within the rounding error of its uncentred values."""
    total_weight = len(design.y) if design.weights is None else design.weights.sum()
    residual_norms = 1 / np.linalg.norm(solution.inverse_r, axis=1)
    rounding_errors = FLOAT_PRECISION * np.abs(design.column_means) * np.sqrt(total_weight)
    imprecise_columns = np.flatnonzero(residual_norms < rounding_errors)
    if len(imprecise_columns):
        j = int(imprecise_columns[-1])
        slopes = solution.inverse_r @ solution.inverse_r[j]
        contributions = np.abs(slopes) * compute_column_norms(solution.X)
        involved = np.flatnonzero(contributions > MIN_CONTRIBUTION * contributions[j])
        raise make_collinearity_error(design, j, involved[involved != j].tolist())


def make_collinearity_error(
    design: Design, j: int, collinear_columns: list[int]
) -> IdentificationError:
    name = design.column_names[j]
    effects = format_names(map(format_product, design.formula.absorbed))
    if np.ptp(design.X[:, j]) <= FLOAT_PRECISION * abs(design.column_means[j]):
        return IdentificationError(
            f"{name!r} is constant in the rows used. Remove it from the model."
        )
    if not collinear_columns:
        return IdentificationError(
            f"{name!r} is absorbed by the fixed effects of {effects}: it does not vary within "
            "them, so it has no slope. Remove it, or one of them."
        )
    others = format_names(design.column_names[k] for k in collinear_columns)
    if effects:
        others += f" and the fixed effects of {effects}"
    return IdentificationError(
        f"{name!r} is collinear with {others}, so its coefficient cannot be separated from the "
        "others. Remove one of the terms involved."
    )
