"""Akaike's information criterion, on the scale of the untransformed response."""

import numpy as np
from scipy import special

from ..linalg.arrays import Array
from .fit import Fit
from .response_transforms import parse_response


def compute_comparable_aics(models: list[Fit]) -> list[float]:
    """Return each model's AIC, or NaN for all unless their likelihoods are of the same data."""
    first, *others = models
    if all(has_same_response(first, other) for other in others):
        return [compute_aic(model) for model in models]
    return [np.nan] * len(models)


def has_same_response(first: Fit, second: Fit) -> bool:
    """Whether both are densities, or both probabilities, of the same observations."""
    if first.n != second.n or is_discrete(first) != is_discrete(second):
        return False
    y_first, y_second = get_raw_response(first), get_raw_response(second)
    if parse_response(first)[0] == parse_response(second)[0]:  # then the row order may differ
        y_first, y_second = np.sort(y_first), np.sort(y_second)
    return np.allclose(y_first, y_second, rtol=1e-9, atol=1e-12 * np.abs(y_first).max())


def get_raw_response(model: Fit) -> Array:
    _, transform = parse_response(model)
    return transform.invert(model._design.y)


def is_discrete(model: Fit) -> bool:
    likelihood = model._likelihood
    return likelihood is not None and likelihood.is_discrete


@np.errstate(divide="ignore", invalid="ignore")  # an exact fit, or sqrt at 0, has no finite AIC
def compute_aic(model: Fit) -> float:
    """Return AIC as R defines it, with the Jacobian of any transformation of the response."""
    _, transform = parse_response(model)
    log_jacobian = np.log(transform.differentiate(get_raw_response(model))).sum()
    has_scale = not is_discrete(model) or model._method == "NegativeBinomial model"
    parameter_count = model.n - model.df_residual + has_scale
    return -2 * (compute_log_likelihood(model) + log_jacobian) + 2 * parameter_count


def compute_log_likelihood(model: Fit) -> float:
    """Return the maximized log likelihood, or NaN for a quasi-likelihood."""
    n, likelihood = model.n, model._likelihood
    if likelihood is None:
        log_weights = 0 if model._weights is None else np.log(model._weights).sum()
        return 0.5 * (log_weights - n * (np.log(2 * np.pi * model._deviance / n) + 1))
    y, w = likelihood.y, likelihood.weights
    mean = likelihood.compute_mean(model._fitted_values)
    if not is_discrete(model):
        return likelihood.family.loglike(y, mean, var_weights=w, scale=model._deviance / n)
    if model._dispersion != 1:
        return np.nan
    if likelihood.family_name != "Binomial":
        return likelihood.family.loglike(y, mean, var_weights=w)
    successes, failures = w * y, w * (1 - y)  # the weights count trials
    log_combinations = -np.log(w + 1) - special.betaln(successes + 1, failures + 1)
    log_kernel = special.xlogy(successes, mean) + special.xlogy(failures, 1 - mean)
    return float(np.sum(log_combinations + log_kernel))
