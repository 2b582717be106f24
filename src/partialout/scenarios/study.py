"""Repeated sampling: one model fitted to many samples, a batch at a time."""

import sys
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..errors import InvalidArgumentError
from ..linalg.arrays import Array
from ..linalg.inference import compute_t_p_value
from ..linalg.qr import compute_r_factor, factorize_in_place, solve_from_r_factor

MAX_SILENT_ROW_COUNT = 50_000_000  # a study with more rows in total reports its progress


def run_study(
    batches: Iterable[dict[str, Array]], terms: list[str], replications: int, tukey: bool
) -> pd.DataFrame:
    results = []
    completed_count = 0
    for batch in batches:
        batch_length, n = batch["y"].shape
        results.append(fit_batch([batch[term] for term in terms], batch["y"], tukey))
        completed_count += batch_length
        if n * replications > MAX_SILENT_ROW_COUNT:
            report_progress(completed_count - batch_length, completed_count, replications)
    labels = {
        "replication": np.repeat(np.arange(replications), len(terms)),
        "term": terms * replications,
    }
    values = {name: np.concatenate([part[name] for part in results]).ravel() for name in results[0]}
    return pd.DataFrame(labels | values)


def report_progress(previous_count: int, completed_count: int, total_count: int) -> None:
    """Print the count of replications whenever another whole percent is complete."""
    if 100 * completed_count // total_count > 100 * previous_count // total_count:
        end = "\n" if completed_count == total_count else ""
        print(f"\r{completed_count:,} of {total_count:,} replications", end=end, file=sys.stderr)


def fit_batch(predictors: list[Array], y: Array, tukey: bool) -> dict[str, Array]:
    """Fit k `predictors` to y, each (replications, n). Each result is (replications, k)."""
    (batch_length, n), k = y.shape, len(predictors)
    p, df = k + 1, n - k - 1
    if df < 2:
        raise InvalidArgumentError(
            f"Too few rows: testing {k} predictors needs n of at least {k + 3}."
        )
    # For each replication: the intercept, the predictors, their squares, and y.
    columns = np.empty((batch_length, p + k + 1, n))
    columns[:, 0], columns[:, -1] = 1, y
    for j, x in enumerate(predictors):
        np.subtract(x, x.mean(axis=1, keepdims=True), out=columns[:, 1 + j])
    np.square(columns[:, 1:p], out=columns[:, p:-1])
    R = np.triu([factorize_in_place(sample.T) for sample in (columns.copy() if tukey else columns)])
    coefficients, inverse_r = solve_from_r_factor(R, p)
    slopes = coefficients[:, 1:, -1]
    # Below the model's rows, R holds the squares and y already residualized on the model.
    squares, e = R[:, p:, p:-1], R[:, p:, -1:]
    sigma, statistic = np.sqrt(np.sum(e**2, axis=1) / df), compute_added_t(squares, e, df - 1)
    result = {
        "estimate": slopes,
        "std_error": sigma * np.linalg.norm(inverse_r[:, 1:], axis=2),
        "statistic": statistic,
        "p_value": compute_t_p_value(statistic, df - 1),
        "sigma": sigma.repeat(k, axis=1),
    }
    if tukey:
        square = (slopes[:, None] @ columns[:, 1:p])[:, 0] ** 2
        R = np.array(
            [compute_r_factor([columns[i, :p].T, square[i], y[i]]) for i in range(batch_length)]
        )
        statistic = compute_added_t(R[:, p:, p:-1], R[:, p:, -1:], df - 1)
        result["tukey_p_value"] = compute_t_p_value(statistic, np.inf).repeat(k, axis=1)
    return result


def compute_added_t(r: Array, e: Array, df: int) -> Array:
    """Return the t statistic that each column would have if it alone were added to a model.

    By Frisch-Waugh-Lovell this needs only r, the columns residualized on that model, and e,
    its residuals. Both are stacks of matrices.
    """
    S_rr = np.sum(r * r, axis=1)
    slope = np.sum(r * e, axis=1) / S_rr
    variance = np.sum((e - slope[:, None] * r) ** 2, axis=1) / df
    return slope / np.sqrt(variance / S_rr)
