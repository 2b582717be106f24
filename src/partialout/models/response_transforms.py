"""The transformations of a response that can be inverted: logarithms and the square root."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..linalg.arrays import Array
from .fit import Fit

# One call with one argument, which may itself hold parentheses.
CALL_PATTERN = re.compile(r"(?:np\.|numpy\.)?(\w+)\(((?:`[^`]*`|\([^()]*\)|[^(),`])+)\)")
SHIFT_PATTERNS = (  # y + 1, and 1 + y
    r"(?P<name>.+?)\s*\+\s*(?P<shift>\d+\.?\d*)",
    r"(?P<shift>\d+\.?\d*)\s*\+\s*(?P<name>.+)",
)


class ResponseTransform(NamedTuple):
    """A function g, where the formula's response is t = g(y)."""

    invert: Callable[[Array], Array]  # y, from t
    differentiate: Callable[[Array], Array]  # g'(y), from y
    mean_name: str  # what the inverse of t's mean is called


IDENTITY = ResponseTransform(np.asarray, np.ones_like, "mean")
TRANSFORMS = {
    "log": ResponseTransform(np.exp, lambda y: 1 / y, "geometric mean"),
    "log2": ResponseTransform(np.exp2, lambda y: 1 / (y * np.log(2)), "geometric mean"),
    "log10": ResponseTransform(lambda t: 10**t, lambda y: 1 / (y * np.log(10)), "geometric mean"),
    "log1p": ResponseTransform(np.expm1, lambda y: 1 / (1 + y), "back-transformed mean"),
    "sqrt": ResponseTransform(
        lambda t: np.maximum(t, 0) ** 2, lambda y: 0.5 / np.sqrt(y), "back-transformed mean"
    ),
}


def parse_response(model: Fit) -> tuple[str, ResponseTransform]:
    """Return the name of the untransformed response, and the transformation applied to it."""
    code = model._design.formula.response.code
    call = CALL_PATTERN.fullmatch(code)
    if call is None or call[1] not in TRANSFORMS:
        return model._design.formula.response_label, IDENTITY
    argument, transform = call[2].replace("`", ""), TRANSFORMS[call[1]]
    for pattern in SHIFT_PATTERNS:
        if shifted := re.fullmatch(pattern, call[2]):
            name = shifted["name"].replace("`", "")
            return name, shift_transform(transform, float(shifted["shift"]))
    return argument, transform


def shift_transform(transform: ResponseTransform, shift: float) -> ResponseTransform:
    """Return the transformation g(y + shift)."""
    return ResponseTransform(
        lambda t: transform.invert(t) - shift,
        lambda y: transform.differentiate(y + shift),
        "back-transformed mean",
    )
