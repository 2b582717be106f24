"""The package's exceptions. Each is a ValueError whose message gives the cause and a remedy."""

from collections.abc import Collection
from difflib import get_close_matches

from .formatting import format_names


class InvalidArgumentError(ValueError):
    """An argument has a value that the function does not accept."""


class UnknownNameError(ValueError):
    """No column, term, coefficient or function has the given name."""


class FormulaError(ValueError):
    """A formula cannot be parsed or evaluated, or uses an unsupported construct."""


class DataError(ValueError):
    """A column holds values that cannot be used as they are."""


class SizeLimitError(ValueError):
    """A design matrix or figure would exceed a documented limit."""


class UnsupportedModelError(ValueError):
    """The function does not apply to this kind of model."""


class EstimationError(ValueError):
    """The data do not determine the requested estimate."""


class IdentificationError(EstimationError):
    """A coefficient or prediction is not identified: collinearity, or too few rows."""


class SeparationError(EstimationError):
    """Some predictors separate a GLM's outcomes, so a coefficient is infinite."""


class ConvergenceError(EstimationError):
    """An iteration reached its limit, and its result cannot be used."""


class ConvergenceWarning(UserWarning):
    """An iteration reached its limit, and its last iterate is returned."""


def make_unknown_name_error(
    kind: str, name: str, known_names: Collection[str], hint: str = ""
) -> UnknownNameError:
    """Build the error for a misspelt name, suggesting the closest of `known_names`."""
    by_lower_case = {known.lower(): known for known in known_names}
    matches = get_close_matches(str(name).lower(), by_lower_case)
    if matches:
        remedy = f"Did you mean {format_names(by_lower_case[match] for match in matches)}?"
    else:
        remedy = f"Choose from {format_names(known_names)}."
    return UnknownNameError(f"There is no {kind} {name!r}. {remedy} {hint}".strip())


def validate_option(parameter: str, value: object, options: Collection[str]) -> None:
    if value not in options:
        raise InvalidArgumentError(
            f"{parameter} must be one of {format_names(options)}; got {value!r}."
        )
