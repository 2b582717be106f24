"""The figures. The `*_panels` modules compute what a panel shows, and `drawing` draws it."""

from .figures import (
    plot_added_variable,
    plot_effect,
    plot_lineup,
    plot_partial_residuals,
    plot_residuals,
)

__all__ = [
    "plot_added_variable",
    "plot_effect",
    "plot_lineup",
    "plot_partial_residuals",
    "plot_residuals",
]
