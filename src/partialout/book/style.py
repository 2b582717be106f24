"""The book's one figure style, and the notebook settings that keep outputs comparable."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.core.getipython import get_ipython
from matplotlib.figure import Figure

from ..formatting import format_significant_digits
from ..plots.drawing import DATA
from .panel_rows import build_row_bundle
from .summary import summarize_figure

# Groups differ in shape as well as colour, and never take the colour of a line or smoother.
GROUPS: list[dict[str, Any]] = [
    {"color": "#009e73", "marker": "o"},
    {"color": "#cc79a7", "marker": "^"},
    {"color": "#e69f00", "marker": "s"},
]
BARS: dict[str, Any] = {"color": DATA, "alpha": 0.6}

RC_PARAMS: dict[Any, Any] = {
    "figure.figsize": (5.6, 3.7),
    "figure.dpi": 130,
    "figure.constrained_layout.use": True,
    "font.size": 10.5,
    "axes.titlesize": "medium",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": plt.cycler(color=[DATA]),
    "legend.frameon": False,
}


def setup() -> None:
    """Set the figure style and the output formats. Call it once, at the top of a notebook."""
    shell: Any = get_ipython()
    if shell is not None:
        # Activating the inline backend resets the style and the formatters, so it comes first.
        shell.run_line_magic("matplotlib", "inline")
        shell.run_line_magic("config", "InlineBackend.print_figure_kwargs = {'bbox_inches': None}")
        formatter = shell.display_formatter.formatters["text/plain"]
        formatter.for_type(
            Figure, lambda figure, printer, _: printer.text(summarize_figure(figure))
        )
        shell.display_formatter.mimebundle_formatter.for_type(Figure, build_row_bundle)
    plt.rcParams.update(RC_PARAMS)
    np.set_printoptions(precision=4, suppress=True, legacy="1.25")
    pd.set_option("display.float_format", format_significant_digits)
