"""The numbers behind one panel of a figure. Nothing here draws."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..linalg.arrays import Array
from ..linalg.splines import select_spaced_values

MAX_POINT_COUNT = 10_000  # above this, a panel shows binned means or density
MAX_VERTEX_COUNT = 400  # of a drawn curve

type Interval = tuple[float, float]


@dataclass(frozen=True)
class Panel:
    """Points, and the curves over them. Each curve has columns x and y, and perhaps a band."""

    x: Array
    y: Array
    xlabel: str
    ylabel: str
    title: str = ""
    weights: Array | None = None
    levels: list[str] | None = None  # for a factor, x is an index into this list
    line: Any = None
    line_label: str = "fitted model"  # in the legend
    points_label: str = ""  # in the legend, if any
    smoother: pd.DataFrame | None = None
    truth: pd.DataFrame | None = None
    labels: dict[int, str] = field(default_factory=dict)  # by row index
    limits: Interval | None = None  # of the y axis
    means: pd.DataFrame | None = None  # binned means, which are drawn in place of the points
    group: str = ""  # the panels of one group share their axis limits


def trace_curve(x: Array, y: Array, *, straight: bool = False) -> pd.DataFrame:
    """Select enough rows, in order of x, to draw y as a function of x."""
    rows = np.array([x.argmin(), x.argmax()])
    if not straight:
        values, first_rows = np.unique(x, return_index=True)
        rows = first_rows[np.searchsorted(values, select_spaced_values(values, MAX_VERTEX_COUNT))]
    return pd.DataFrame({"x": x[rows], "y": y[rows]})


def clip_curve(curve: pd.DataFrame | None, x_range: Interval) -> Any:
    """Return the part of `curve` within `x_range`, interpolating its ends."""
    if curve is None:
        return None
    x = np.unique(curve.x.clip(*x_range))
    return pd.DataFrame({name: np.interp(x, curve.x, curve[name]) for name in curve})


def compute_central_range(x: Array) -> Interval:
    """Return the range of x, or of its central 99% if the rest would take a quarter of the axis."""
    low, high = np.quantile(np.sort(x), [0.005, 0.995], overwrite_input=True)
    return (low, high) if 0 < high - low < np.ptp(x) * 0.75 else (x.min(), x.max())
