"""The functions and methods that a formula may call, grouped by which rows a result depends on."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from formulaic.transforms import TRANSFORMS

from ..errors import FormulaError
from .columns import encode_levels, to_factor, validate_labels

BOUNDARY_TOLERANCE = 1e-3  # as a share of the range of a B-spline


class Categories(NamedTuple):
    """A factor's values, and the contrasts that code them as columns (None for treatment)."""

    values: pd.Categorical
    contrasts: Any = None


def make_categories(values: Any, contrasts: Any = None, *, levels: Any = None) -> Categories:
    """Implement C(values, contrasts, levels=...)."""
    validate_labels(values, getattr(values, "name", None) or "C()")
    if levels is not None:
        values = pd.Categorical.from_codes(encode_levels(values, pd.Index(levels), "C()"), levels)
    return Categories(to_factor(values), contrasts)


def compute_b_spline(x: Any, df: Any = None, knots: Any = None, *args: Any, **kwargs: Any) -> Any:
    """Call formulaic's bs, which gives a wrong basis for knots that are unsorted or on a bound.

    Within BOUNDARY_TOLERANCE of the fitted range the basis continues linearly, by reflection
    about the bound, so that a central difference can be taken at the first and last rows.
    """
    x, state = np.asarray(x, dtype=float), kwargs["_state"]
    knots = None if knots is None else np.sort(np.ravel(knots))
    low = state.get("lower_bound", kwargs.get("lower_bound", x.min()))
    high = state.get("upper_bound", kwargs.get("upper_bound", x.max()))
    if knots is not None and not np.all((low <= knots) & (knots <= high)):
        raise FormulaError(f"knots must lie between {low:g} and {high:g}; got {knots.tolist()}.")
    clipped = x if "extrapolation" in kwargs else x.clip(low, high)
    if np.abs(x - clipped).max() > BOUNDARY_TOLERANCE * (high - low):
        raise FormulaError(
            f"bs() is defined from {low:g} to {high:g}; got values from {x.min():g} to "
            f"{x.max():g}. To extrapolate, fit cr(x, df=4, constraints='center') instead."
        )
    basis = TRANSFORMS["bs"](clipped, df, knots, *args, **kwargs)
    degree = kwargs.get("degree", args[0] if args else 3)
    if state["knots"].count(high) > degree + 1:
        raise FormulaError(
            f"an inner knot lies at the maximum, {high:g}, as happens if many values are tied "
            "there. Give knots= below it."
        )
    if np.array_equal(x, clipped, equal_nan=True):
        return basis
    mirrored = TRANSFORMS["bs"](2 * clipped - x, df, knots, *args, **kwargs)
    return {key: 2 * column - mirrored[key] for key, column in basis.items()}


# These record a mean, a scale or knots in their `_state` argument, and reuse it on later calls.
STATEFUL_TRANSFORMS: dict[str, Callable] = {
    **{name: TRANSFORMS[name] for name in ("center", "scale", "poly", "cr", "cc")},
    "bs": compute_b_spline,
}
FUNCTIONS: dict[str, Callable] = {
    **STATEFUL_TRANSFORMS,
    **{name: TRANSFORMS[name] for name in ("I", "Treatment", "Sum", "Helmert")},
    **{name: getattr(np, name) for name in ("log", "log2", "log10", "log1p", "exp", "sqrt")},
    **{name: getattr(np, name) for name in ("abs", "sin", "cos")},
    "C": make_categories,
}
# Names that need not be columns. A column of the same name takes precedence.
BUILTIN_NAMES: dict[str, Any] = {
    **{name: TRANSFORMS[name] for name in ("np", "contr", "Treatment", "Sum", "Helmert")},
    **{kind.__name__: kind for kind in (bool, float, int, str)},
}
NUMPY_CONSTANTS = {"pi", "e", "inf", "nan"}

# A row's result depends on that row only. NumPy's ufuncs, such as np.maximum, also qualify.
ROWWISE_NUMPY = {
    "around", "clip", "column_stack", "digitize", "interp", "isin", "round", "select", "sinc",
    "vander", "where",
}  # fmt: skip
ROWWISE_METHODS = {
    "abs", "add", "astype", "between", "clip", "div", "eq", "ge", "gt", "isin", "le", "lt", "mask",
    "mul", "ne", "pow", "round", "sub", "to_numpy", "where",
}  # fmt: skip
# These look each row up in their other arguments, which must therefore be constants.
LOOKUP_FUNCTIONS = {"digitize", "interp", "isin", "map", "replace"}
# Row-wise too, but they run before rows are dropped, since they read text, dates or missing values.
RECODING_METHODS = {"map", "replace"}
TEXT_METHODS = {
    "contains", "endswith", "get", "len", "lower", "replace", "slice", "startswith", "strip",
    "title", "upper",
}  # fmt: skip
MISSING_VALUE_NUMPY = {"isfinite", "isnan", "nan_to_num"}
MISSING_VALUE_METHODS = {"fillna", "isna", "isnull", "notna", "notnull"}

# The result is a constant, which is computed once from the whole table.
SUMMARY_METHODS = {
    "count", "first", "last", "max", "mean", "median", "min", "nunique", "quantile", "size", "std",
    "sum", "var",
}  # fmt: skip
_SUMMARIES = {"max", "mean", "median", "min", "percentile", "quantile", "std", "sum", "var"}
SUMMARY_NUMPY = {*_SUMMARIES, *(f"nan{name}" for name in _SUMMARIES), "average", "ptp"}
CONSTANT_NUMPY = {"arange", "array", "geomspace", "linspace"}

# A row's result depends on other rows, or on their order.
WINDOW_METHODS = {"ewm", "expanding", "groupby", "rolling"}
SEQUENCE_NUMPY = {"cumprod", "cumsum", "gradient", "roll"}
SEQUENCE_METHODS = {
    "bfill", "cumcount", "cummax", "cummin", "cumprod", "cumsum", "diff", "ffill", "interpolate",
    "pct_change", "rank", "shift", "transform",
}  # fmt: skip
