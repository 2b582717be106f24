"""Adjusted slopes and partial residuals: the package of the book *Partialling Out*.

To use it, start with `fit`, `diagnose` and `plot_effect`. To read it, start with `methods/`,
which holds what the chapters teach. docs/architecture.md describes the other directories.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import datasets, scenarios
from .diagnostics.report import Diagnosis, diagnose
from .methods.binned_means import binned_means
from .methods.effects import estimate_average_slope, estimate_effect
from .methods.frisch_waugh_lovell import added_variable, residualize, variance_inflation
from .methods.lineup import lineup, lineup_answer
from .methods.partial_residuals import partial_residuals
from .methods.quadratic_test import quadratic_test
from .methods.smoothing import smooth
from .models.comparison import compare_models
from .models.fit import Fit
from .models.linear import fit
from .models.statsmodels_results import from_statsmodels

if TYPE_CHECKING:
    from .plots import (
        plot_added_variable,
        plot_effect,
        plot_lineup,
        plot_partial_residuals,
        plot_residuals,
    )

__all__ = [
    "Diagnosis",
    "Fit",
    "added_variable",
    "binned_means",
    "compare_models",
    "datasets",
    "diagnose",
    "estimate_average_slope",
    "estimate_effect",
    "fit",
    "from_statsmodels",
    "lineup",
    "lineup_answer",
    "partial_residuals",
    "plot_added_variable",
    "plot_effect",
    "plot_lineup",
    "plot_partial_residuals",
    "plot_residuals",
    "quadratic_test",
    "residualize",
    "scenarios",
    "smooth",
    "variance_inflation",
]


def __getattr__(name: str) -> Any:
    """Import matplotlib only when a plot is first asked for."""
    if name in __all__:
        return getattr(import_module(".plots", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
