"""A slider: the rounds of backfitting return a leaked curve to its own predictor."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from ...errors import InvalidArgumentError
from ...linalg.arrays import Array
from ...methods.smoothing import smooth
from ...plots.panel import Panel, trace_curve
from .frames import Frame, SliderFigure, View, compute_limits


def animate_backfitting(
    X: pd.DataFrame,
    y: pd.Series,
    history: Sequence[pd.DataFrame],
    truth: Mapping[str, Callable[[Array], Array]],
) -> SliderFigure:
    """Show each predictor's partial residuals after each round of backfitting.

    Args:
        X: The (n, k) predictors.
        y: The (n,) response.
        history: The (n, k) centred components at the start, and then after each round.
        truth: The true curve of each column of `X`.
    """
    if len(history) < 3:
        raise InvalidArgumentError(
            f"history must hold the start and at least 2 rounds; got length {len(history)}."
        )
    panel_sets = [
        [build_round_panel(X[name], y, components, truth[name]) for name in X]
        for components in history
    ]
    y_limits = compute_limits(np.concatenate([p.y for panels in panel_sets for p in panels]))
    frames = [
        Frame(f"round {index}", [View(p, compute_limits(p.x), y_limits) for p in panels])
        for index, panels in enumerate(panel_sets)
    ]
    last_index = len(frames) - 1
    early_index = max(last_index // 6, 1)  # convergence is geometric, so early rounds change most
    return SliderFigure("Repeat the smoothing", frames, static_indices=[0, early_index, last_index])


def build_round_panel(
    predictor: pd.Series,
    y: pd.Series,
    components: pd.DataFrame,
    true_curve: Callable[[Array], Array],
) -> Panel:
    """Return one predictor's panel. Its title is the RMS difference of smoother and truth."""
    x, component = predictor.to_numpy(float), components[predictor.name].to_numpy(float)
    partial = (y - y.mean() - components.sum(axis=1)).to_numpy(float) + component
    smoother = smooth(x, partial)[["x", "y"]]
    true_component = true_curve(x) - true_curve(x).mean()
    rms_error = np.sqrt(np.mean((np.interp(x, smoother.x, smoother.y) - true_component) ** 2))
    return Panel(
        x,
        partial,
        str(predictor.name),
        "partial residual",
        f"error {rms_error:.2f}",
        smoother=smoother,
        truth=trace_curve(x, true_component),
    )
