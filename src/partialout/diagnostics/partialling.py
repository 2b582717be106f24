"""Tests of a few columns beside many controls, by the Frisch-Waugh-Lovell theorem."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import special

from ..linalg.arrays import Array
from ..linalg.orthonormalization import orthonormalize
from ..linalg.penalized import compute_inverse_root
from . import settings
from .cross_products import compute_squared_row_norms
from .regression import Regression


@dataclass(frozen=True, eq=False)
class Controls:
    """The c unpenalized columns of `regression` from which every test takes its controls."""

    regression: Regression
    columns: Array
    directions_cache: dict[bytes, Array] = field(default_factory=dict)

    @cached_property
    def root(self) -> Array:
        """The (c, c) matrix that makes them orthonormal."""
        return compute_inverse_root(self.regression.equations.select_columns(self.columns).gram)

    @cached_property
    def leverage(self) -> Array:
        """Each row's leverage in the regression on them."""
        columns = self.regression.columns.select_columns(self.columns)
        return self.regression.weights * compute_squared_row_norms(columns, self.root)

    @cached_property
    def response_coordinates(self) -> Array:
        """The response's (c,) coordinates on them."""
        return self.regression.equations.moments[self.columns] @ self.root

    @cached_property
    def residuals(self) -> Array:
        """The (n,) weighted residuals of the response on them."""
        regression = self.regression
        coefficients = np.zeros(regression.columns.column_count)
        coefficients[self.columns] = self.root @ self.response_coordinates
        return np.sqrt(regression.weights) * regression.compute_residuals(coefficients)

    def find_unique_directions(self, excluded: Array) -> Array:
        """Return an orthonormal basis of what the `excluded` columns add to the other controls.

        A coefficient is its row of the root times the coordinates, so excluding a column is
        projecting the coordinates off its row. One factorization then serves every test.
        """
        mask = np.isin(self.columns, excluded)
        if (key := mask.tobytes()) not in self.directions_cache:
            self.directions_cache[key] = np.linalg.qr(self.root[mask].T).Q
        return self.directions_cache[key]


@dataclass(frozen=True, eq=False)
class Increment:
    """What k tested columns add, one after another, to a regression on some of the controls.

    Attributes:
        controls: All the controls.
        excluded: A (c, j) orthonormal basis of the directions that this test leaves out of them.
        columns: The indices of the t candidate columns.
        coordinates: Their (c, t) coordinates on all the controls.
        transform: The (t, k) matrix that makes their residuals orthonormal.
        effects: The (k,) coefficients of those. Each one's square is its fall in the RSS.
        rss: The residual sum of squares without them.
        df: Its degrees of freedom.
    """

    controls: Controls
    excluded: Array
    columns: Array
    coordinates: Array
    transform: Array
    effects: Array
    rss: float
    df: float

    def keep_first_column(self) -> Increment:
        """Return the first tested column's increment, in a form that is cheap to expand to rows.

        Of the excluded directions, only two change that column's residuals or the response's.
        The others become controls again, which can only raise the leverages.
        """
        is_used = self.transform[:, 0] != 0
        targets = [self.coordinates @ self.transform[:, 0], self.controls.response_coordinates]
        return replace(
            self,
            excluded=self.excluded @ np.linalg.qr(self.excluded.T @ np.transpose(targets)).Q,
            columns=self.columns[is_used],
            coordinates=self.coordinates[:, is_used],
            transform=self.transform[is_used, :1],
            effects=self.effects[:1],
        )

    def compute_f_p_value(self, count: int, variance: float | None, design_effect: float) -> float:
        """Test the first `count` columns by F, or by chi-square if the `variance` is known."""
        explained = self.effects[:count] @ self.effects[:count]
        if variance:
            return special.chdtrc(count, explained / (variance * design_effect))
        mean_square = max(self.rss - explained, 1e-16 * self.rss, 1e-300) / (self.df - count)
        return special.fdtrc(
            count, self.df - count, explained / count / mean_square / design_effect
        )


def partial_out(controls: Controls, tested: Array, excluded: Array) -> Increment:
    """Residualize the response and the `tested` columns on all the controls but `excluded`."""
    equations = controls.regression.equations
    directions = controls.find_unique_directions(excluded)
    coordinates = (equations.gram[tested][:, controls.columns] @ controls.root).T
    on_columns, on_response = (
        each - directions @ (directions.T @ each)
        for each in (coordinates, controls.response_coordinates)
    )

    gram = equations.gram[np.ix_(tested, tested)]
    norms = np.sqrt(gram.diagonal())
    remaining = (gram - on_columns.T @ on_columns) / np.outer(norms, norms)
    transform = orthonormalize(remaining, settings.COLLINEARITY_TOLERANCE)[1] / norms[:, None]
    effects = (equations.moments[tested] - on_response @ on_columns) @ transform
    rss = equations.sum_of_squares - on_response @ on_response
    df = equations.df - len(controls.columns) + directions.shape[1]
    return Increment(controls, directions, tested, coordinates, transform, effects, rss, df)
