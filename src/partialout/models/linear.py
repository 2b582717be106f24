"""Fitting a linear model by least squares."""

from typing import Any

import numpy as np

from ..arguments import Names
from ..errors import InvalidArgumentError, validate_option
from ..formula.building import build_design
from ..formula.columns import to_pandas_frame
from ..formula.dependence_columns import parse_dependence_columns
from ..formula.design import Design
from ..formula.parser import parse_formula
from ..linalg.fixed_effects import make_fixed_effects
from ..linalg.least_squares import Solution, solve_least_squares
from ..linalg.threads import limit_blas_threads
from .fit import Fit
from .identification import find_empty_cells, validate_precision, validate_sample


def fit(
    formula: str,
    data: Any,
    weights: str | None = None,
    cluster: Names | None = None,
    time: str | None = None,
    *,
    cov: str | None = None,
) -> Fit:
    """Fit a linear model by least squares, on the rows with no missing value.

    A formula is interpreted, never run as Python. A construct that it does not support is
    rejected by name, with what to write instead.

    Args:
        formula: Such as ``"y ~ x + I(x**2) + log(z) + group"``. Put backticks around a name
            with spaces or symbols. ``C(x)`` makes a factor of a numeric column. Factors after
            a bar, as in ``"y ~ x | firm + year"``, are absorbed as fixed effects.
        data: A pandas or polars data frame.
        weights: The column of weights, for precision or for sampling. The default errors are
            then HC3, which suit both.
        cluster: The column that labels groups of rows whose errors are correlated, or a list
            of two, such as ``["firm", "year"]``, for two-way clustering.
        time: The column of dates or periods. It gives the rows' order to every check. Without
            clusters, the default errors are then HAC: Newey and West's, or Driscoll and Kraay's
            if several rows share a period.
        cov: For independent rows, the type of standard error in every table, test and band:
            "classical", or "HC0" to "HC3".

    Returns:
        A `Fit`. Print it or call its `table()` for the coefficients, and `predict()` for new
        rows. Pass it to `diagnose` to check each term's shape.

    Example:
        >>> model = po.fit("mpg ~ weight + horsepower | origin", po.datasets.auto_mpg())
        >>> model.table()
        >>> po.diagnose(model)
    """
    frame = to_pandas_frame(data)
    dependence_columns = parse_dependence_columns(cluster, time)
    design = build_design(parse_formula(formula, frame), frame, weights, dependence_columns)
    design, solution = solve_design(design)
    return Fit(design, solution, choose_cov(design, cov))


def choose_cov(design: Design, cov: str | None) -> str:
    default = choose_default_cov(design)
    if cov is None or cov == default:
        return default
    if design.dependence:
        raise InvalidArgumentError(
            f"cov={cov!r} conflicts with cluster= or time=, which give {default!r} errors. "
            f"Omit cov, and call table({cov!r}) to compare."
        )
    validate_option("cov", cov, ("classical", "HC0", "HC1", "HC2", "HC3"))
    return cov


def choose_default_cov(design: Design) -> str:
    if design.dependence.cluster_codes:
        return "cluster"
    if design.dependence.time_codes is not None:
        return "HAC"
    return "classical" if design.weights is None else "HC3"


@limit_blas_threads()
def solve_design(design: Design) -> tuple[Design, Solution]:
    """Return the design without its empty cells' columns, and its least-squares solution."""
    fixed_effects = make_fixed_effects(design.absorbed_codes, design.weights)
    # Centring y improves accuracy. A GLM's working response is huge where its weight is tiny.
    y_mean = np.average(design.y, weights=design.weights) if design.has_constant else 0.0
    solution = solve_least_squares(design.X, design.y - y_mean, design.weights, fixed_effects)
    validate_sample(design, solution)
    if empty_cells := find_empty_cells(design, solution):
        return solve_design(design.drop_columns(empty_cells))
    validate_precision(design, solution)
    if "Intercept" in design.column_names:
        solution.coefficients[0] += y_mean
    return design, solution
