"""A slider: an added-variable plot as an unobserved confounder's partial R² grows."""

from typing import Any

import numpy as np
import pandas as pd

from ...errors import InvalidArgumentError
from ...linalg.arrays import Array
from ...methods.frisch_waugh_lovell import added_variable
from ...models.fit import Fit
from ...models.statsmodels_results import to_fit
from ...plots.panel import Panel, trace_curve
from .frames import Frame, SliderFigure, View, compute_limits
from .residuals import format_signed

PARTIAL_R2_VALUES = np.linspace(0, 0.4, 11)


def animate_confounder(model: Any, coefficient: str, xlabel: str, ylabel: str) -> SliderFigure:
    """Show the added-variable plot after adjusting for one more control, a simulated confounder.

    Each frame sets the confounder's partial R² with both the predictor and the response. Beside
    the plot, the curve of the slope against the partial R² is drawn up to that frame.
    """
    model = to_fit(model)
    if model._weights is not None:
        raise InvalidArgumentError("model must be an unweighted least-squares fit.")
    points = added_variable(model, coefficient).to_numpy()
    confounders = [
        build_confounder(model, coefficient, partial_r2) for partial_r2 in PARTIAL_R2_VALUES
    ]
    point_sets = [points - np.outer(u, u @ points) for u in confounders]
    slopes = np.array([(x @ y) / (x @ x) for x, y in map(np.transpose, point_sets)])
    x_limits, y_limits = map(compute_limits, np.vstack(point_sets).T)
    curve = pd.DataFrame({"x": PARTIAL_R2_VALUES, "y": slopes})
    frames = []
    for partial_r2, adjusted_points, slope in zip(
        PARTIAL_R2_VALUES, point_sets, slopes, strict=True
    ):
        x, y = adjusted_points.T
        line = trace_curve(x, slope * x, straight=True)
        scatter_panel = Panel(x, y, xlabel, ylabel, f"slope {format_signed(slope, 3)}", line=line)
        partial_curve = curve[curve.x <= partial_r2]
        slope_panel = Panel(
            np.array([partial_r2]), np.array([slope]), "partial R²", "slope", line=partial_curve
        )
        views = [
            View(scatter_panel, x_limits, y_limits),
            View(
                slope_panel,
                compute_limits(PARTIAL_R2_VALUES),
                compute_limits(slopes),
                has_zero_line=True,
            ),
        ]
        frames.append(Frame(f"partial R² {partial_r2:.2f}", views))
    return SliderFigure("Strengthen the hidden confounder", frames, static_indices=[0, 4, 8])


def build_confounder(model: Fit, coefficient: str, partial_r2: float) -> Array:
    """Return a unit vector, orthogonal to the controls, whose omission inflates `coefficient`."""
    r_x = added_variable(model, coefficient).x.to_numpy()
    e = model.residuals.to_numpy() * np.sign(model.coefficients[coefficient])
    # Shuffled residuals, since fresh draws could repeat a column of data simulated with this seed.
    noise = model._residualize(np.random.default_rng(0).permutation(e))
    noise = noise - e * (e @ noise) / (e @ e)
    return mix_columns(r_x, mix_columns(e, noise, partial_r2), partial_r2)


def mix_columns(first: Array, second: Array, r_squared: float) -> Array:
    """Return the unit-norm combination of two orthogonal columns with `r_squared` on `first`."""
    first, second = first / np.linalg.norm(first), second / np.linalg.norm(second)
    return np.sqrt(r_squared) * first + np.sqrt(1 - r_squared) * second
