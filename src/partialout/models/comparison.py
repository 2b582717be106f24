"""Several models side by side, as in a journal's regression table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InvalidArgumentError
from .fit import Fit
from .information_criteria import compute_comparable_aics
from .statsmodels_results import to_fit
from .summary import describe_errors


def compare_models(models: Mapping[str, Any]) -> pd.DataFrame:
    """A regression table, with a column for each named model.

    Each coefficient has its standard error in parentheses. R² is on the scale of each model's
    own response. AIC is on the scale of the untransformed response, so that a model of
    ``log(y)`` can be compared with one of y; it is given only if the models explain the same
    rows of the same response. The cells are text, ready for ``to_latex(escape=True)``.

    Args:
        models: Such as ``{"linear": a, "log": b}``; from `fit`, or statsmodels results.
    """
    if not isinstance(models, Mapping) or not models:
        raise InvalidArgumentError('models must be a dictionary, such as {"linear": a, "log": b}.')
    fits = {name: to_fit(model) for name, model in models.items()}
    responses = {
        name: {"Response": fit._design.formula.response_label} for name, fit in fits.items()
    }
    coefficients = {name: format_coefficients(fit) for name, fit in fits.items()}
    aics = compute_comparable_aics(list(fits.values()))
    statistics = {
        name: format_statistics(fit, aic)
        for (name, fit), aic in zip(fits.items(), aics, strict=True)
    }
    sections = [tabulate_section(cells) for cells in (responses, coefficients, statistics)]
    return pd.concat(sections)


def tabulate_section(cells: Mapping[str, Mapping[str, str]]) -> pd.DataFrame:
    """Return the rows in order of first appearance, without any that is empty for every model."""
    labels = dict.fromkeys(label for column in cells.values() for label in column if column[label])
    ordered = sorted(labels, key=lambda label: label not in ("Intercept", "Fixed effects"))
    rows = [[column.get(label, "") for column in cells.values()] for label in ordered]
    return pd.DataFrame(rows, ordered, list(cells))


def format_coefficients(model: Fit) -> dict[str, str]:
    table = model.table()
    return {
        str(name): format_estimate(row.estimate, row.std_error) for name, row in table.iterrows()
    }


def format_estimate(estimate: float, std_error: float) -> str:
    """Round both numbers at the third significant digit of the standard error."""
    if not 1e-8 < std_error < 1e12:
        return f"{estimate:.4g} ({std_error:.3g})"
    decimal_count = max(2 - int(np.floor(np.log10(std_error))), 0)
    return f"{estimate:z.{decimal_count}f} ({std_error:.{decimal_count}f})"


def format_statistics(model: Fit, aic: float) -> dict[str, str]:
    absorbed = model._design.formula.absorbed
    return {
        "Fixed effects": ", ".join("^".join(part.code for part in term) for term in absorbed),
        "Inference": describe_errors(model),
        "n": str(model.n),
        "R²": "" if model._is_glm else f"{model.r_squared:.3f}",
        "AIC": f"{aic:.1f}" if np.isfinite(aic) else "",
    }
