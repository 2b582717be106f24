"""The added-square test for curvature."""

from typing import Any

import numpy as np
import pandas as pd

from ..linalg.arrays import Array
from ..linalg.inference import compute_t_p_value
from ..models.fit import Fit
from ..models.refitting import refit_with_columns
from ..models.statsmodels_results import to_fit


def quadratic_test(model: Any) -> pd.DataFrame:
    """Test the square of each numeric term, and of the fitted values, added alone (Chapter 6).

    The row "fitted" is Tukey's test, which by convention uses the normal distribution. The
    errors are classical, unless the model has clusters or a time variable. A GLM is refitted,
    and its statistic is the signed root of the drop in deviance. A row is NaN if the square
    cannot be tested, as when a term has two values.

    A curve in a related predictor, or a changing spread, can set this test off.
    `diagnose` guards against both.

    Returns:
        The columns statistic and p_value.
    """
    model = to_fit(model)
    design = model._design
    numeric_terms = [term for term in design.terms if term.kind == "numeric"]

    # A GLM whose family fixes the variance gets a z test, which has infinite df.
    df = np.inf if model._dispersion else model.df_residual - 1
    tukey_df = np.inf
    if design.dependence:
        df = tukey_df = design.dependence.compute_df(model.n)

    rows = {}
    for term in numeric_terms:
        t = compute_square_statistic(model, design.get_predictor_values(term))
        rows[term.name] = [t, compute_t_p_value(t, df)]
    t = compute_square_statistic(model, model._fitted_values)
    rows["fitted"] = [t, compute_t_p_value(t, tukey_df)]
    return pd.DataFrame.from_dict(rows, orient="index", columns=["statistic", "p_value"])


def compute_square_statistic(model: Fit, x: Array) -> float:
    """Return the t statistic of x², added to the model."""
    if model._design.has_constant:
        x = x - x.mean()  # this changes no statistic, and limits rounding error
    larger = refit_with_columns(model, x[:, None] ** 2)
    is_redundant = larger.df_residual == model.df_residual
    if is_redundant or larger.df_residual < 1 or model.is_exact:
        return np.nan

    b = larger._estimates[-1]
    if model._design.dependence:
        return b / np.sqrt(larger._compute_covariance().matrix[-1, -1])
    # For one added column, t² is the drop in the residual sum of squares over the error variance.
    deviance_drop = max(model._deviance - larger._deviance, 0)
    return np.sign(b) * np.sqrt(deviance_drop) / larger.sigma
