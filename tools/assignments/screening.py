"""The rule by which an additive model must find a case's forms, if the case is to be kept.

Every set of cases, public or secret, depends on each decision taken here, and students may hold
any of them. So these decisions never change, and rest on nothing that the package may improve.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import interpolate, optimize, special

Array = NDArray[Any]

SIGNIFICANCE_LEVEL = 0.05
COARSE_KNOT_QUANTILES = np.linspace(0, 1, 5)
FINE_KNOT_QUANTILES = np.sin(np.linspace(0, 1, 11) * np.pi / 2) ** 2


def select_forms(table: Array) -> list[str]:
    """Return a form for each predictor of `table`, whose last column is the response."""
    model = fit_refined_model(table)
    order = np.argsort(model.p_values)
    holm = np.maximum.accumulate(model.p_values[order] * np.arange(len(order), 0, -1))
    curved = order[holm < SIGNIFICANCE_LEVEL]
    return [select_form(model, j) if j in curved else "straight" for j in range(len(order))]


class AdditiveModel:
    """Every predictor as a natural spline, with an HC3 test of each one's nonlinear part."""

    def __init__(self, table: Array, fine_indices: list[int]) -> None:
        *self.x, self.y = table.T
        bases = [
            build_spline_basis(
                x, FINE_KNOT_QUANTILES if j in fine_indices else COARSE_KNOT_QUANTILES
            )
            for j, x in enumerate(self.x)
        ]
        X = np.column_stack([*bases, np.ones(len(table))])
        estimator = np.linalg.pinv(X)  # times any response, it gives the coefficients
        ends = np.cumsum([basis.shape[1] for basis in bases])
        self.estimators = np.split(estimator, ends)[:-1]
        leverage = np.sum(X * estimator.T, axis=1)
        self.deleted_residuals = (self.y - X @ (estimator @ self.y)) / (1 - leverage)
        self.df = X.shape[0] - X.shape[1]
        tests = [self.whiten(rows[1:]) @ self.y for rows in self.estimators]
        self.p_values = np.array([self.compute_p_value(z @ z, len(z)) for z in tests])

    def whiten(self, rows: Array) -> Array:
        """Transform an estimator's `rows` so that its estimates have identity covariance."""
        scores = rows * self.deleted_residuals
        return np.linalg.solve(np.linalg.cholesky(scores @ scores.T), rows)

    def compute_p_value(self, chi_square: float, df: int) -> float:
        return special.fdtrc(df, self.df, chi_square / df)

    def are_correlated(self, j: int, k: int) -> bool:
        """Return whether the estimates of `j` and `k` have a canonical correlation > 0.25."""
        first, second = (np.linalg.qr(self.estimators[i].T)[0] for i in (j, k))
        return bool(np.linalg.norm(first.T @ second, 2) > 0.25)


def build_spline_basis(x: Array, quantiles: Array) -> Array:
    """Return the centred `x` and a natural cubic spline column for each interior knot."""
    knots = np.quantile(x, quantiles)
    inner = interpolate.CubicSpline(knots, np.eye(len(knots))[:, 1:-1], bc_type="natural")
    return np.column_stack([x - x.mean(), inner(x)])


def fit_refined_model(table: Array) -> AdditiveModel:
    """Retest up to three significant terms with finer splines for their correlated terms.

    Return the first refit in which the retested term is not significant, or else the coarse fit.
    """
    first = AdditiveModel(table, fine_indices=[])
    significant = [
        j for j in np.argsort(-first.p_values).tolist() if first.p_values[j] < SIGNIFICANCE_LEVEL
    ]
    correlated = {
        j: [k for k in significant if k != j and first.are_correlated(j, k)] for j in significant
    }
    for j in [j for j in significant if correlated[j]][:3]:
        second = AdditiveModel(table, fine_indices=correlated[j])
        if second.p_values[j] >= SIGNIFICANCE_LEVEL:
            return second
    return first


def select_form(model: AdditiveModel, j: int) -> str:
    """Return the offered form with the best penalized distance to spline `j`, or "straight"."""
    x, estimator = model.x[j], model.whiten(model.estimators[j])
    estimate, unit = estimator @ model.y, (x - x.min()) / np.ptp(x)

    def compute_distance(*columns: Array) -> float:
        candidate = estimator @ np.column_stack(columns)
        return np.sum((estimate - candidate @ np.linalg.lstsq(candidate, estimate)[0]) ** 2)

    def compute_exponential_distance(rate: float) -> float:
        return compute_distance(np.expm1(np.sinh(rate) * unit))

    searches = [
        optimize.minimize_scalar(compute_exponential_distance, bounds=side, options={"xatol": 1e-3})
        for side in [(-5, 0), (0, 5)]
    ]
    candidates = {  # each form's distance, and its number of parameters
        "quadratic": (compute_distance(unit, unit**2), 2),
        "log": (compute_distance(np.log(x)), 1),
        "reciprocal": (compute_distance(1 / x), 1),
        "sqrt": (compute_distance(np.sqrt(x)), 1),
        "exponential": (min(search.fun for search in searches), 2),
    }
    scores = {
        form: distance + 2 * parameters
        for form, (distance, parameters) in candidates.items()
        if model.compute_p_value(distance, len(estimate) - parameters) > 0.01
    }
    close = [form for form in scores if scores[form] <= min(scores.values()) + 6]
    offered = [form for form in close if form not in ("sqrt", "exponential")]
    return min(offered, key=scores.__getitem__, default="straight")
