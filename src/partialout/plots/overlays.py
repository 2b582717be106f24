"""What summarizes a panel's points: the smoother, binned means and the axis limits."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..linalg.arrays import Array, Rows, average_by_group
from ..linalg.binned_regression import BinnedRegression
from ..linalg.dependence import Dependence
from ..linalg.factors import compact_codes
from ..linalg.inference import tabulate_band
from ..methods.binned_means import assign_bins
from ..methods.smoothing import smooth_arrays
from ..models.fit import Fit
from .panel import MAX_POINT_COUNT, Interval, Panel, clip_curve, compute_central_range


def choose_bin_count(model: Fit) -> int:
    """Return 0 to draw points. A GLM's residuals lie on curves, and many rows overplot."""
    if model._is_glm or model.n > MAX_POINT_COUNT:
        return int(np.clip(model.n // 25, 5, 20))
    return 0


def add_overlays(model: Fit, panel: Panel, rows: Rows, smoother: bool, bin_count: int) -> Panel:
    """Add a smoother and binned means to a panel of the model's `rows`, with its clusters."""
    x = panel.x
    weights = np.ones(len(x)) if panel.weights is None else panel.weights
    dependence = model._design.dependence.select_rows(rows)
    full_range = (x.min(), x.max())
    x_range = compute_central_range(x) if bin_count and not panel.levels else full_range

    if smoother and can_smooth(panel, dependence):
        panel = replace(panel, smoother=smooth_arrays(x, panel.y, weights, dependence, x_range))
    if x_range != full_range:
        panel = restrict_to_central_range(panel, x_range)
    if bin_count:
        means = compute_point_means(panel, weights, dependence, bin_count, model._dispersion)
        is_in_range = np.isclose(means.x, means.x.clip(*x_range), 1e-12, 1e-12)
        return replace(panel, means=means[is_in_range])
    if model._is_glm:
        return replace(panel, limits=compute_weighted_limits(panel.y, weights))
    return panel


def can_smooth(panel: Panel, dependence: Dependence) -> bool:
    row_count = len(panel.x)
    has_df = row_count > 2 and dependence.compute_df(row_count) > 0
    return has_df and not panel.levels and np.ptp(panel.x) > 0


def restrict_to_central_range(panel: Panel, x_range: Interval) -> Panel:
    return replace(
        panel,
        xlabel=f"{panel.xlabel} (central 99%)",
        line=clip_curve(panel.line, x_range),
        truth=clip_curve(panel.truth, x_range),
    )


def compute_point_means(
    panel: Panel, weights: Array, dependence: Dependence, bin_count: int, dispersion: float | None
) -> pd.DataFrame:
    """Return the mean of the panel's points in each bin or level, with its 95% interval."""
    bins = compact_codes(panel.x.astype(int)) if panel.levels else assign_bins(panel.x, bin_count)
    regression = BinnedRegression(np.empty((len(bins), 0)), panel.y, weights, bins)
    x = average_by_group(bins, panel.x, weights)
    if regression.solution.df_residual < 1 or dependence.compute_df(len(bins)) < 1:
        return tabulate_band(x, regression.intercepts, np.zeros(len(x)), np.inf)  # no interval
    variances, df = regression.compute_variances(np.empty((len(x), 0)), dependence)
    # The residuals of a bin without events barely vary, so a GLM's own variance is the minimum.
    variances = np.maximum(variances, (dispersion or 0) / np.bincount(bins, weights))
    return tabulate_band(x, regression.intercepts, variances, df)


def compute_weighted_limits(y: Array, weights: Array) -> Interval:
    """Return axis limits for 99% of the weight: a working residual of low weight can be huge."""
    low, high = np.quantile(y, [0.005, 0.995], weights=weights, method="inverted_cdf")
    padding = 0.1 * (high - low)
    return low - padding, high + padding
