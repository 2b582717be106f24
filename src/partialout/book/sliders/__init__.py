"""Figures with a slider. Every frame is computed here; the page only displays it."""

from .backfitting import animate_backfitting
from .confounder import animate_confounder
from .panels import animate_growing_effects
from .residuals import animate_omitted_variables, animate_partial_residuals, animate_residualizing

__all__ = [
    "animate_backfitting",
    "animate_confounder",
    "animate_growing_effects",
    "animate_omitted_variables",
    "animate_partial_residuals",
    "animate_residualizing",
]
