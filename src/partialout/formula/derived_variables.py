"""Variables that are computed before rows are dropped, and what each records to encode new rows."""

from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd

from ..errors import DataError, FormulaError
from ..formatting import format_names
from .columns import read_column, validate_labels
from .expressions import Expression


def read_sources(expression: Expression, data: pd.DataFrame) -> dict[str, pd.Series]:
    """Read the variables of `expression` on every row, indexed from 0. Dates stay dates."""
    sources = dict(expression.read_variables(data, as_levels=True))
    for name in sources:
        if name in data.columns and data[name].dtype.kind in "mM":
            sources[name] = data[name]
    return {name: column.reset_index(drop=True) for name, column in sources.items()}


def compute_column(expression: Expression, data: pd.DataFrame) -> pd.Series:
    """Evaluate `expression` on every row of `data`, with missing values left in."""
    values: Any = expression.compute_raw_values(read_sources(expression, data))
    is_aligned = not isinstance(values, pd.Series) or values.index.equals(pd.RangeIndex(len(data)))
    if np.shape(values) != (len(data),) or not is_aligned:
        raise FormulaError(
            f"{expression.code!r} does not give one value for each row, in order. For a statistic "
            "of each group, write x.groupby(g).transform('mean'); else store it as a column first."
        )
    table = pd.Series(values).set_axis(data.index).to_frame(expression.code)
    return read_column(table, expression.code, as_levels=True)


class RowwiseVariable:
    """A function of one row's text, date or missing value: date.dt.month or x.fillna(0)."""

    def __init__(self, expression: Expression, *, handles_missing: bool) -> None:
        self.expression, self.handles_missing = expression, handles_missing

    def compute_values(self, data: pd.DataFrame) -> pd.Series:
        values = compute_column(self.expression, data)
        if self.handles_missing:
            return values
        sources = read_sources(self.expression, data).values()
        is_complete = np.all([source.notna() for source in sources], axis=0)
        masked = values.where(is_complete).to_frame()  # pandas gives False for some missing text
        return read_column(masked, self.expression.code, as_levels=True)


class GroupStatistic:
    """x.groupby(firm).transform('mean'). A new row gets its group's value in the fitted table."""

    def __init__(self, expression: Expression, keys: list[Expression], data: pd.DataFrame) -> None:
        self.expression, self.keys = expression, keys
        groups, is_complete = self.read_groups(data)
        values = compute_column(expression, data).set_axis(groups)
        self.values = values[is_complete & ~groups.duplicated()]

    def read_groups(self, data: pd.DataFrame) -> tuple[pd.MultiIndex, Any]:
        """Return each row's group, and whether none of its keys is missing."""
        columns = [compute_column(key, data) for key in self.keys]
        for column in columns:
            validate_labels(column, str(column.name))
        is_complete = np.all([column.notna() for column in columns], axis=0)
        return pd.MultiIndex.from_arrays([column.astype(object) for column in columns]), is_complete

    def compute_values(self, data: pd.DataFrame) -> pd.Series:
        groups, is_complete = self.read_groups(data)
        indices = self.values.index.get_indexer(groups)
        if len(unseen := groups[is_complete & (indices < 0)].unique()):
            labels = (", ".join(map(str, group)) for group in unseen)
            raise DataError(
                f"{self.expression.code!r} has no value for the groups {format_names(labels)}, "
                "which the model has not seen. Store it as a column, and fit that column."
            )
        values = self.values.array.take(indices, allow_fill=True)
        return pd.Series(values, data.index, name=self.expression.code)


class SequenceVariable:
    """A lag, rank or running total, which is defined only for the fitted table and its extensions.

    A checksum of the inputs and values identifies that table without storing it.
    """

    def __init__(self, expression: Expression, data: pd.DataFrame) -> None:
        self.expression, self.row_count = expression, len(data)
        self.checksum = self.compute_checksum(data, compute_column(expression, data))

    def compute_checksum(self, data: pd.DataFrame, values: pd.Series) -> bytes:
        checksum = sha256()
        for column in [*read_sources(self.expression, data).values(), values]:
            hashes = pd.util.hash_pandas_object(column.iloc[: self.row_count], index=False)
            checksum.update(hashes.to_numpy().tobytes())
        return checksum.digest()

    def compute_values(self, data: pd.DataFrame) -> pd.Series:
        if len(data) >= self.row_count:
            values = compute_column(self.expression, data)
            if self.compute_checksum(data, values) == self.checksum:
                return values
        raise DataError(
            f"{self.expression.code!r} depends on other rows, so it cannot be computed for these "
            "rows alone. Store it as a column and fit that column, or pass the whole fitted table."
        )
