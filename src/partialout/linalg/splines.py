"""Natural cubic splines, and the placement of their knots."""

from math import isqrt

import numpy as np

from .arrays import Array, split_row_blocks

MAX_KNOT_COUNT = 30
ROWS_PER_KNOT = 3
MAX_LOOKUP_LENGTH = 32_768  # stays in the CPU cache
MAX_GAP_RATIO = 8  # knots much closer than their neighbors let the curve oscillate between them


def compute_knot_curvatures(knots: Array) -> Array:
    """Return the (k, k) matrix from a natural cubic spline's heights to its second derivatives.

    Both are at the k sorted `knots`. The equations make the slope continuous at each interior
    knot.
    """
    gaps, count = np.diff(knots), len(knots)
    slope_changes = np.diff(np.diff(np.eye(count), axis=0) / gaps[:, None], axis=0)
    beside_diagonal = np.diag(gaps[1:] / 6, 1)[:-1, :-1]
    system = np.diag((gaps[:-1] + gaps[1:]) / 3) + beside_diagonal + beside_diagonal.T
    curvatures = np.zeros((count, count))
    curvatures[1:-1] = np.linalg.solve(system, slope_changes)
    return curvatures


def evaluate_natural_splines(knots: Array, heights: Array, x: Array) -> Array:
    """Return the (n, j) values at x of the natural cubic splines with (k, j) `heights` at `knots`.

    With the identity for `heights`, these are the cardinal basis.
    """
    curvatures = compute_knot_curvatures(knots) @ heights
    gaps = np.diff(knots)[:, None]
    cubic = np.diff(curvatures, axis=0) / (6 * gaps)
    quadratic = curvatures[:-1] / 2
    linear = np.diff(heights, axis=0) / gaps - gaps * (quadratic + gaps * cubic)
    values = np.empty((len(x), heights.shape[1]), order="F")
    for rows in split_row_blocks(*values.shape):
        intervals = np.searchsorted(knots[1:-1], x[rows], side="right")
        offsets = x[rows] - knots[intervals]
        total = cubic.T.take(intervals, axis=1)
        for coefficients in (quadratic, linear, heights):  # Horner's rule
            total *= offsets
            total += coefficients.T.take(intervals, axis=1)
        values[rows] = total.T
    return values


def build_nonlinear_columns(x: Array, knots: Array) -> Array:
    """Return the interior knots' basis columns. With a line they span all splines on `knots`."""
    if len(knots) <= 2:
        return np.empty((len(x), 0))
    return evaluate_natural_splines(knots, np.eye(len(knots))[:, 1:-1], x)


def place_quantile_knots(x: Array, interior_count: int = 3) -> Array:
    """Return both ends of x and evenly spaced quantiles between them, as R's ns() does.

    If ties would merge two knots, the quantiles are those of the distinct values.
    """
    probabilities = np.linspace(0, 1, interior_count + 2)
    knots = np.quantile(x, probabilities)
    if np.diff(knots).min() > 1e-9 * np.ptp(knots):
        return knots
    values = np.unique(x)
    return values if len(values) <= len(probabilities) else np.quantile(values, probabilities)


def place_penalized_knots(values: Array, row_count: int, max_count: int = MAX_KNOT_COUNT) -> Array:
    """Return more knots than a curve should need, from the sorted, distinct `values` of x."""
    knots = select_spaced_values(values, min(2 + (row_count - 2) // ROWS_PER_KNOT, max_count))
    gaps = np.diff(knots)
    larger_neighbor = np.maximum(np.r_[0, gaps[:-1]], np.r_[gaps[1:], 0])
    is_separated = MAX_GAP_RATIO * gaps > larger_neighbor
    return np.r_[knots[0], knots[1:][is_separated][:-1], knots[-1]]


def select_spaced_values(values: Array, max_count: int) -> Array:
    """Select from sorted, distinct `values` at even steps of rank plus distance.

    The ranks are stretched at both ends, as Chebyshev nodes are, so that both a long tail and
    a dense start are represented.
    """
    if len(values) <= max_count:
        return values
    last = len(values) - 1

    def compute_positions(indices: Array) -> Array:
        rank = np.arccos(1 - 2 * indices / last) / np.pi
        return rank + (values[indices] - values[0]) / (values[-1] - values[0])

    # Search every stride-th value, and then within one stride, so that most are never visited.
    targets, stride = np.linspace(0, 2, max_count), isqrt(last // max_count) + 1
    starts = stride * np.searchsorted(compute_positions(np.arange(stride, last, stride)), targets)
    windows = np.minimum(starts[:, None] + np.arange(stride), last)
    indices = starts + np.sum(compute_positions(windows) < targets[:, None], axis=1)
    return np.unique(values[indices])


def discretize(x: Array, max_count: int, distinct: Array | None = None) -> tuple[Array, Array]:
    """Return at most `max_count` of x's values, and the index of the one nearest to each row.

    `distinct` is np.unique(x), if the caller has it.
    """
    values = select_spaced_values(np.unique(x) if distinct is None else distinct, max_count)
    return values, count_cuts_below(compute_midpoints(values), x)


def count_cuts_below(cuts: Array, x: Array) -> Array:
    """Return np.searchsorted(cuts, x), for sorted `cuts` within the range of x.

    A lookup on an even grid answers for each cell that holds no cut, which is several times faster.
    """
    cell_count, low = min(len(x) // 8, MAX_LOOKUP_LENGTH), x.min()
    width = x.max() - low or 1

    def locate_cells(points: Array) -> Array:
        offsets = points - low
        offsets /= width
        offsets *= cell_count
        return offsets.astype(np.intp)

    cut_counts = np.bincount(locate_cells(cuts), minlength=cell_count + 1)
    codes = np.where(cut_counts, -1, np.cumsum(cut_counts)).take(locate_cells(x))
    unresolved = np.flatnonzero(codes < 0)
    codes[unresolved] = np.searchsorted(cuts, x[unresolved])
    return codes


def compute_midpoints(values: Array) -> Array:
    """Return cuts between sorted values, offset so that an exact midpoint falls below its cut."""
    cuts = values[:-1] + 0.500001 * np.diff(values)
    return np.minimum(cuts, np.nextafter(values[1:], -np.inf))  # for adjacent floats
