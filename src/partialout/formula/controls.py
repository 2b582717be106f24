"""Named columns and their controls as plain arrays, for `residualize`."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..errors import InvalidArgumentError
from ..linalg.arrays import Array, stack_columns
from .building import find_usable_rows, select_variable_rows
from .columns import encode_groups, is_factor, read_column, to_finite_array, to_pandas_frame


class ControlledColumns(NamedTuple):
    """The n rows that are complete in every column involved, and have a positive weight."""

    Y: Array  # (n, k): the columns to residualize
    Z: Array  # (n, p): the numeric controls
    factors: list[Array]  # the (n,) codes of each categorical control
    weights: Array | None
    row_index: pd.Index


def read_controlled_columns(
    data: Any, names: list[str], controls: list[str], weights: str | None
) -> ControlledColumns:
    if not names:
        raise InvalidArgumentError("Name at least one column to residualize.")
    if not isinstance(weights, str | None):
        raise InvalidArgumentError("weights is a column name. Add the values to the data first.")
    frame = to_pandas_frame(data)
    involved = [*names, *controls] if weights is None else [*names, *controls, weights]
    columns = {name: read_column(frame, name) for name in involved}
    row_mask, _ = find_usable_rows(columns, weights)
    columns = select_variable_rows(columns, row_mask)

    def stack_variables(selected: list[str]) -> Array:
        arrays = [to_finite_array(columns[name], name) for name in selected]
        return stack_columns([np.empty((row_mask.sum(), 0)), *arrays])

    return ControlledColumns(
        Y=stack_variables(names),
        Z=stack_variables([name for name in controls if not is_factor(columns[name])]),
        factors=[encode_groups(columns[name]) for name in controls if is_factor(columns[name])],
        weights=None if weights is None else to_finite_array(columns[weights], weights),
        row_index=frame.index[row_mask],
    )
