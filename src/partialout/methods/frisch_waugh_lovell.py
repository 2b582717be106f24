"""The Frisch-Waugh-Lovell theorem: residualizing, added variables and variance inflation."""

from typing import Any

import numpy as np
import pandas as pd

from ..arguments import Names, to_name_list
from ..errors import IdentificationError, UnsupportedModelError, make_unknown_name_error
from ..formatting import format_names
from ..formula.controls import read_controlled_columns
from ..linalg.arrays import scale_rows, subtract_means
from ..linalg.fixed_effects import FixedEffects
from ..linalg.least_squares import detect_explained_columns, solve_least_squares
from ..models.statsmodels_results import to_fit


def residualize(
    data: Any, columns: Names, on: Names, *, weights: str | None = None
) -> pd.DataFrame:
    """The residuals of each column, regressed on an intercept and the controls (Chapter 2).

    Args:
        data: A pandas or polars data frame. Only rows complete in all these columns are used.
        columns: The names of the numeric columns to residualize.
        on: The names of the controls. A text or categorical column is a factor, of any size.
        weights: The column of weights.

    Returns:
        A column of residuals for each name, on the index of the rows used.
    """
    names, controls = to_name_list(columns), to_name_list(on)
    # Y (n, k) holds every column to residualize, x as well as y. Z (n, p) holds the numeric
    # controls, and `factors` the categorical ones.
    Y, Z, factors, w, index = read_controlled_columns(data, names, controls, weights)

    # By the theorem, the controls can be removed in stages, from Y and from the controls
    # that remain. Regressing on the intercept subtracts each column's mean.
    r_Y = subtract_means(Y, w)
    r_Z = subtract_means(Z, w)

    # Regressing on a factor's dummies subtracts the mean within each level.
    if factors:
        dummies = FixedEffects(factors, w)
        r_Y = dummies.residualize(r_Y)
        r_Z = dummies.residualize(r_Z)

    # The auxiliary regressions remove the numeric controls that still vary.
    r_Z = r_Z[:, ~detect_explained_columns(Z, r_Z)]
    slopes = solve_least_squares(r_Z, r_Y, w).coefficients
    r_Y = r_Y - r_Z @ slopes

    if (is_explained := detect_explained_columns(Y, r_Y)).any():
        raise IdentificationError(
            f"{format_names(np.compress(is_explained, names))} is constant or collinear with "
            f"{format_names(controls or ['Intercept'])} in these {len(index)} rows, so nothing of "
            "it is left. Remove a control, or add rows."
        )
    return pd.DataFrame(r_Y, index=index, columns=names)


def added_variable(model: Any, coefficient: str) -> pd.DataFrame:
    """One column of the design (x) and the response (y), each residualized on all the others.

    The slope of y on x, with the model's weights, is that column's coefficient (Chapter 4).
    """
    model = to_fit(model)
    names = model._design.column_names
    slope_names = [name for name in names if name != "Intercept"]
    if coefficient not in slope_names:
        raise make_unknown_name_error("slope coefficient", coefficient, slope_names)

    j = names.index(coefficient)
    b = model._estimates[j]
    e = model._residuals
    r_x = model._residualize_own_column(j)
    # Residualizing y = b x + controls + e removes the controls and leaves e as it is (Chapter 2).
    # So this is y residualized on the other columns, and b = sum(r_x r_y) / sum(r_x²).
    r_y = b * r_x + e
    return pd.DataFrame({"x": r_x, "y": r_y}, index=model._design.index, copy=False)


def variance_inflation(model: Any) -> pd.Series:
    """How many times larger each term's variance is than if it were unrelated to the others.

    For one column this is 1 / (1 - R²), from the regression of that column on the others
    (Chapter 4). For a term of several columns it is the generalized factor of Fox and Monette.
    """
    model = to_fit(model)
    design = model._design
    if not design.has_constant:
        raise UnsupportedModelError(
            "Variance inflation is measured about the mean. Add an intercept."
        )

    V = model._compute_covariance("classical").matrix / model.sigma**2
    interactions = [term for term in design.written_terms if term.kind == "interaction"]
    inflation = {}
    for term in design.terms + interactions:
        if not term.columns:  # a predictor that appears only in an interaction
            continue
        X = subtract_means(design.get_term_columns(term), model._weights)
        S_xx = X.T @ scale_rows(X, model._weights)  # without controls, the variance is 1 / S_xx
        V_xx = V[np.ix_(term.columns, term.columns)]  # the variance with them
        inflation[term.name] = np.linalg.det(S_xx @ V_xx)  # for one column, S_xx / sum(r_x²)
    return pd.Series(inflation, name="variance_inflation", dtype=float)
