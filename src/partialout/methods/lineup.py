"""Lineups: the real residuals, hidden among residuals from which any curve has been removed."""

from typing import Any

import numpy as np
import pandas as pd

from ..errors import UnsupportedModelError
from ..linalg.covariance import LEVERAGE_TOLERANCE
from ..linalg.factors import count_levels
from ..models.statsmodels_results import to_fit

PANEL_COUNT = 20


def lineup(model: Any, seed: int = 0) -> pd.DataFrame:
    """Twenty columns of residuals, numbered from 1: the real ones and nineteen decoys (Chapter 9).

    A decoy is a draw of the wild bootstrap: it flips the residuals' signs at random, a whole
    cluster at a time, and residualizes them again. That keeps each row's spread and removes any
    trend. It removes skewness too, so judge the panels by their curves.
    """
    model = to_fit(model)
    if model._is_glm:
        raise UnsupportedModelError(
            "A GLM's residuals have a pattern even when the model is right, so a lineup would "
            "always give them away. Use diagnose."
        )
    e = model._residuals
    h = model.leverage.to_numpy()

    # Draw a sign for each panel and each block: a cluster, a run of periods, or a single row.
    blocks = model._design.dependence.label_blocks(model.n)
    rng = np.random.default_rng([seed, 1])
    signs = rng.choice([-1, 1], (count_levels(blocks), PANEL_COUNT))[blocks]

    # A residual with leverage h has variance σ²(1 - h). Rescale it to σ², flip the signs, and
    # fit again.
    errors = e / np.sqrt(np.maximum(1 - h, LEVERAGE_TOLERANCE))
    panels = model._residualize(signs * errors[:, None])

    panels[:, lineup_answer(seed) - 1] = e
    return pd.DataFrame(panels, index=model._design.index, columns=range(1, PANEL_COUNT + 1))


def lineup_answer(seed: int = 0) -> int:
    """The number of the panel that holds the real residuals, in the lineup with this seed."""
    rng = np.random.default_rng([seed, 0])
    return int(rng.integers(PANEL_COUNT)) + 1
