"""The fitted model.

A member with a leading underscore is internal: the package's modules use it, and users do not.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..formula.columns import to_pandas_frame
from ..formula.design import Design
from ..linalg.arrays import Array, compute_column_norms
from ..linalg.covariance import LEVERAGE_TOLERANCE
from ..linalg.inference import compute_contrast_variances, tabulate_estimates
from ..linalg.least_squares import DIRECT_TOLERANCE, Solution
from .covariances import Covariance, compute_covariance
from .intervals import compute_prediction_margins
from .likelihood import Likelihood
from .prediction import RowEncoder
from .summary import format_summary
from .wald_tests import tabulate_wald_tests


class Coefficients(pd.Series):
    """A Series whose lookup ignores spaces, so that "I(x**2)" finds "I(x ** 2)"."""

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str) and key not in self.index:
            by_unspaced_name = {name.replace(" ", ""): name for name in self.index}
            key = by_unspaced_name.get(key.replace(" ", ""), key)
        return super().__getitem__(key)


class ReportedInference(NamedTuple):
    """What the tool that made a fit reported, which takes precedence over the package's own."""

    table: pd.DataFrame
    covariance: Covariance | None  # None if the tool kept collinear columns


class Fit:
    """A fitted model. Every per-row result has the index of the rows used."""

    def __init__(
        self,
        design: Design,
        solution: Solution,
        cov: str,
        *,
        method: str | None = None,
        likelihood: Likelihood | None = None,
        dispersion: float | None = None,
        reported: ReportedInference | None = None,
    ) -> None:
        """Wrap the least-squares solution of a design; for a GLM, the last IRLS step.

        Args:
            cov: The default type of standard error.
            method: The model's name in its summary, if it is not least squares.
            likelihood: A GLM's likelihood.
            dispersion: The error variance at weight 1, where a GLM's family fixes it.
        """
        self._design = design
        self._solution = solution
        self._cov = cov
        self._method = method
        self._likelihood = likelihood
        self._dispersion = dispersion
        self._reported = reported

    @property
    def n(self) -> int:
        """The number of rows used."""
        return len(self._design.y)

    @property
    def df_residual(self) -> int:
        """Rows minus coefficients, counting any fixed effects."""
        return self._solution.df_residual

    @property
    def sigma(self) -> float:
        """The standard deviation of the errors, at weight 1."""
        return float(np.sqrt(self._dispersion or self._solution.variance))

    @property
    def r_squared(self) -> float:
        """The share of the response's variation that the model accounts for."""
        y = self._fitted_values + self._residuals
        center = np.average(y, weights=self._weights) if self._design.has_constant else 0
        total_sum_of_squares = compute_column_norms(y - center, self._weights) ** 2
        return float(1 - self._solution.residual_sum_of_squares / total_sum_of_squares)

    @property
    def is_exact(self) -> bool:
        """Whether a linear model's residuals are only rounding error."""
        y = self._design.y
        limit = DIRECT_TOLERANCE * compute_column_norms(y - y.mean())
        return not self._is_glm and bool(compute_column_norms(self._residuals) <= limit)

    @property
    def cov(self) -> str:
        """The default type of standard error, such as "classical" or "cluster"."""
        return self._cov

    @property
    def coefficients(self) -> pd.Series:
        """The estimates, with "Intercept" first unless fixed effects hold it."""
        if self._reported:
            return Coefficients(self._reported.table.estimate, copy=True)
        estimates = self._build_uncentering_matrix() @ self._estimates
        return Coefficients(estimates, index=self._design.column_names, name="estimate")

    @property
    def residuals(self) -> pd.Series:
        """The response minus the fitted values, never weighted; working residuals for a GLM."""
        return self._to_series(self._residuals, "residual")

    @property
    def fitted(self) -> pd.Series:
        """The fitted values; for a GLM, the linear predictor without any offset."""
        return self._to_series(self._fitted_values, "fitted")

    @property
    def leverage(self) -> pd.Series:
        """How much each row's own response counts in its fitted value, from 0 to 1."""
        return self._to_series(self._solution.leverage, "leverage")

    @property
    def cooks_distance(self) -> pd.Series:
        """How far the fit moves without each row; 0 at leverage 1, as no other row's fit moves."""
        h = self._solution.leverage
        e = self._solution.weight_rows(self._residuals)
        deleted_residuals = e / np.maximum(1 - h, LEVERAGE_TOLERANCE)
        shift = np.where(h < 1 - LEVERAGE_TOLERANCE, h * deleted_residuals**2, 0)
        coefficient_count = self.n - self.df_residual
        return self._to_series(shift / (coefficient_count * self.sigma**2), "cooks_distance")

    def table(self, cov: str | None = None) -> pd.DataFrame:
        """Each coefficient with its standard error, test and 95% interval.

        Args:
            cov: "classical", "HC0" to "HC3", "cluster" or "HAC". Unless `fit` was given one, the
                default is "cluster" if the model has clusters, "HAC" if it has a time variable,
                "HC3" if it has weights, and otherwise "classical".
                A statsmodels result keeps its own.
        """
        if cov is None and self._reported:
            return self._reported.table.copy()
        covariance, df = self._compute_covariance(cov)
        uncentering = self._build_uncentering_matrix()
        variances = np.diag(covariance)[: len(uncentering)].copy()
        variances[:1] = compute_contrast_variances(uncentering[:1], covariance)  # the intercept
        estimates = uncentering @ self._estimates
        return tabulate_estimates(estimates, variances, df, self._design.column_names)

    def test_terms(self, cov: str | None = None) -> pd.DataFrame:
        """A joint Wald test that all of a term's coefficients are zero, a row a term.

        Terms in one variable, such as ``x + I(x**2)``, are tested together. A term is tested
        without the interactions that contain it, as in car's type II ``Anova``. `cov` is as in
        `table`. The columns are the F statistic, its numerator df and the p_value. With clusters
        the p-value has Hotelling's small-sample correction, and is NaN if they are too few.
        """
        covariance = self._compute_covariance(cov)
        is_clustered = bool(self._design.dependence) and cov in (None, "cluster", "HAC")
        return tabulate_wald_tests(self._design, self._estimates, covariance, is_clustered)

    def predict(self, data: Any, interval: str | None = None) -> Any:
        """The expected response for each new row, on its index; NaN if a predictor is missing.

        A level that the fit has not seen is refused. A GLM gives the mean, such as a
        probability, at an exposure of 1. With `interval`, the result is a table of estimate,
        lower and upper: a 95% "confidence" interval for the mean, or a "prediction" interval
        for one new response.
        """
        frame = to_pandas_frame(data)
        rows = self._row_encoder.encode(frame)
        eta = np.full(len(frame), np.nan)
        eta[rows.row_mask] = rows.X @ self._estimates + rows.absorbed_effects
        if interval is None:
            return pd.Series(self._apply_inverse_link(eta), frame.index, name="predicted")
        margin = np.full(len(frame), np.nan)
        margin[rows.row_mask] = compute_prediction_margins(self, rows.X, interval)
        # The interval is built on the link's scale. A decreasing link swaps its ends.
        ends = [self._apply_inverse_link(eta + sign * margin) for sign in (-1, 1)]
        lower, upper = np.sort(ends, axis=0)
        columns = {"estimate": self._apply_inverse_link(eta), "lower": lower, "upper": upper}
        return pd.DataFrame(columns, frame.index)

    def __repr__(self) -> str:
        return format_summary(self)

    def __dir__(self) -> list[str]:
        return [name for name in vars(Fit) if not name.startswith("_")]

    @property
    def _is_glm(self) -> bool:
        return self._likelihood is not None

    @property
    def _estimates(self) -> Array:
        """The coefficients of the centred columns, followed by those of any that a refit added."""
        return self._solution.coefficients

    @property
    def _residuals(self) -> Array:
        """The (n,) residuals, not a copy."""
        return self._solution.residuals

    @property
    def _fitted_values(self) -> Array:
        if self._solution.fixed_effects:
            return self._design.y - self._residuals
        return self._solution.X @ self._estimates

    @property
    def _weights(self) -> Array | None:
        """The (n,) weights; for a GLM, the working weights."""
        return self._solution.weights

    @property
    def _deviance(self) -> float:
        if self._likelihood:
            return self._likelihood.compute_deviance(self._fitted_values)
        return self._solution.residual_sum_of_squares

    @cached_property
    def _row_encoder(self) -> RowEncoder:
        return RowEncoder(self._design, self._solution)

    def _residualize(self, columns: Array) -> Array:
        """Return the residuals of (n,) or (n, k) `columns` on the model, with its weights."""
        return self._solution.regress(columns)[1]

    def _residualize_own_column(self, j: int) -> Array:
        """Return the residuals of the design's column j on all its other columns.

        With G the inverse of X'WX, they equal X G_j / G_jj, so no second fit is needed.
        """
        inverse_r = self._solution.inverse_r
        G_j = inverse_r @ inverse_r[j]
        return self._solution.X @ (G_j / G_j[j])

    def _compute_covariance(self, cov: str | None = None) -> Covariance:
        """Return the covariance of `_estimates`, of the type `cov` or the model's default."""
        if cov is None and self._reported and self._reported.covariance:
            return self._reported.covariance
        if cov is None and self._design.dependence:
            cov = "cluster" if self._design.dependence.cluster_codes else "HAC"
        return compute_covariance(self._design, self._solution, cov or self._cov, self._dispersion)

    def _apply_inverse_link(self, eta: Array) -> Array:
        return self._likelihood.family.link.inverse(eta) if self._likelihood else eta

    def _build_uncentering_matrix(self) -> Array:
        """Return the matrix that maps `_estimates` to the coefficients of the formula."""
        names = self._design.column_names
        matrix = np.eye(len(names), len(self._estimates))
        if "Intercept" in names:
            matrix[0, : len(names)] -= self._design.column_means
        return matrix

    def _replace(self, design: Design, solution: Solution) -> Fit:
        """Return a model of the same kind with another design and solution."""
        return Fit(
            design,
            solution,
            self._cov,
            method=self._method,
            likelihood=self._likelihood,
            dispersion=self._dispersion,
        )

    def _to_series(self, values: Array, name: str) -> pd.Series:
        return pd.Series(values, index=self._design.index, name=name, copy=True)
