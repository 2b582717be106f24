"""Reading a user's table as columns of numbers and levels."""

from collections.abc import Collection
from typing import Any
from unicodedata import normalize

import narwhals as nw
import numpy as np
import pandas as pd
from pandas.api import types

from ..errors import DataError, InvalidArgumentError
from ..formatting import format_names
from ..linalg.arrays import Array
from ..linalg.factors import compact_codes
from . import text
from .text import quote_name as quote_name

NUMERIC_OBJECT_KINDS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean")


def to_pandas_frame(data: Any) -> pd.DataFrame:
    """Convert a pandas or polars frame to a new pandas frame whose column names are strings."""
    if not isinstance(data, pd.DataFrame):
        table: Any = nw.from_native(data, pass_through=True)
        if isinstance(table, nw.LazyFrame):
            raise InvalidArgumentError("data is a LazyFrame. Pass data.collect().")
        if not isinstance(table, nw.DataFrame):
            remedy = " Pass pd.DataFrame(data)." if isinstance(data, dict | list) else ""
            raise InvalidArgumentError(
                f"data must be a pandas or polars DataFrame; got {type(data).__name__}.{remedy}"
            )
        data = pd.DataFrame(
            {column.name: convert_series(column) for column in table.iter_columns()}
        )
    if types.is_string_dtype(data.columns):
        return data.copy(deep=False)  # copied on write, so the caller may change the original
    return data.rename(columns=str)


def convert_series(column: nw.Series) -> Any:
    """Convert a narwhals series to an array that pandas can hold without loss."""
    if isinstance(column.dtype, nw.Enum):  # its order decides the reference level
        return pd.Categorical(column.to_list(), column.dtype.categories)
    if column.dtype in (nw.Int64, nw.UInt64) and column.null_count():  # NumPy would use floats
        return pd.arrays.IntegerArray(column.fill_null(0).to_numpy(), column.is_null().to_numpy())
    return column.to_numpy()


def read_column(data: pd.DataFrame, name: str, *, as_levels: bool = False) -> pd.Series:
    """Return one column, as `convert_column` converts it."""
    if name not in data.columns:
        raise text.make_missing_column_error(data, name)
    column = data[name]
    if column.ndim > 1:
        raise DataError(f"Several columns are named {name!r}. Rename or drop all but one.")
    return convert_column(column, name, as_levels=as_levels)


def convert_column(column: pd.Series, name: str, *, as_levels: bool) -> pd.Series:
    """Return numbers in a NumPy type, and text as a factor.

    Unless `as_levels` is true, dates are rejected, and so is text that looks like a mistake.
    """
    if column.dtype == object and types.infer_dtype(column.dropna()) in NUMERIC_OBJECT_KINDS:
        column = pd.to_numeric(column, dtype_backend="numpy_nullable")
    if types.is_numeric_dtype(column) or types.is_bool_dtype(column):
        return to_numpy_dtype(column)
    if is_factor(column):
        return column
    if column.dtype.kind in "mM" and not as_levels:
        raise DataError(
            f"{name!r} holds dates or durations, which have no unit. Convert it to a number, "
            "such as days: (dates - dates.min()) / pd.Timedelta(days=1)."
        )
    factor = convert_text_to_factor(column)
    if not as_levels:
        levels = list(factor.categories)
        text.validate_not_numbers(name, levels)
        text.validate_no_missing_marker(name, levels, is_explicit_factor=False)
        text.validate_spellings(name, levels)
    return pd.Series(factor, index=column.index, name=name)


def to_numpy_dtype(column: pd.Series) -> pd.Series:
    """Convert a nullable or Arrow column to NumPy's type, unless that would lose information."""
    if isinstance(column.dtype, np.dtype):
        return column
    numpy_dtype = getattr(column.dtype, "numpy_dtype", np.dtype(float))
    if numpy_dtype.kind not in "iub":
        return column.astype(numpy_dtype if numpy_dtype.kind == "f" else float)
    if not column.hasnans:
        return column.astype(numpy_dtype)
    return column.astype({"i": "Int64", "u": "UInt64", "b": "boolean"}[numpy_dtype.kind])


def is_factor(values: Any) -> bool:
    return isinstance(getattr(values, "dtype", None), pd.CategoricalDtype)


def convert_text_to_factor(column: pd.Series) -> pd.Categorical:
    """Return sorted levels. Spaces around a value are ignored, and a blank is missing."""
    codes, values = column.array.factorize()
    labels = [normalize("NFC", str(value).strip()) for value in values.tolist()]
    levels = sorted(set(labels) - {""})
    indices = {level: index for index, level in enumerate(levels)}
    new_codes = np.array([*(indices.get(label, -1) for label in labels), -1])  # -1 is missing
    return pd.Categorical.from_codes(new_codes[codes], levels, validate=False)


def detect_complete_rows(columns: Collection[pd.Series]) -> Array:
    """Return True for each row with no missing value. At least one row must be complete."""
    is_complete = np.logical_and.reduce([pd.notna(column.array) for column in columns])
    if not is_complete.size:
        raise DataError("The data have no rows. Check how they were read or filtered.")
    if not is_complete.any():
        incomplete = sorted((c for c in columns if c.hasnans), key=lambda column: column.count())
        raise DataError(
            "No rows are complete: values are missing in "
            f"{format_names(column.name for column in incomplete)}. Leave out the first of these."
        )
    return is_complete


def to_finite_array(values: Any, name: str) -> Array:
    """Convert `values` to float64, rejecting factors, infinity and NaN."""
    if is_factor(values):
        raise DataError(
            f"{name!r} must be numeric, but holds {format_names(values.dtype.categories, 3)}. "
            "Recode it as numbers, such as 0 and 1."
        )
    array = np.asarray(values, dtype=float)
    if not np.isfinite(array).all():
        count = (~np.isfinite(array)).reshape(len(array), -1).any(axis=1).sum()
        raise DataError(
            f"{name!r} is infinite or undefined in {count} of {len(array)} rows, as happens with "
            "log of zero or of a negative number, or division by zero. "
            "Correct or remove those rows, or choose another transformation."
        )
    return array


def validate_labels(labels: Any, name: str) -> None:
    """Reject ids stored as floats that are too large for neighbouring integers to differ."""
    dtype = getattr(labels, "dtype", None)
    if not isinstance(dtype, np.dtype) or dtype.kind != "f":
        return
    magnitudes = np.abs(np.asarray(labels))
    largest = magnitudes.max(initial=0, where=np.isfinite(magnitudes))
    if np.spacing(largest) > 1:
        raise DataError(
            f"{name!r} holds labels as large as {largest:.3g} in {dtype}, which may have merged "
            f"distinct ids. Read the column as text: dtype={{{name!r}: str}}."
        )


def to_factor(values: Any) -> pd.Categorical:
    """Return a factor with only the levels that occur. Whole numbers are labelled 4, not 4.0."""
    if is_factor(values):
        factor = pd.Categorical(values)
        counts = np.bincount(factor.codes + 1, minlength=len(factor.categories) + 1)[1:]
        return factor if counts.all() else factor.remove_unused_categories()
    array = np.asarray(values)
    if array.dtype.kind == "f" and (array == array.round()).all() and np.abs(array).max() < 2**53:
        array = array.astype("int64")
    return pd.Categorical(array)


def encode_levels(values: Any, levels: pd.Index, name: str) -> Array:
    """Return the index of each value in `levels`, rejecting a value that is not among them."""
    factor = to_factor(values)
    categories = factor.categories
    if types.is_bool_dtype(categories) != types.is_bool_dtype(levels):  # True is 1
        categories, levels = (
            index.astype(int) if types.is_bool_dtype(index) else index
            for index in (categories, levels)
        )
    indices = levels.get_indexer(categories)
    if (indices < 0).any():
        are_numbers = [types.is_numeric_dtype(index) for index in (categories, levels)]
        raise DataError(
            f"{name!r} holds {format_names(categories[indices < 0])}, which the model has not "
            f"seen. Its levels are {format_names(levels)}"
            + ("." if len(set(are_numbers)) == 1 else f", of type {levels.dtype}.")
        )
    return indices[factor.codes]


def encode_groups(labels: Any) -> Array:
    """Return a code from 0 for each label, in sorted order."""
    values = labels if is_factor(labels) else np.asarray(labels)
    if values.dtype.kind == "i" and values.min() >= 0 and values.max() < 4 * len(values):
        return compact_codes(values)  # counting is faster than hashing
    return to_factor(values).codes.astype(np.intp)


def encode_clusters(labels: Any, name: str) -> Array:
    validate_labels(labels, name)
    codes = encode_groups(labels)
    if codes.max() == 0:
        raise DataError(f"{name!r} has only one cluster. Clustered errors need several.")
    return codes
