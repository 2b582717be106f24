"""Rejecting results that cannot be converted, each with what to do instead."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ..errors import ConvergenceError, SeparationError, UnsupportedModelError
from ..formatting import format_names
from ..formula.columns import to_factor
from ..formula.design import Design
from ..linalg.arrays import Array
from ..linalg.covariance import COVARIANCE_TYPES

LINEAR_MODELS = ("OLS", "WLS")
SUPPORTED_MODELS = (*LINEAR_MODELS, "GLM", "Logit", "Probit", "Poisson", "NegativeBinomial")
MIN_STATSMODELS_VERSION = (0, 15)
REMEDIES = {  # by a part of the model's class name
    "Mixed": "Absorb its groups as fixed effects: po.fit('y ~ x | group', data, cluster='group').",
    "GEE": "Fit smf.glm with its family, then .fit(cov_type='cluster', cov_kwds={'groups': ...}).",
    "PHReg": "A Cox model has no such residuals. Plot its martingale_residuals instead.",
    "RLM": "Its weights would hide the rows that show a curve. Check the least-squares fit.",
    "GLS": "Fit OLS with cov_type='HAC' or 'cluster', or WLS if only the variances differ.",
    "PanelOLS": "Absorb its effects: po.fit('y ~ x | entity + time', data.reset_index()).",
}


def validate_result(result: Any) -> None:
    """Reject anything but a complete result of one of SUPPORTED_MODELS."""
    if type(result).__module__.startswith("pyfixest"):
        raise UnsupportedModelError(f"A pyfixest result is not accepted. {suggest_refit(result)}")
    source: Any = getattr(result, "model", None)
    kind = type(source).__name__
    if kind not in SUPPORTED_MODELS or not hasattr(result, "cov_type"):
        actual = type(result).__name__ if kind in SUPPORTED_MODELS or source is None else kind
        remedy = next((remedy for part, remedy in REMEDIES.items() if part in kind), "")
        raise UnsupportedModelError(
            f"Expected po.fit(...), or the result of .fit() on a statsmodels "
            f"{', '.join(SUPPORTED_MODELS)}; got {actual}. {remedy}".strip()
        )
    validate_version(source)
    if source.exog is None:
        raise UnsupportedModelError(
            "This result's rows were erased by remove_data(). Fit it again."
        )
    if not np.isfinite(result.params).all():
        raise ConvergenceError(
            "This fit has not converged. Rescale its predictors, or use smf.glm."
        )
    if np.any(getattr(source, "freq_weights", 1) != 1):
        raise UnsupportedModelError(
            "freq_weights are not supported. Repeat the rows, or use var_weights."
        )
    if getattr(source, "loglike_method", None) == "nb1":
        raise UnsupportedModelError(
            "The 'nb1' model is not a GLM. Use the default loglike_method, 'nb2'."
        )
    if result.cov_type.lower().startswith("fixed"):
        raise UnsupportedModelError(
            f"cov_type={result.cov_type!r} cannot be carried into the checks. Use another cov_type."
        )


def validate_version(source: Any) -> None:
    """Reject statsmodels 0.14, installed or pickled, whose formula would be read as bare arrays."""
    from statsmodels import __version__

    is_old = tuple(map(int, __version__.split(".")[:2])) < MIN_STATSMODELS_VERSION
    has_spec = getattr(source.data, "model_spec", None) is not None
    if is_old or hasattr(source, "formula") and not has_spec:
        raise UnsupportedModelError(
            f"Results need statsmodels 0.15 or later (installed: {__version__}). "
            "Run pip install --upgrade statsmodels, and fit the model again."
        )


def suggest_refit(result: Any) -> str:
    """Write the call that fits the same model as a pyfixest result."""
    description, options = getattr(result, "model", None), getattr(result, "options", None)
    if description is None or options is None:  # several models, or an older pyfixest
        return "Give one model's formula, weights and clusters to po.fit(formula, data, ...)."
    if description.is_iv:
        return "It uses instruments, which po.fit does not support. Check each stage with po.fit."
    if description.method != "feols":
        return "Fit it with smf.glm, and write each fixed effect as C(name)."
    formula = re.sub(r"\bi\((\w+)\)", r"C(\1)", str(description.parsed_formula))
    arguments = [repr(formula), "data"]
    if options.weights:
        arguments.append(f"weights={options.weights!r}")
    covariance = result.variance_covariance.spec
    if clusters := list(covariance.clustervar):
        arguments.append(f"cluster={clusters[0] if len(clusters) == 1 else clusters!r}")
    elif covariance.time_id:
        arguments.append(f"time={covariance.time_id!r}")
    kind = covariance.vcov_type_detail
    cov = {"iid": "classical", "hetero": "HC1"}.get(kind, kind)
    table = f", with its errors in .table({cov!r})" if cov in COVARIANCE_TYPES else ""
    return f"The equivalent is po.fit({', '.join(arguments)}){table}."


def validate_convergence(design: Design, has_moved: Array, *, is_separated: bool = False) -> None:
    """Reject a fit whose fitted values move in one more step, naming a separated level if any."""
    if not has_moved.any() and not is_separated:
        return
    rows = pd.DataFrame({"y": design.y, "has_moved": has_moved})
    for name, values in design.variables.items():
        if design.is_factor(name) or values.nunique() == 2:
            levels = rows.groupby(to_factor(values), observed=True)
            outcomes = levels.y.first()[(levels.y.nunique() == 1) & levels.has_moved.all()]
            if len(outcomes) and name != design.formula.response.code:
                raise SeparationError(
                    f"The response is always {outcomes.iloc[0]:g} where {name!r} is "
                    f"{format_names(outcomes.index[outcomes == outcomes.iloc[0]])}, so that effect "
                    "is infinite (separation). Drop those rows, or merge that level with another."
                )
    raise (SeparationError if is_separated else ConvergenceError)(
        "statsmodels' coefficients are not the best fit to the result's data. A GLM may not have "
        "converged (try method='newton' or a larger maxiter), or a predictor may separate its "
        "outcomes perfectly. A linear model may be too badly scaled for it (use po.fit), or its "
        "arrays may have changed since the fit."
    )
