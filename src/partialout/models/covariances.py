"""The covariance of a model's coefficients, by the name of its type."""

from typing import NamedTuple

import numpy as np

from ..errors import InvalidArgumentError, validate_option
from ..formula.design import Design
from ..linalg.arrays import Array
from ..linalg.covariance import (
    COVARIANCE_TYPES,
    compute_clustered_covariance,
    compute_robust_covariance,
)
from ..linalg.dependence import Dependence, choose_lag_count
from ..linalg.factors import count_levels
from ..linalg.least_squares import Solution
from ..linalg.threads import limit_blas_threads


class Covariance(NamedTuple):
    matrix: Array  # (p, p), of the centred columns' coefficients
    df: float  # of t statistics; infinite for normal ones


@limit_blas_threads()
def compute_covariance(
    design: Design, solution: Solution, cov: str, dispersion: float | None
) -> Covariance:
    """Return the covariance of the type `cov`. `dispersion` is a GLM's fixed error variance."""
    validate_option("cov", cov, COVARIANCE_TYPES)
    if cov in ("cluster", "HAC"):
        dependence = select_dependence(design.dependence, cov)
        nested_count = design.count_nested_effects() if cov == "cluster" else 0
        matrix = compute_clustered_covariance(solution, dependence, nested_count)
        return Covariance(matrix, dependence.compute_df(len(design.y)))
    df = np.inf if dispersion else solution.df_residual
    if cov == "classical":
        variance = dispersion or solution.variance
        return Covariance(variance * solution.inverse_r @ solution.inverse_r.T, df)
    return Covariance(compute_robust_covariance(solution, cov), df)


def select_dependence(dependence: Dependence, cov: str) -> Dependence:
    """Return the part of `dependence` that `cov`, "cluster" or "HAC", allows for."""
    if cov == "cluster":
        if not dependence.cluster_codes:
            raise InvalidArgumentError("cov='cluster' needs clusters. Give fit a cluster= column.")
        return dependence
    if dependence.time_codes is None:
        raise InvalidArgumentError("cov='HAC' needs the time order. Give fit a time= column.")
    if not dependence.cluster_codes:
        return dependence
    lag_count = choose_lag_count(count_levels(dependence.time_codes))
    return Dependence(time_codes=dependence.time_codes, lag_count=lag_count)
