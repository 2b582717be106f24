"""The figure of a diagnosis."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..arguments import Names
from ..formula.terms import Term
from ..methods.partial_residuals import select_terms
from ..plots.drawing import draw_panels
from ..plots.figures import validate_panel_count
from ..plots.overlays import choose_bin_count
from ..plots.panel import Panel, clip_curve, compute_central_range
from ..plots.residual_panels import build_term_panel, describe_averaging
from .analysis import Analysis
from .curves import compute_partial_residuals, tabulate_curve


def plot_diagnosis(
    analysis: Analysis, titles: dict[Term, str], terms: Names | None, axes: Any
) -> Figure:
    selected = select_terms(analysis.additive.sample.model, terms)
    validate_panel_count(len(selected))
    panels = [
        build_diagnosis_panel(analysis, term, titles.get(term, "a factor, so not tested"))
        for term in selected
    ]
    return draw_panels(panels, axes)


def build_diagnosis_panel(analysis: Analysis, term: Term, title: str) -> Panel:
    additive, model = analysis.additive, analysis.additive.sample.model
    y = compute_partial_residuals(additive, term)
    weights = additive.regression.weights if model._is_glm else model._weights
    component, bin_count = y - additive.residuals, choose_bin_count(model)
    panel = build_term_panel(model, term, y, weights, component, bin_count=bin_count)
    if not panel.levels:
        table = tabulate_curve(additive, term, analysis.covariance.remaining_dependence)
        curve = clip_curve(table, (panel.line.x.min(), panel.line.x.max()))
        panel = replace(panel, smoother=curve, line=curve[["x"]].assign(y=curve.line))
    return replace(
        limit_to_central_points(panel),
        ylabel="additive partial residual",
        title=f"{title}\n{describe_averaging(model, term)}".strip(),
        line_label="model, refitted",
    )


def limit_to_central_points(panel: Panel) -> Panel:
    """Limit the y axis to 99% of over 1,000 points, if the rest would take half of it."""
    y_range = compute_central_range(panel.y)
    if panel.means is not None or len(panel.y) <= 1000 or np.ptp(y_range) >= np.ptp(panel.y) / 2:
        return panel
    shown = np.r_[y_range, panel.line.y, [] if panel.smoother is None else panel.smoother.y]
    return replace(panel, limits=(shown.min(), shown.max()))
