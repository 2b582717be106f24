"""The columns that state which rows' errors are correlated: `cluster=` and `time=`."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arguments import Names, to_name_list
from ..errors import DataError, InvalidArgumentError
from ..formatting import format_names
from ..linalg.arrays import Array
from ..linalg.dependence import Dependence, choose_lag_count
from ..linalg.factors import count_levels
from .columns import encode_clusters, is_factor, read_column

MIN_PERIOD_COUNT = 4  # fewer leave HAC errors no degree of freedom


@dataclass(frozen=True)
class DependenceColumns:
    """The names of up to two clustering variables, and of a time variable."""

    clusters: tuple[str, ...] = ()
    time: str | None = None

    def read(self, data: pd.DataFrame) -> dict[str, pd.Series]:
        """Return the named columns, on every row of `data`."""
        names = [*self.clusters] if self.time is None else [*self.clusters, self.time]
        return {name: read_column(data, name, as_levels=True) for name in names}

    def encode(self, variables: Mapping[str, pd.Series]) -> Dependence:
        """Return the dependence among the rows of `variables`, which have no missing value."""
        cluster_codes = tuple(encode_clusters(variables[name], name) for name in self.clusters)
        if self.time is None:
            return Dependence(cluster_codes)
        time_codes = rank_periods(variables[self.time], self.time)
        lag_count = 0 if cluster_codes else choose_lag_count(count_levels(time_codes))
        return Dependence(cluster_codes, time_codes, lag_count)


def parse_dependence_columns(cluster: Names | None, time: str | None) -> DependenceColumns:
    names = cluster if isinstance(cluster, list | tuple) else [cluster]
    if not all(isinstance(name, str | None) for name in [*names, time]):
        raise InvalidArgumentError(
            "cluster and time are column names. Add the values to the data first."
        )
    clusters = () if cluster is None else tuple(dict.fromkeys(to_name_list(cluster)))
    if len(clusters) > 2:
        raise InvalidArgumentError(
            f"cluster takes one or two columns; got {format_names(clusters)}."
        )
    return DependenceColumns(clusters, time)


def rank_periods(values: pd.Series, name: str) -> Array:
    """Return the rank from 0 of each row's period, among the distinct periods."""
    if is_factor(values) and not values.cat.ordered:
        periods = parse_periods(values.cat.categories, name).to_numpy()[values.cat.codes]
    else:
        periods = values.cat.codes.to_numpy() if is_factor(values) else values.to_numpy()
    distinct, ranks = np.unique(periods, return_inverse=True)
    if len(distinct) < MIN_PERIOD_COUNT:
        raise DataError(
            f"time={name!r} has {len(distinct)} periods, and needs at least {MIN_PERIOD_COUNT}. "
            "For a short panel, give cluster= the unit instead."
        )
    return ranks


def parse_periods(labels: pd.Index, name: str) -> pd.Index:
    """Return sortable values for the labels: integers, or dates written with the year first."""
    text = labels.astype(str)
    if text.str.fullmatch(r"0|-?[1-9]\d*").all():  # not "2000.1" or "012000", which hold months
        return pd.to_numeric(text)
    if text.str.fullmatch(r"\d{4}-?Q[1-4]").all():
        return text
    dates = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
    is_ambiguous = dates.isna() | ~text.str.match(r"\d{4}[-/]")
    if is_ambiguous.any():
        raise DataError(
            f"time={name!r} holds text such as {format_names(text[is_ambiguous][:2])}, whose order "
            "is ambiguous. Convert it with pd.to_datetime(..., format=...), or to a number."
        )
    return dates
