"""Grid searches for an exponential's rate, a kink's knot and a step's cut.

Each fits the (m,) means of a term's partial residuals in its predictor's bins.
"""

import numpy as np

from ...linalg.arrays import Array, scale_rows
from .constants import BIN_COUNT
from .predictors import Predictor
from .spelling import find_shortest_number

MAX_EXPONENT = np.log(np.finfo(float).eps) / -2  # exp() of this has half a float's digits


def find_rate(predictor: Predictor, bin_means: Array) -> tuple[float, float]:
    """Return the best exp(rate * (x - origin)). The origin is 0 unless that could overflow."""
    grid, values = predictor.grid, predictor.variable.values
    low, high = values.min(), values.max()
    growths = np.geomspace(1 / 4, MAX_EXPONENT, BIN_COUNT // 2)
    rates = np.concatenate([growths, -growths]) / (high - low)
    columns = np.exp(np.outer(grid - low, rates))
    index = find_best_column(columns, np.ones((len(grid), 1)), bin_means, predictor.bin_weights)
    rate = float(f"{rates[index]:.3g}")
    is_safe = abs(rate) * max(-low, high) < MAX_EXPONENT
    return rate, 0.0 if is_safe else find_shortest_number(low, high)


def find_kink(predictor: Predictor, bin_means: Array, can_break: Array) -> float:
    """Return the best knot for two joined lines, among the bins marked in `can_break`."""
    grid, indices = predictor.grid, np.flatnonzero(can_break)
    hinges = np.maximum(grid[:, None] - grid[indices], 0)
    best = indices[find_best_column(hinges, build_line(grid), bin_means, predictor.bin_weights)]
    if len(grid) == len(predictor.distinct_values):
        return float(grid[best])
    margin = (grid[best + 1] - grid[best]) / 2
    return find_shortest_number(grid[best] - margin, grid[best] + margin)


def find_step(
    predictor: Predictor,
    bin_means: Array,
    can_break: Array,
    partial_residuals: Array,
    weights: Array,
) -> float:
    """Return the best cut for a line with a step: first between bins, and then between rows."""
    grid, indices = predictor.grid, np.flatnonzero(can_break)
    steps, line = 1.0 * (grid[:, None] > grid[indices]), build_line(grid)
    best = indices[find_best_column(steps, line, bin_means, predictor.bin_weights)]
    root_weights = np.sqrt(predictor.bin_weights)
    X = scale_rows(np.column_stack([line, grid > grid[best]]), root_weights)
    intercept, slope, height = np.linalg.lstsq(X, root_weights * bin_means)[0]

    # In the two adjacent bins, a row prefers the upper side if it exceeds half of the step.
    rows = np.flatnonzero((predictor.bin_codes == best) | (predictor.bin_codes == best + 1))
    x = predictor.x[rows]
    excess = partial_residuals[rows] - intercept - slope * (x - grid[0]) / np.ptp(grid) - height / 2
    values, codes = np.unique_inverse(x)
    losses = np.cumsum(np.bincount(codes, np.sign(height) * weights[rows] * excess))
    last_below = losses[:-1].argmin()
    return find_shortest_number(values[last_below], values[last_below + 1])


def build_line(grid: Array) -> Array:
    """Return a constant, and the grid scaled from 0 to 1."""
    return np.column_stack([np.ones(len(grid)), (grid - grid[0]) / np.ptp(grid)])


def find_best_column(candidates: Array, controls: Array, y: Array, weights: Array) -> int:
    """Return the index of the candidate that most lowers the sum of squares, given `controls`."""
    root_weights = np.sqrt(weights)
    Q = np.linalg.qr(scale_rows(controls, root_weights)).Q
    weighted = scale_rows(candidates, root_weights)
    residualized = weighted - Q @ (Q.T @ weighted)
    squared_norms = np.sum(residualized**2, axis=0) + np.finfo(float).eps * np.sum(weighted**2, 0)
    return int(np.argmax((root_weights * y @ residualized) ** 2 / squared_norms))
