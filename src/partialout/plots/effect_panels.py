"""The panels of an effect plot: an effect curve over partial residuals (Fox and Weisberg 2018)."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..formatting import format_compact_number
from ..formula.columns import to_factor
from ..linalg.arrays import Array, Rows
from ..linalg.splines import select_spaced_values
from ..methods.effects import GRID_POINT_COUNT, choose_values, compute_effect_curve
from ..models.averaging import get_mean_range
from ..models.counterfactuals import FocalVariable
from ..models.fit import Fit
from ..models.grouping import split_rows
from ..models.response_residuals import compute_response_residuals, describe_glm_mean
from ..models.response_transforms import IDENTITY, parse_response
from .overlays import choose_bin_count, compute_point_means
from .panel import Panel, compute_central_range


def build_effect_panels(
    model: Fit, variable: str, by: str | None, residuals: bool, back_transform: bool
) -> list[Panel]:
    focal = FocalVariable(model, variable)
    response, transform = parse_response(model)
    if transform is IDENTITY or not back_transform:
        transform, ylabel = (
            IDENTITY,
            describe_glm_mean(model) or model._design.formula.response_label,
        )
    else:
        ylabel = f"{response} ({transform.mean_name})"
    panels = []
    for title, rows in split_rows(model, by).items():
        panel = build_curve_panel(model, focal, rows)
        if residuals:
            panel = add_partial_residuals(model, focal, panel, rows)
        panel = limit_outliers(transform_y_values(panel, transform.invert))
        panels.append(replace(panel, ylabel=ylabel, title=title, group=by or ""))
    return panels


def build_curve_panel(model: Fit, focal: FocalVariable, rows: Rows) -> Panel:
    """Return a panel with the curve and its band, and no points."""
    values = choose_values(focal, rows)
    levels = None
    if focal.levels is None:  # more values where the rows are dense, as at the start of log(x)
        observed = np.unique(focal.values.to_numpy(float)[rows])
        values = np.union1d(values, select_spaced_values(observed, GRID_POINT_COUNT))
    curve = compute_effect_curve(model, focal, values, rows)
    if focal.levels is not None:
        levels = [format_level(level) for level in focal.levels]
        curve["x"] = np.arange(len(levels))
    no_points = np.empty(0)
    return Panel(
        no_points,
        no_points,
        focal.name,
        "",
        levels=levels,
        line=curve,
        line_label="model, 95% band",
    )


def format_level(level: Any) -> str:
    return format_compact_number(level, 6) if isinstance(level, float) else str(level)


def add_partial_residuals(model: Fit, focal: FocalVariable, panel: Panel, rows: Rows) -> Panel:
    """Add each row's residual to the curve's height at that row's value."""
    all_x = to_factor(focal.values).codes if panel.levels else focal.values.to_numpy(float)
    x = all_x[rows].astype(float)
    residuals, weights = compute_response_residuals(model)
    panel = replace(
        panel, x=x, y=residuals[rows], weights=None if weights is None else weights[rows]
    )

    def interpolate_curve(values: Any) -> Array:
        return np.interp(values, panel.line.x, panel.line.y)

    if bin_count := choose_bin_count(model):
        # Bin the residuals alone, so that the curve's own bend within a bin displaces no mean.
        dependence = model._design.dependence.select_rows(rows)
        row_weights = np.ones(len(x)) if panel.weights is None else panel.weights
        means = compute_point_means(panel, row_weights, dependence, bin_count, None)
        means[["y", "lower", "upper"]] += interpolate_curve(means.x)[:, None]
        means[["lower", "upper"]] = means[["lower", "upper"]].clip(*get_mean_range(model))
        panel = replace(panel, means=means)
    return replace(panel, y=interpolate_curve(x) + panel.y, points_label="partial residuals")


def transform_y_values(panel: Panel, function: Callable[[Array], Array]) -> Panel:
    """Apply an increasing function to every vertical coordinate."""

    def transform_curve(curve: pd.DataFrame | None) -> Any:
        if curve is None:
            return None
        return curve.assign(**{name: function(curve[name]) for name in ("y", "lower", "upper")})

    line, means = transform_curve(panel.line), transform_curve(panel.means)
    return replace(panel, y=function(panel.y), line=line, means=means)


def limit_outliers(panel: Panel) -> Panel:
    """Limit the y axis to the curve and 99% of the points, if the rest would take half of it."""
    if panel.means is not None or not len(panel.y):
        return panel
    shown = np.r_[compute_central_range(panel.y), panel.line.y]
    if np.ptp(shown) >= np.ptp(panel.y) / 2:
        return panel
    return replace(panel, limits=(shown.min(), shown.max()))
