"""Sandwich covariances of least-squares coefficients.

Each estimator supplies a meat in the orthonormal coordinates of Q, where the bread is the
identity. `compute_sandwich` maps that meat back to the coefficients.
"""

import numpy as np

from .arrays import Array, scale_rows
from .dependence import Dependence
from .factors import count_levels
from .least_squares import Solution
from .threads import sum_row_blocks

COVARIANCE_TYPES = ("classical", "HC0", "HC1", "HC2", "HC3", "cluster", "HAC")
LEVERAGE_TOLERANCE = 1e-9  # a row whose leverage is this close to 1 is fitted exactly


def compute_sandwich(solution: Solution, meat: Array | float) -> Array:
    """Return the (p, p) covariance of the coefficients, from the (r, r) covariance of Q'e."""
    return solution.inverse_r @ np.asarray(meat) @ solution.inverse_r.T


def compute_robust_covariance(solution: Solution, hc_type: str) -> Array:
    """Return HC0 to HC3, for independent rows (MacKinnon and White 1985)."""
    e = adjust_residuals(solution, hc_type)

    def compute_meat(rows: slice) -> Array:
        scores = scale_rows(solution.compute_q_factor(rows), e[rows])
        return scores.T @ scores

    return compute_sandwich(solution, sum_row_blocks(compute_meat, *solution.X.shape))


def compute_clustered_covariance(
    solution: Solution, dependence: Dependence, nested_effect_count: int = 0
) -> Array:
    """Return the clustered or HAC covariance, times Stata's factor G/(G-1) · (n-1)/(n-p).

    G counts the clusters or periods. p excludes `nested_effect_count` fixed effects.
    """
    n = len(solution.X)
    G = count_levels(dependence.label_groups(n))
    correction = G / (G - 1) * (n - 1) / (solution.df_residual + nested_effect_count)
    meat = dependence.compute_meat(compute_scores(solution, "HC0"))
    return correction * compute_sandwich(solution, meat)


def compute_jackknife_covariance(solution: Solution, dependence: Dependence) -> tuple[Array, int]:
    """Return the leave-one-out covariance behind diagnostic bands, and its degrees of freedom.

    It is HC3 for independent rows, and CV3 for one-way clusters (MacKinnon, Nielsen and Webb
    2023). Other structures take HC3's scores into their own meat.
    """
    if not dependence:
        return compute_robust_covariance(solution, "HC3"), solution.df_residual
    if len(dependence.cluster_codes) == 1:
        Q, e = solution.compute_q_factor(), solution.weight_rows(solution.residuals)
        meat = compute_cluster_jackknife_meat(Q, e, dependence.cluster_codes[0])
    else:
        meat = dependence.compute_meat(compute_scores(solution, "HC3"))
    return compute_sandwich(solution, meat), dependence.compute_df(len(solution.X))


def compute_scores(solution: Solution, hc_type: str) -> Array:
    """Return the (n, r) scores: each row of Q times its adjusted residual."""
    scores = solution.compute_q_factor()
    scores *= adjust_residuals(solution, hc_type)[:, None]
    return scores


def adjust_residuals(solution: Solution, hc_type: str) -> Array:
    """Return the weighted residuals, inflated as `hc_type` requires for their shrinkage."""
    e = solution.weight_rows(solution.residuals)
    if hc_type == "HC0":
        return e
    if hc_type == "HC1":
        return e * np.sqrt(len(e) / solution.df_residual)
    complement = 1 - solution.leverage
    inflated = e / np.maximum(complement, LEVERAGE_TOLERANCE) ** (0.5 if hc_type == "HC2" else 1)
    # At leverage 1 the residual is zero whatever the error, so substitute the residual SD.
    return np.where(complement > LEVERAGE_TOLERANCE, inflated, np.sqrt(solution.variance))


def compute_cluster_jackknife_meat(Q: Array, e: Array, cluster_codes: Array) -> Array:
    """Return the jackknife covariance of the coefficients on the (n, r) orthonormal Q."""
    row_counts = np.bincount(cluster_codes)
    order = np.argsort(cluster_codes, kind="stable")
    starts = np.cumsum(row_counts) - row_counts
    meat = np.zeros((Q.shape[1], Q.shape[1]))
    for row_count in np.unique(row_counts):  # clusters of equal length are solved as one stack
        rows = order[starts[row_counts == row_count, None] + np.arange(row_count)]
        shifts = compute_deletion_shifts(Q[rows], e[rows, None])[..., 0]
        meat += shifts.T @ shifts
    return meat * (len(row_counts) - 1) / len(row_counts)


def compute_deletion_shifts(Q: Array, e: Array) -> Array:
    """Return (I - Q'Q)⁻¹Q'e, the shift in the coefficients when each cluster is deleted.

    Q has shape (clusters, rows, r), and e (clusters, rows, 1). The shift also equals
    Q'(I - QQ')⁻¹e, so the smaller of the two systems is solved.
    """
    Q_t = Q.mT
    # A cluster's own dummy variable would make the system singular without this ridge.
    identity = np.eye(min(Q.shape[1:])) * (1 + LEVERAGE_TOLERANCE)
    if Q.shape[1] < Q.shape[2]:
        return Q_t @ np.linalg.solve(identity - Q @ Q_t, e)
    return np.linalg.solve(identity - Q_t @ Q, Q_t @ e)
