"""The groups of rows into which `by=` splits a plot or an effect curve."""

import numpy as np
import pandas as pd

from ..errors import DataError, SizeLimitError
from ..formatting import format_compact_number
from ..formula.columns import is_factor, to_factor
from ..linalg.arrays import ALL_ROWS, Rows
from .fit import Fit

MAX_GROUP_COUNT = 6


def split_rows(model: Fit, by: str | None) -> dict[str, Rows]:
    """Return each group's rows by its title: a level of the column `by`, or a third of it."""
    if by is None:
        return {"": ALL_ROWS}
    column = model._design.get_column(by)
    if missing_count := column.isna().sum():
        raise DataError(f"{by!r} is missing in {missing_count} rows of the fit. Fill or drop them.")
    if column.nunique() <= MAX_GROUP_COUNT:
        groups = column.groupby(to_factor(column), observed=True)
        return {f"{by} = {level}": group.index.to_numpy() for level, group in groups}
    if is_factor(column):
        raise SizeLimitError(
            f"{by!r} has more than {MAX_GROUP_COUNT} levels to split by. Merge some."
        )
    return split_into_thirds(column.astype(float), by)


def split_into_thirds(column: pd.Series, name: str) -> dict[str, Rows]:
    cuts = np.unique(np.quantile(column, [1 / 3, 2 / 3], method="lower"))
    groups = column.groupby(np.searchsorted(cuts[cuts < column.max()], column))
    ranges = groups.agg(["min", "max"]).to_numpy()
    # Keep three digits of the whole range, and two of the narrowest group's, so that titles differ.
    steps = np.diff(np.unique(np.r_[ranges[0, 0], ranges[:, 1]]))
    ranges = ranges.round(2 - int(np.floor(np.log10(min(np.ptp(column), 10 * steps.min())))))
    titles = [f"{name} {format_range(low, high)}" for low, high in ranges]
    return dict(zip(titles, groups.indices.values(), strict=True))


def format_range(low: float, high: float) -> str:
    start, end = format_compact_number(low, 12), format_compact_number(high, 12)
    return start if start == end else f"{start} to {end}"
