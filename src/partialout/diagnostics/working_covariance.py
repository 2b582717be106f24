"""Step 4: model how the errors differ from independent ones of equal variance, and refit.

As in a GEE (Liang and Zeger 1986), this model need not be right: the tests also use a sandwich.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import special

from ..linalg.arrays import Array, scale_rows
from ..linalg.dependence import Dependence, choose_lag_count
from ..linalg.factors import count_levels
from ..linalg.fixed_effects import make_fixed_effects
from ..linalg.penalized import fit_penalized
from ..linalg.threads import map_in_threads
from . import settings
from .additive import AdditiveModel
from .expansions import Spline
from .interaction_search import get_absorbed_names
from .regression import Regression, build_regression
from .serial import (
    Autoregression,
    estimate_autoregression,
    has_serial_correlation,
    is_sorted_by_response,
    prewhiten_regression,
)
from .variance_function import estimate_relative_variances


@dataclass(frozen=True, eq=False)
class WorkingCovariance:
    """What was assumed about the errors.

    Attributes:
        dependence: The clusters or lags of the sandwich, stated or inferred.
        cluster_factor: The name of an absorbed factor whose levels were taken as clusters.
        autoregression: The model by which the rows were prewhitened, if they were.
        is_order_ignored: Whether the rows look serially correlated only because they are sorted.
        is_reweighted: Whether the weights were divided by an estimated variance function.
        is_glm: Whether the errors are those of a GLM.
    """

    dependence: Dependence
    cluster_factor: str = ""
    autoregression: Autoregression | None = None
    is_order_ignored: bool = False
    is_reweighted: bool = False
    is_glm: bool = False

    @property
    def remaining_dependence(self) -> Dependence:
        """What the sandwich must still allow for, once the rows have been prewhitened.

        A GLM keeps its lags (Andrews and Monahan 1992): the autocorrelation of its residuals
        changes with the mean, so one filter cannot remove it.
        """
        if self.autoregression and not self.is_glm:
            return Dependence(self.dependence.cluster_codes)
        return self.dependence


def apply_working_covariance(model: AdditiveModel) -> tuple[AdditiveModel, WorkingCovariance]:
    """Refit `model` with weights for a changing spread, and allowing for dependent rows."""
    covariance = replace(choose_clusters(model), is_glm=model.sample.likelihood is not None)
    dependence, residuals = covariance.dependence, compute_stiff_residuals(model)
    if is_family_variance_adequate(model, dependence):
        model = replace(model, variance_bounds=(model.fit.variance,) * 2, start=model.fit.strengths)
    model = apply_design_effects(model, residuals, dependence)

    if not model.is_variance_known:
        variances = estimate_relative_variances(model, dependence)
        if variances is not None:
            covariance = replace(covariance, is_reweighted=True)
            model = replace_working(model, reweight_regression(model, variances))
            residuals = compute_stiff_residuals(model)
            model = apply_design_effects(model, residuals, dependence)

    covariance = add_serial_correlation(model, covariance, residuals)
    if covariance.autoregression:
        model = replace_working(
            model, prewhiten_regression(model.working, covariance.autoregression)
        )
        residuals = compute_stiff_residuals(model)
        model = apply_design_effects(model, residuals, covariance.remaining_dependence)
    return model, covariance


def replace_working(model: AdditiveModel, working: Regression) -> AdditiveModel:
    return replace(
        model, working=working, variance_bounds=(0, np.inf), design_effects={}, start=None
    )


def choose_clusters(model: AdditiveModel) -> WorkingCovariance:
    """Without stated clusters, cluster by the absorbed factor with most levels, if it has many."""
    design = model.sample.design
    dependence = design.dependence
    level_counts = [count_levels(codes) for codes in design.absorbed_codes]
    if dependence.cluster_codes or max(level_counts, default=0) <= settings.MAX_LEVEL_COUNT:
        return WorkingCovariance(dependence)
    largest = int(np.argmax(level_counts))
    cluster_codes: tuple[Array, ...] = (design.absorbed_codes[largest],)
    periods = dependence.time_codes
    if periods is not None and settings.MAX_LEVEL_COUNT < count_levels(periods) < len(periods):
        cluster_codes += (periods,)
    return WorkingCovariance(Dependence(cluster_codes), get_absorbed_names(design)[largest])


def is_family_variance_adequate(model: AdditiveModel, dependence: Dependence) -> bool:
    """Whether a GLM's family fixes the variance, and Pearson's test finds no overdispersion."""
    dispersion = model.sample.dispersion
    if not dispersion or dependence:
        return False
    chi_square = model.regression.weights @ model.residuals**2 / dispersion
    return bool(special.chdtrc(model.fit.df_residual, chi_square) > settings.SIGNIFICANCE_LEVEL)


def reweight_regression(model: AdditiveModel, variances: Array) -> Regression:
    regression = model.regression
    weights = regression.weights / variances
    fixed_effects = make_fixed_effects(model.sample.design.absorbed_codes, weights)
    df = regression.equations.df
    return build_regression(regression.columns, regression.response, weights, df, fixed_effects)


def compute_stiff_residuals(model: AdditiveModel) -> Array:
    """Return weighted residuals from a few columns of each spline, which keep correlated noise."""
    kept = [
        columns[: settings.STIFF_COLUMN_COUNT] if isinstance(expansion, Spline) else columns
        for expansion, columns in model.column_indices.items()
    ]
    columns, equations = np.concatenate([model.model_columns, *kept]), model.working.equations
    coefficients = np.zeros(len(equations.moments))
    coefficients[columns] = fit_penalized(equations.select_columns(columns), []).coefficients
    return np.sqrt(model.working.weights) * model.working.compute_residuals(coefficients)


def add_serial_correlation(
    model: AdditiveModel, covariance: WorkingCovariance, residuals: Array
) -> WorkingCovariance:
    """Model the errors of one series, in the stated time order or else in row order."""
    stated, row_count = model.sample.design.dependence, len(residuals)
    if stated:
        periods = stated.time_codes
        if stated.cluster_codes or periods is None or count_levels(periods) < row_count:
            return covariance
        autoregression = estimate_autoregression(model, residuals, np.argsort(periods), True)
        return replace(covariance, autoregression=autoregression)

    if not has_serial_correlation(model, residuals):
        return covariance
    if is_sorted_by_response(model.sample):
        return replace(covariance, is_order_ignored=True)
    rows = np.arange(row_count)
    if not (autoregression := estimate_autoregression(model, residuals, rows, False)):
        return covariance
    dependence = covariance.dependence or Dependence((), rows, choose_lag_count(row_count))
    return replace(covariance, dependence=dependence, autoregression=autoregression)


def apply_design_effects(
    model: AdditiveModel, residuals: Array, dependence: Dependence
) -> AdditiveModel:
    """Multiply each term's penalty by its design effect, so that a curve does not chase noise."""
    if model.is_variance_known and not dependence:
        return model
    standardized = residuals / (np.sqrt(np.mean(residuals**2)) or 1)
    estimate = partial(estimate_design_effect, model, standardized, dependence)
    effects = np.array(map_in_threads(estimate, model.splines.values(), len(residuals)))
    return replace(model, design_effects=dict(zip(model.splines, effects, strict=True)))


def estimate_design_effect(
    model: AdditiveModel, residuals: Array, dependence: Dependence, spline: Spline
) -> float:
    """Return the factor by which the smoothest columns' variance exceeds the classical one.

    It is the larger of a sandwich estimate and Moulton's (1986), which pools the clusters.
    The (n,) weighted `residuals` have a mean square of 1.
    """
    working = model.working
    stiff = model.column_indices[spline][: settings.STIFF_COLUMN_COUNT]
    stiff_columns = working.columns.select_columns(stiff)
    squared_norm = working.equations.gram.diagonal()[stiff].sum()
    if not dependence:
        squares = stiff_columns.sum_row_squares(np.ones(len(stiff)))
        return max(1, float(squares @ (working.weights * residuals**2) / squared_norm))
    columns = scale_rows(stiff_columns.to_array(), np.sqrt(working.weights / squared_norm))
    e = residuals[:, None]

    def compute_variance(scores: Array) -> float:
        return float(np.trace(dependence.compute_meat(scores)))

    moulton = 1.0
    if (pair_count := compute_variance(np.ones_like(e)) - len(e)) > 0:
        correlation = max(compute_variance(e) - len(e), 0) / pair_count
        moulton += correlation * (compute_variance(columns) - 1)
    return max(1, moulton, compute_variance(columns * e))
