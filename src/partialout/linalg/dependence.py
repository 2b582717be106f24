"""Which rows' errors may be correlated, and the meat of the sandwich that follows."""

from dataclasses import dataclass

import numpy as np

from .arrays import Array, Rows, sum_by_group
from .factors import combine_factors, compact_codes, count_levels


@dataclass(frozen=True, eq=False)
class Dependence:
    """The correlation structure of the errors. It is falsy if the rows are independent.

    Attributes:
        cluster_codes: For each of up to two clustering variables, (n,) codes from 0.
        time_codes: The (n,) rank from 0 of each row's period, if the time order is known.
        lag_count: Without clusters, periods up to this far apart may be correlated.
    """

    cluster_codes: tuple[Array, ...] = ()
    time_codes: Array | None = None
    lag_count: int = 0

    def __bool__(self) -> bool:
        return bool(self.cluster_codes) or self.time_codes is not None

    def select_rows(self, rows: Rows) -> Dependence:
        cluster_codes = tuple(compact_codes(codes[rows]) for codes in self.cluster_codes)
        time_codes = None if self.time_codes is None else compact_codes(self.time_codes[rows])
        return Dependence(cluster_codes, time_codes, self.lag_count)

    def label_groups(self, row_count: int) -> Array:
        """Return the codes of the coarsest clusters, or else of the periods, or else the rows."""
        if self.cluster_codes:
            return min(self.cluster_codes, key=count_levels)
        return np.arange(row_count) if self.time_codes is None else self.time_codes

    def label_blocks(self, row_count: int) -> Array:
        """Return (n,) codes such that rows with different codes are nearly independent."""
        groups = self.label_groups(row_count)
        return groups // (2 * self.lag_count + 1) if self.lag_count else groups

    def compute_df(self, row_count: int) -> int:
        """Return the degrees of freedom of a sandwich estimate: the block count minus 1."""
        return count_levels(self.label_blocks(row_count)) - 1

    def compute_meat(self, scores: Array) -> Array:
        """Estimate the (p, p) covariance of the column sums of the (n, p) `scores`."""
        if len(self.cluster_codes) == 2:
            return compute_two_way_meat(scores, *self.cluster_codes)
        totals = sum_by_group(self.label_groups(len(scores)), scores) if self else scores
        return compute_newey_west_meat(totals, self.lag_count)


def compute_newey_west_meat(totals: Array, lag_count: int) -> Array:
    """Sum the autocovariances of the (T, p) `totals` with Bartlett weights (Newey and West 1987).

    On a panel's totals by period this is the estimator of Driscoll and Kraay (1998).
    """
    meat = totals.T @ totals
    for lag in range(1, lag_count + 1):
        autocovariance = totals[lag:].T @ totals[:-lag]
        meat += (1 - lag / (lag_count + 1)) * (autocovariance + autocovariance.T)
    return meat


def choose_lag_count(period_count: int) -> int:
    """Return Newey and West's (1994) rule of thumb, which is statsmodels' default too."""
    return int(4 * (period_count / 100) ** (2 / 9))


def compute_two_way_meat(scores: Array, first: Array, second: Array) -> Array:
    """Cluster in two ways, zeroing negative eigenvalues (Cameron, Gelbach and Miller 2011)."""
    by_first, by_second, by_both = (
        Dependence((codes,)).compute_meat(scores)
        for codes in (first, second, combine_factors(first, second))
    )
    eigenvalues, eigenvectors = np.linalg.eigh(by_first + by_second - by_both)
    return eigenvectors * np.maximum(eigenvalues, 0) @ eigenvectors.T
