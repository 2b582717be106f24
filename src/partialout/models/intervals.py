"""The widths of intervals around predictions."""

from typing import TYPE_CHECKING

from ..errors import UnsupportedModelError, validate_option
from ..linalg.arrays import Array
from ..linalg.inference import compute_contrast_variances, compute_margin_of_error

if TYPE_CHECKING:
    from .fit import Fit


def compute_prediction_margins(model: Fit, X: Array, interval: str) -> Array:
    """Return the half-width of each 95% interval on the link's scale, for (m, p) encoded rows."""
    validate_interval(model, interval)
    covariance, df = model._compute_covariance()
    variances = compute_contrast_variances(X, covariance)
    if interval == "prediction":
        variances += model.sigma**2
    return compute_margin_of_error(variances, df)


def validate_interval(model: Fit, interval: str) -> None:
    validate_option("interval", interval, ("confidence", "prediction"))
    if model._design.absorbed_codes:
        raise UnsupportedModelError(
            "Absorbed fixed effects have no standard errors, so a row has no interval. Write the "
            "factor as C(name) before the bar, or use estimate_effect for the mean over rows."
        )
    if interval == "prediction" and (model._is_glm or model._design.weights is not None):
        raise UnsupportedModelError(
            "interval='prediction' needs normal errors of one variance, which a GLM or a weighted "
            "fit does not assume. Use interval='confidence'."
        )
