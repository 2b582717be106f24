"""Serial correlation: detection in row order, and prewhitening by an autoregression."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from scipy import special

from ..linalg.arrays import Array, stack_columns
from ..linalg.penalized import Penalty, fit_penalized
from ..linalg.threads import map_row_blocks, sum_row_blocks
from . import settings
from .additive import AdditiveModel
from .columns import ColumnBlock, ColumnSet
from .regression import Regression, build_regression, split_cross_products
from .screening import Sample

ROOT_GRID = 1 - 0.75 ** np.arange(1, 17)  # to 0.99, finer where the variance changes fastest


@dataclass(frozen=True, eq=False)
class Autoregression:
    """The errors e[t] = phi_1 e[t-1] + phi_2 e[t-2] + innovation. `order` sorts rows by time."""

    phi_1: float
    phi_2: float
    order: Array

    @property
    def filter(self) -> Array:
        return np.array([1, -self.phi_1, -self.phi_2])

    @property
    def head_transform(self) -> Array:
        """The (2, 2) matrix that whitens the first two rows, which lack predecessors."""
        r = self.phi_1 / (1 - self.phi_2)
        return np.sqrt(1 - self.phi_2**2) * np.array([[np.sqrt(1 - r**2), 0], [-r, 1]])

    def prewhiten(self, series: Array) -> Array:
        """Return the innovations of (n, k) `series` in time order (Prais and Winsten 1954)."""
        rest = series[2:] - self.phi_1 * series[1:-1] - self.phi_2 * series[:-2]
        return np.vstack([self.head_transform @ series[:2], rest])


def compute_autocorrelation(series: Array, lag: int = 1) -> float:
    return float(series[lag:] @ series[:-lag] / (series @ series or 1))


def has_serial_correlation(model: AdditiveModel, residuals: Array) -> bool:
    """Whether autocorrelation in row order is significant, and large enough to affect a test.

    It inflates a slope's variance by about 1 + 2 * (that of the errors) * (that of the column).
    """
    row_count = len(residuals)
    if row_count < settings.MIN_ROW_COUNT:
        return False
    of_errors = max(compute_autocorrelation(residuals, lag) for lag in (1, 2))
    if special.ndtr(-of_errors * np.sqrt(row_count)) >= settings.SIGNIFICANCE_LEVEL:
        return False
    columns = (s.block.expand(s.block.table[:, 0]) for s in model.splines.values())
    of_columns = max(map(compute_autocorrelation, columns))
    if special.ndtr(-of_columns * np.sqrt(row_count)) >= settings.STRICT_LEVEL:
        return False
    return 1 + 2 * of_errors * of_columns > settings.MIN_SERIAL_INFLATION


def is_sorted_by_response(sample: Sample) -> bool:
    """Whether the response moves one way between neighbors that the predictors do not order.

    Such neighbors are tied in every predictor, or in every predictor that is sorted itself.
    """
    changes = np.diff(stack_columns(list(sample.predictors.values())), axis=0)
    is_sort_key = (changes >= 0).all(axis=0) | (changes <= 0).all(axis=0)
    moves = np.sign(np.diff(sample.design.y))
    for keys in (changes, changes[:, is_sort_key]):
        tied_moves = moves[~keys.any(axis=1)]
        majority = max(np.sum(tied_moves > 0), np.sum(tied_moves < 0))
        is_one_way = majority >= settings.MIN_SORTED_FRACTION * np.count_nonzero(tied_moves)
        if majority and is_one_way and len(tied_moves) >= len(moves) / 2:
            return True
    return False


def estimate_autoregression(
    model: AdditiveModel, residuals: Array, order: Array, is_declared: bool
) -> Autoregression | None:
    """Return the strongest autocorrelation that REML does not reject, as a spline can mimic it.

    Args:
        model: Its splines are refitted for each candidate.
        residuals: The (n,) weighted residuals of a stiff fit.
        order: The indices that sort the rows by time.
        is_declared: Whether the user stated that order. If not, the result is None unless REML
            rejects independence.
    """
    # Each spline must be free to vanish, so that a line with correlated errors is a candidate.
    penalties = [Penalty(penalty.columns, penalty.roughness) for penalty in model.penalties]
    independent = fit_penalized(model.working.equations, penalties)
    first_rows = read_weighted_rows(model.working, order[:2])
    lagged_products = compute_lagged_products(model.working, order)

    # A second lag must pay by BIC, except in a GLM, whose sampling noise always calls for one.
    lag_penalty = 0 if model.sample.likelihood else np.log(len(order))
    criteria, fit = {}, independent
    for candidate in list_autoregressions(residuals, order):
        head = candidate.head_transform @ first_rows
        products = np.tensordot(np.outer(candidate.filter, candidate.filter), lagged_products)
        equations = split_cross_products(head.T @ head + products, model.working.equations.df)
        fit = fit_penalized(equations, penalties, start=fit.strengths)
        log_jacobian = np.log(np.linalg.det(candidate.head_transform))
        criteria[candidate] = fit.deviance - 2 * log_jacobian + lag_penalty * bool(candidate.phi_2)

    best = min(independent.deviance, *criteria.values())
    if independent.deviance <= best + settings.DEVIANCE_MARGIN and not is_declared:
        return None
    limit = best + settings.JOINT_DEVIANCE_MARGIN
    plausible = [candidate for candidate, criterion in criteria.items() if criterion <= limit]
    return max(plausible, key=lambda candidate: candidate.phi_1 + candidate.phi_2, default=None)


def list_autoregressions(residuals: Array, order: Array) -> Iterator[Autoregression]:
    """Yield an AR(1) for each root in ROOT_GRID, and an AR(2) if it leaves a negative correlation.

    That happens when a persistent error is mixed with independent noise, as in a series of counts.
    """
    e = residuals[order]
    for root in ROOT_GRID:
        yield Autoregression(root, 0.0, order)
        if (second_root := compute_autocorrelation(e[1:] - root * e[:-1])) < 0:
            yield Autoregression(root + second_root, -root * second_root, order)


def read_weighted_rows(regression: Regression, rows: Array) -> Array:
    """Return these `rows` of the columns and then the response, scaled by their root weights."""
    series = stack_columns([regression.columns.to_array(rows), regression.response[rows]])
    series *= np.sqrt(regression.weights[rows])[:, None]
    return series


def compute_lagged_products(regression: Regression, order: Array) -> Array:
    """Return the (3, 3, q, q) cross-products of those rows at lags 0 to 2, from the third on."""

    def multiply_rows(rows: slice) -> Array:
        series = read_weighted_rows(regression, order[rows.start : rows.stop + 2])
        lagged = [series[2:], series[1:-1], series[:-2]]
        products = np.empty((3, 3, series.shape[1], series.shape[1]))
        for i, j in combinations_with_replacement(range(3), 2):
            products[i, j] = lagged[i].T @ lagged[j]
            products[j, i] = products[i, j].T
        return products

    return sum_row_blocks(multiply_rows, len(order) - 2, regression.columns.column_count)


def prewhiten_regression(regression: Regression, autoregression: Autoregression) -> Regression:
    """Return the regression of the innovations, with the rows in their original order."""
    order = autoregression.order
    innovations = np.empty((len(order), regression.columns.column_count + 1), order="F")

    def fill_rows(rows: slice) -> None:
        start = max(rows.start - 2, 0)  # a later block needs two earlier rows, and discards them
        series = autoregression.prewhiten(read_weighted_rows(regression, order[start : rows.stop]))
        innovations[order[rows]] = series[rows.start - start :]

    map_row_blocks(fill_rows, *innovations.shape)
    blocks = (ColumnBlock(innovations[:, own]) for own in regression.columns.slices)
    response, weights = innovations[:, -1], np.ones(len(order))
    return build_regression(ColumnSet(tuple(blocks)), response, weights, regression.equations.df)
