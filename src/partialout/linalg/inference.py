"""P-values and 95% intervals from estimates and their variances."""

import numpy as np
import pandas as pd
from scipy import special

from .arrays import Array

ESTIMATE_COLUMNS = ["estimate", "std_error", "statistic", "p_value", "lower", "upper"]


def compute_t_p_value(statistic: Array | float, df: float | Array) -> Array:
    """Return the two-sided p-value of a t statistic; infinite `df` gives the normal one."""
    return 2 * special.stdtr(df, -np.abs(statistic))


def compute_margin_of_error(variance: Array, df: float) -> Array:
    """Return half the width of a 95% interval."""
    return special.stdtrit(df, 0.975) * np.sqrt(np.maximum(variance, 0))


def compute_contrast_variances(contrasts: Array, covariance: Array) -> Array:
    """Return the variance of each row of the (k, p) `contrasts` times the coefficients."""
    return np.sum(contrasts @ covariance * contrasts, axis=1)


def tabulate_estimates(estimate: Array, variance: Array, df: float, names: list) -> pd.DataFrame:
    """Return a row for each name, with the columns ESTIMATE_COLUMNS."""
    std_error = np.sqrt(np.maximum(variance, 0))
    margin = compute_margin_of_error(variance, df)
    with np.errstate(divide="ignore", invalid="ignore"):  # an exact fit has zero errors
        t = estimate / std_error
    p_value = compute_t_p_value(t, df)
    columns = [estimate, std_error, t, p_value, estimate - margin, estimate + margin]
    return pd.DataFrame(np.column_stack(columns), names, ESTIMATE_COLUMNS)


def tabulate_band(
    x: Array, y: Array, variance: Array, df: float, limits: tuple[float, float] = (-np.inf, np.inf)
) -> pd.DataFrame:
    """Return a curve with its pointwise 95% band within `limits`, as x, y, lower and upper."""
    margin = compute_margin_of_error(variance, df)
    lower, upper = np.clip([y - margin, y + margin], *limits)
    return pd.DataFrame({"x": x, "y": y, "lower": lower, "upper": upper})
