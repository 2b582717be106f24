"""Sliders for residualizing, partial residuals and omitted variables.

End a figure's cell with one of these calls. The site shows a slider, while JupyterLab and
print show a few of the frames side by side.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InvalidArgumentError
from ...formula.columns import to_factor, to_pandas_frame
from ...linalg.arrays import Array
from ...methods.frisch_waugh_lovell import residualize
from ...models.components import compute_component
from ...models.linear import fit
from ...models.statsmodels_results import to_fit
from ...plots.panel import Panel, trace_curve
from ...plots.residual_panels import build_partial_residual_panels, build_term_panel
from ...scenarios import Scenario, Variable
from ..style import GROUPS
from .frames import Frame, SliderFigure, View, compute_limits

FRACTIONS = np.linspace(0, 1, 21)
EFFECT_MULTIPLIERS = np.linspace(0, 2.5, 11)


def animate_residualizing(data: Any, x: str, y: str, on: str) -> SliderFigure:
    """Interpolate from the scatter of `y` on `x` to that of their residuals on the control `on`."""
    rows = to_pandas_frame(data)[[x, y, on]].dropna()
    raw = rows[[x, y]].to_numpy(dtype=float)
    explained = raw - residualize(rows, [x, y], on).to_numpy()
    point_sets = [raw - fraction * explained for fraction in FRACTIONS]
    # The axes keep their ranges and follow the points' mean, so that slopes stay comparable.
    x_limits, y_limits = map(
        compute_limits, np.vstack([points - points.mean(axis=0) for points in point_sets]).T
    )
    frames = []
    for fraction, points in zip(FRACTIONS, point_sets, strict=True):
        x_values, y_values = points.T
        model = fit("y ~ x", pd.DataFrame({"x": x_values, "y": y_values}))
        suffix = {0.0: "", 1.0: ", residual"}.get(fraction, ", partly residualized")
        line = trace_curve(x_values, model.fitted.to_numpy(), straight=True)
        name = {0.0: "raw slope", 1.0: "adjusted slope"}.get(fraction, "slope")
        title = f"{name} {format_signed(model.coefficients['x'], 3)}"
        panel = Panel(x_values, y_values, x + suffix, y + suffix, title, line=line)
        view = View(panel, x_limits + x_values.mean(), y_limits + y_values.mean())
        frames.append(Frame(f"{fraction:.0%} removed", [view]))
    is_grouped = rows[on].nunique() <= len(GROUPS)
    groups = pd.Series(to_factor(rows[on])) if is_grouped else None
    return SliderFigure(
        f"Remove what {on} explains", frames, static_indices=[0, 10, 20], groups=groups
    )


def animate_partial_residuals(model: Any, term: str) -> SliderFigure:
    """Interpolate from the residuals against `term` to its partial residuals."""
    model = to_fit(model)
    numeric_term = model._design.find_term(term)
    if numeric_term.kind != "numeric":
        raise InvalidArgumentError(
            f"term must name a numeric term; {term!r} is {numeric_term.kind!r}."
        )
    e, component = model._residuals, compute_component(model, numeric_term)
    x_limits, y_limits = (
        compute_limits(model._design.get_predictor_values(numeric_term)),
        compute_limits(np.r_[e, e + component]),
    )
    final_slope = np.ptp(component) / np.ptp(model._design.get_predictor_values(numeric_term))
    decimal_count = max(
        0, 2 - int(np.log10(final_slope or 1) // 1)
    )  # three digits of the last slope
    frames = []
    for fraction in FRACTIONS:
        line = fraction * component
        panel = build_term_panel(model, numeric_term, e + line, model._weights, line, smoother=True)
        assert panel.line is not None and panel.smoother is not None
        slope = np.diff(panel.line.y)[0] / np.diff(panel.line.x)[0]
        label = {0.0: "residual", 1.0: "partial residual"}.get(fraction, "tilted residual")
        tilted = replace(
            panel, ylabel=label, title=f"line's slope {format_signed(slope, decimal_count)}"
        )
        gap = build_gap_panel(panel.line, panel.smoother, panel.xlabel)
        views = [View(tilted, x_limits, y_limits), View(gap, x_limits, compute_band_limits(gap))]
        frames.append(Frame(f"{fraction:.0%} added", views))
    return SliderFigure(f"Add the fitted line of {term}", frames, static_indices=[0, 10, 20])


def build_gap_panel(line: pd.DataFrame, smoother: pd.DataFrame, xlabel: str) -> Panel:
    """Return a panel of `smoother` and its band, minus `line`."""
    gap = smoother.copy()
    for column in ("y", "lower", "upper"):
        gap[column] -= np.interp(smoother.x, line.x, line.y)
    title, no_points = f"widest gap {gap.y.abs().max():.2f}", np.empty(0)
    zero_line = line.assign(y=0.0)
    return Panel(
        no_points, no_points, xlabel, "smoother − line", title, line=zero_line, smoother=gap
    )


def compute_band_limits(panel: Panel) -> Array:
    assert panel.smoother is not None
    return compute_limits(np.r_[panel.smoother.lower, panel.smoother.upper])


def animate_omitted_variables(
    scenario: Scenario, *, seed: int = 0, replications: int = 200
) -> SliderFigure:
    """Show one sample's partial residuals as the omitted variables' effects grow from zero.

    Each panel's title gives the added-square test's power at the 5% level over `replications`
    samples, with its Monte Carlo error. Every frame uses the same random draws.
    """
    if len(scenario.predictors) == len(scenario.variables):
        raise InvalidArgumentError("scenario omits no variable; give one omitted=True.")
    frames: list[Frame] = []
    for multiplier in EFFECT_MULTIPLIERS:
        scaled_scenario = scale_omitted_effects(scenario, multiplier)
        model = fit(scaled_scenario.formula, scaled_scenario.simulate(seed))
        terms = model._design.terms
        panels = list(
            build_partial_residual_panels(
                model, terms, "plain", None, True, scaled_scenario.effects
            )
        )
        if not frames:  # axes that grew with the noise would flatten curves that have not changed
            y_limits = compute_limits(np.concatenate([panel.y for panel in panels]))
        study = scaled_scenario.study(replications, seed)
        power = (study.p_value < 0.05).groupby(study.term, sort=False).mean()
        views = [
            View(
                replace(panel, title=format_power(term_power, replications)),
                compute_limits(panel.x),
                y_limits,
            )
            for panel, term_power in zip(panels, power, strict=True)
        ]
        frames.append(Frame(f"multiplier {multiplier:g}, residual SD {model.sigma:.0f}", views))
    return SliderFigure("Multiply the omitted effects", frames, static_indices=[0, 4, 10])


def scale_omitted_effects(scenario: Scenario, multiplier: float) -> Scenario:
    """Return `scenario` with each omitted variable's effect multiplied by `multiplier`."""

    def scale_effect(variable: Variable) -> Variable:
        return replace(variable, effect=lambda x: multiplier * variable.effect(x))

    variables = {
        name: scale_effect(v) if v.omitted else v for name, v in scenario.variables.items()
    }
    return scenario.replace(variables=variables)


def format_power(power: float, replications: int) -> str:
    standard_error = np.sqrt(power * (1 - power) / replications)
    return f"power {power:.2f} ± {standard_error:.2f}"


def format_signed(number: float, decimal_count: int) -> str:
    return f"{number:z.{decimal_count}f}".replace("-", "−")
