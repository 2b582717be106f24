"""Residuals and labels on the scale of a model's predictions."""

import numpy as np

from ..linalg.arrays import Array
from .fit import Fit


def compute_response_residuals(model: Fit) -> tuple[Array, Array | None]:
    """Return each row's response minus its mean, and the weights with which to average them.

    With an exposure, a residual is per unit of exposure, and its weight includes the exposure.
    """
    likelihood = model._likelihood
    if likelihood is None:
        return model._residuals, model._weights
    eta = model._fitted_values
    residuals = likelihood.y - likelihood.compute_mean(eta)
    if not likelihood.offset.any():
        return residuals, likelihood.weights
    link = likelihood.family.link
    exposure = link.inverse_deriv(eta + likelihood.offset) / link.inverse_deriv(eta)
    return residuals / exposure, likelihood.weights * np.abs(exposure)


def describe_glm_mean(model: Fit) -> str | None:
    """Return the name of what a GLM predicts, or None for a linear model."""
    likelihood = model._likelihood
    if likelihood is None:
        return None
    response = model._design.formula.response_label
    is_binomial = likelihood.family_name == "Binomial"
    label = f"probability of {response}" if is_binomial else f"mean {response}"
    return f"{label} (at exposure 1)" if likelihood.offset.any() else label
