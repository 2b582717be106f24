"""Effect curves and average slopes: what a model says about one variable, in its own units."""

from typing import Any

import numpy as np
import pandas as pd

from ..linalg.arrays import Rows
from ..linalg.inference import compute_contrast_variances, tabulate_band, tabulate_estimates
from ..models.averaging import average_predictions, average_slopes, get_mean_range
from ..models.counterfactuals import FocalVariable
from ..models.fit import Fit
from ..models.grouping import split_rows
from ..models.statsmodels_results import to_fit

GRID_POINT_COUNT = 50


def estimate_effect(
    model: Any, variable: str, at: Any = None, by: str | None = None
) -> pd.DataFrame:
    """The mean prediction with a variable set to each of some values (Chapters 7 and 11).

    The variable is set in every row of the fit, in all the terms that use it, and the other
    variables keep their values. The predictions are then averaged, with the model's weights.
    They are on the scale of `predict`: a probability for a logit, and logs for ``log(y)``.

    Args:
        model: From `fit`, or a statsmodels result.
        variable: A column of the data, such as "x" when the formula has ``log(x)``.
        at: Its values. The default is 50 across its range, or every level of a factor.
        by: A column that splits the rows by level, or into thirds. Each group gets a curve,
            averaged over its own rows.

    Returns:
        The columns x, estimate, and its 95% interval from lower to upper; with `by`, also group.
    """
    model = to_fit(model)
    focal = FocalVariable(model, variable)
    curves = []
    for title, rows in split_rows(model, by).items():
        values = choose_values(focal, rows) if at is None else focal.parse_values(at)
        curve = compute_effect_curve(model, focal, values, rows)
        curve.columns = ["x", "estimate", "lower", "upper"]
        if by is not None:
            curve["group"] = title.removeprefix(f"{by} ").removeprefix("= ")
        curves.append(curve)
    return pd.concat(curves, ignore_index=True)


def choose_values(focal: FocalVariable, rows: Rows) -> Any:
    """Return every level, or an even grid across the variable's range in `rows`."""
    if focal.levels is not None:
        return focal.levels
    x = focal.values.to_numpy(float)[rows]
    return np.unique(np.linspace(x.min(), x.max(), GRID_POINT_COUNT))


def compute_effect_curve(model: Fit, focal: FocalVariable, values: Any, rows: Rows) -> pd.DataFrame:
    """Return x, y, lower and upper: the mean prediction over `rows` at each of `values`."""
    # For each value: set the variable to it in every row, predict each row, and average.
    means, gradients, (V, df) = average_predictions(model, focal, values, rows)

    # A mean's gradient g says how it changes with each coefficient, whose covariance is V.
    # By the delta method, its variance is g'Vg.
    variances = compute_contrast_variances(gradients, V)

    # A group's band rests on its own clusters. With only one, there is no band.
    if model._design.dependence and isinstance(rows, np.ndarray):
        df = min(df, model._design.dependence.select_rows(rows).compute_df(len(rows)))
    return tabulate_band(np.asarray(values), means, variances, df, get_mean_range(model))


def estimate_average_slope(model: Any, variable: str) -> pd.DataFrame:
    """The slope of the prediction in a variable, averaged over the rows (Chapters 7 and 11).

    This is also called the average marginal effect. It is in units of `predict` per unit of the
    variable, whatever terms the variable enters. A factor has a row for each level's contrast
    with the first, and a variable with two values has the slope between them.

    Returns:
        The columns of `Fit.table`, with the model's standard errors and weights.
    """
    model = to_fit(model)
    focal = FocalVariable(model, variable)
    if focal.levels is None:
        slopes, gradients, (V, df) = average_slopes(model, focal)
        return tabulate_estimates(slopes, compute_contrast_variances(gradients, V), df, [variable])

    # Subtract the first level's mean prediction from each other level's.
    means, gradients, (V, df) = average_predictions(model, focal, focal.levels)
    first, *others = focal.levels
    if model._design.is_factor(variable):
        distance, names = 1.0, [f"{variable}: {level} - {first}" for level in others]
    else:
        distance, names = float(others[0]) - float(first), [variable]
    contrasts = (means[1:] - means[0]) / distance
    variances = compute_contrast_variances((gradients[1:] - gradients[0]) / distance, V)
    return tabulate_estimates(contrasts, variances, df, names)
