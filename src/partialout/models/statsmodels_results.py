"""Converting a model that statsmodels has fitted."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..formula.columns import encode_clusters, encode_groups
from ..formula.design import Design
from ..linalg.arrays import Array
from ..linalg.covariance import COVARIANCE_TYPES
from ..linalg.dependence import Dependence, choose_lag_count
from ..linalg.threads import limit_blas_threads
from .covariances import Covariance
from .fit import Fit, ReportedInference
from .likelihood import SEPARATED_DEVIANCE, Likelihood
from .linear import solve_design
from .refitting import detect_moved_rows
from .statsmodels_design import convert_design
from .statsmodels_validation import LINEAR_MODELS, validate_convergence, validate_result


def to_fit(model: Any) -> Fit:
    return model if isinstance(model, Fit) else from_statsmodels(model)


@limit_blas_threads()
def from_statsmodels(result: Any) -> Fit:
    """Convert a fitted OLS, WLS, GLM, Logit, Probit, Poisson or NegativeBinomial model.

    It may come from a formula or from arrays. The table keeps the result's own errors and
    intervals, and every check allows for its clusters or HAC lags. The residuals of a GLM are
    its working residuals. Every function that takes a model also takes the result itself.
    """
    validate_result(result)
    source = result.model
    eta = source.exog @ np.asarray(result.params)[: source.exog.shape[1]]
    weights = np.ones(len(eta)) * getattr(source, "var_weights", getattr(source, "weights", 1))
    weights *= getattr(source, "n_trials", 1)
    keep = weights > 0
    design = convert_design(result, keep, weights[keep], read_dependence(result).select_rows(keep))
    cov = {"nonrobust": "classical"}.get(result.cov_type, result.cov_type)
    cov = cov.upper() if cov.upper() in COVARIANCE_TYPES else cov
    if type(source).__name__ in LINEAR_MODELS:
        model = Fit(*solve_design(design), cov)
        validate_convergence(model._design, detect_moved_rows(model, eta[keep]))
    else:
        offsets = [getattr(source, name, None) for name in ("offset", "exposure")]  # both logged
        offset = sum((part for part in offsets if part is not None), np.zeros(len(eta)))
        likelihood = Likelihood(read_family(result), design.y, offset[keep], weights[keep])
        model = convert_glm(result, design, likelihood, eta[keep], cov)
    model._reported = ReportedInference(read_table(result, model), read_covariance(result, model))
    return model


def convert_glm(result: Any, design: Design, likelihood: Likelihood, eta: Array, cov: str) -> Fit:
    """Build the Fit of a GLM whose linear predictor, without offset, is the (n,) `eta`."""
    working_response, working_weights = likelihood.linearize(eta)
    reduced, solution = solve_design(replace(design, y=working_response, weights=working_weights))
    design = replace(reduced, y=design.y, weights=design.weights)
    kind = type(result.model).__name__
    method = f"{likelihood.family_name} GLM" if kind == "GLM" else f"{kind} model"
    is_estimated = kind == "GLM" and np.isclose(result.scale, solution.variance, rtol=1e-6)
    dispersion = None if is_estimated else float(result.scale)
    model = Fit(design, solution, cov, method=method, likelihood=likelihood, dispersion=dispersion)
    is_separated = likelihood.compute_deviance(eta) < SEPARATED_DEVIANCE
    validate_convergence(design, detect_moved_rows(model, eta), is_separated=is_separated)
    return model._replace(design, likelihood.maximize(design.X, model._fitted_values))


def read_covariance(result: Any, model: Fit) -> Covariance | None:
    """Return the result's own covariance, in the centred columns; None if some are collinear."""
    names = model._design.column_names
    if model._design.inestimable_columns:
        return None
    source_names = [str(name) for name in result.model.exog_names[: len(names)]]
    constants = [j for j, name in enumerate(source_names) if name not in names]
    order = [source_names.index(name) if name in source_names else constants[0] for name in names]
    centering = np.linalg.inv(model._build_uncentering_matrix())
    matrix = centering @ np.asarray(result.cov_params())[np.ix_(order, order)] @ centering.T
    df = getattr(result, "df_resid_inference", result.df_resid) if result.use_t else np.inf
    return Covariance(matrix, df)


def read_family(result: Any) -> Any:
    from statsmodels.genmod import families  # an optional dependency, which any result implies

    kind = type(result.model).__name__
    if kind == "NegativeBinomial":
        is_geometric = result.model.loglike_method == "geometric"
        return families.NegativeBinomial(alpha=1 if is_geometric else np.asarray(result.params)[-1])
    link = families.links.Probit() if kind == "Probit" else None
    binary_or_count = families.Poisson() if kind == "Poisson" else families.Binomial(link)
    return result.model.family if kind == "GLM" else binary_or_count


def read_dependence(result: Any) -> Dependence:
    """Return the clusters or lags of the result's cov_type."""
    kind, options = result.cov_type.lower(), getattr(result, "cov_kwds", {})
    row_count = len(result.model.endog)
    if kind in ("hac", "hac-groupsum"):
        time_codes = np.arange(row_count) if kind == "hac" else encode_groups(options["time"])
        lag_count = options.get("maxlags")
        if lag_count is None:
            lag_count = choose_lag_count(int(time_codes.max()) + 1)
        return Dependence(time_codes=time_codes, lag_count=lag_count)
    groups = options.get("groups")
    if kind == "hac-panel" and groups is None:  # each unit's rows start again from its first time
        groups = np.cumsum(np.diff(options["time"], prepend=np.inf) < 0)
    if groups is None:
        return Dependence()
    ways = np.reshape(np.asarray(groups), (row_count, -1)).T
    return Dependence(tuple(encode_clusters(way, "groups") for way in ways))


def read_table(result: Any, model: Fit) -> pd.DataFrame:
    """Return the result's own rows, except where it has split an effect among collinear columns."""
    values = [result.params, result.bse, result.tvalues, result.pvalues, result.conf_int()]
    rows = dict(zip(map(str, result.model.exog_names), np.column_stack(values), strict=True))
    table = model.table()
    known_names = {*table.index, *model._design.inestimable_columns}
    constants = [row for name, row in rows.items() if name not in known_names]  # such as "const"
    rows.setdefault("Intercept", constants[0] if constants else np.full(table.shape[1], np.nan))
    reported, computed = np.array([rows[name] for name in table.index]), table.to_numpy()
    is_same_estimate = np.abs(reported - computed)[:, :1] <= 0.1 * computed[:, 1:2]
    return pd.DataFrame(np.where(is_same_estimate, reported, computed), table.index, table.columns)
