"""Joint Wald tests of a model's terms."""

import numpy as np
import pandas as pd
from scipy import special

from ..formula.design import Design
from ..formula.terms import Term
from ..linalg.arrays import Array
from .covariances import Covariance

RANK_TOLERANCE = 1e-12  # of a correlation matrix's eigenvalues


def tabulate_wald_tests(
    design: Design, estimates: Array, covariance: Covariance, is_clustered: bool
) -> pd.DataFrame:
    """Return the type II test of each term (Fox and Weisberg 2019).

    Its chi-square is that of the term with the interactions that contain it, minus that of the
    interactions alone. It therefore does not depend on reference levels or on centring.

    If `is_clustered`, the covariance rests on few independent blocks, and the F test would
    reject too often. The p-value is then from Hotelling's T² (Korn and Graubard 1990).
    """
    interactions = [term for term in design.written_terms if term.kind == "interaction"]
    rows = {}
    for term in design.terms + interactions:
        if not term.columns:  # a predictor that appears only in an interaction
            continue
        higher_order = [
            j for other in interactions if contains_term(other, term) for j in other.columns
        ]
        joint = compute_wald_statistic(estimates, covariance, [*term.columns, *higher_order])
        chi_square = joint - compute_wald_statistic(estimates, covariance, higher_order)
        df = len(term.columns)
        statistic = np.maximum(chi_square, 0) / df
        if is_clustered:
            p_value = compute_hotelling_p_value(
                statistic, df, design.dependence.compute_df(len(design.y))
            )
        else:
            p_value = compute_f_p_value(statistic, df, covariance.df)
        rows[term.name] = (statistic, df, p_value)
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["statistic", "df", "p_value"])
    return table.rename_axis("term")


def contains_term(interaction: Term, term: Term) -> bool:
    if term.kind == "interaction":
        return set(term.predictors) < set(interaction.predictors)
    return not set(term.predictors).isdisjoint(interaction.predictors)


def compute_wald_statistic(estimates: Array, covariance: Covariance, indices: list[int]) -> float:
    """Return b'V⁻¹b for the coefficients at `indices`, or NaN if their covariance is singular."""
    V = covariance.matrix[np.ix_(indices, indices)]
    if (np.diag(V) <= 0).any():
        return np.nan
    std_errors = np.sqrt(np.diag(V))
    eigenvalues, eigenvectors = np.linalg.eigh(V / np.outer(std_errors, std_errors))
    if (eigenvalues < RANK_TOLERANCE).any():
        return np.nan
    z = eigenvectors.T @ (estimates[indices] / std_errors)
    return float(np.sum(z**2 / eigenvalues))


def compute_hotelling_p_value(statistic: float, df: int, covariance_df: int) -> float:
    denominator_df = covariance_df - df + 1
    return compute_f_p_value(statistic * denominator_df / covariance_df, df, denominator_df)


def compute_f_p_value(statistic: float, df: float, denominator_df: float) -> float:
    """Return the F distribution's upper tail; an infinite `denominator_df` gives chi-square's."""
    if np.isinf(denominator_df):
        return float(special.chdtrc(df, df * statistic))
    return float(special.fdtrc(df, denominator_df, statistic))
