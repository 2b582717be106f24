"""Fixed effects: residualizing on factors of any size, with no dense dummy variables.

This applies the Frisch-Waugh-Lovell theorem twice. The factor with the most levels, the primary
one, is removed exactly by subtracting its means. The other factors leave a smaller system.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from .arrays import Array, scale_rows, split_row_blocks
from .factors import build_dummy_matrix, count_levels, label_connected_components
from .schur_complement import SchurComplement
from .threads import map_in_threads

MAX_DENSE_LEVEL_COUNT = 1_000  # up to this many secondary levels, rank and leverage are exact


class FixedEffects:
    """Factors to absorb.

    Args:
        factors: For each factor, (n,) codes that use every integer from 0 to their maximum.
        weights: (n,) positive weights, or None for equal weights.
    """

    def __init__(self, factors: Sequence[Array], weights: Array | None = None) -> None:
        self.factors = list(factors)
        self.weights = weights
        self._primary_index = int(np.argmax([count_levels(codes) for codes in factors]))
        self._secondary = list(factors)
        self._primary = self._secondary.pop(self._primary_index)
        self._level_weights = np.bincount(self._primary, weights)
        self._system: SchurComplement | None = None
        if self._secondary:
            self._system = SchurComplement(
                self._primary, self._level_weights, self._secondary, weights
            )

    def residualize(self, values: Array) -> Array:
        """Return the residuals of an (n,) or (n, k) array regressed on the factors."""
        residuals = np.array(values, dtype=float, order="F")

        def subtract_effects(column: Array) -> None:
            for effects, codes in zip(self.solve_effects(column), self.factors, strict=True):
                column -= effects.take(codes)

        columns = residuals.reshape(len(residuals), -1, order="F").T
        map_in_threads(subtract_effects, columns, len(residuals))
        return residuals

    def solve_effects(self, y: Array) -> list[Array]:
        """Return each factor's coefficients, by level, in a regression of y on the factors."""
        weighted_y = scale_rows(y, self.weights)
        sums = [np.bincount(codes, weighted_y)[:, None] for codes in self.factors]
        return [effects[:, 0] for effects in self.solve_from_sums(sums, np.sqrt(weighted_y @ y))]

    def solve_from_sums(self, sums: Sequence[Array], norm: float = 1) -> list[Array]:
        """Return each factor's (levels, k) coefficients, for k regressands of about this `norm`.

        `sums` holds, for each factor, the regressands' (levels, k) weighted sums.
        """
        secondary_sums = list(sums)
        means = secondary_sums.pop(self._primary_index) / self._level_weights[:, None]
        if not (system := self._system):
            return [means]
        right_sides = np.vstack(secondary_sums) - system.totals @ means
        solve = partial(system.solve, regressand_norm=norm)
        secondary_effects = np.transpose(map_in_threads(solve, right_sides.T, len(self._primary)))
        means -= system.means @ secondary_effects
        effects = np.split(secondary_effects, system.offsets[1:-1])
        effects.insert(self._primary_index, means)
        return effects

    def compute_explained_gram(self, sum_by_level: Callable[[Array], Array]) -> Array:
        """Return the (k, k) Gram matrix of the fitted values of k unit-norm columns.

        Args:
            sum_by_level: Maps a factor's codes to the columns' (levels, k) weighted sums.
        """
        sums = [sum_by_level(codes) for codes in self.factors]
        return multiply_sums_by_effects(sums, self.solve_from_sums(sums))

    @cached_property
    def rank(self) -> int:
        """The number of free coefficients: each connected component has one redundant level."""
        rank = len(self._level_weights)
        system = self._system
        if system and len(self._secondary) > 1 and system.level_count <= MAX_DENSE_LEVEL_COUNT:
            return rank + system.pseudoinverse_and_rank[1]
        for codes in self._secondary:
            components = label_connected_components([self._primary, codes])
            rank += int(codes.max() - components.max())
        return rank

    @cached_property
    def leverage(self) -> Array:
        """The factors' part of each row's leverage; approximate past MAX_DENSE_LEVEL_COUNT."""
        leverage = 1 / self._level_weights[self._primary]
        if system := self._system:
            is_small = system.level_count <= MAX_DENSE_LEVEL_COUNT
            inverse = system.pseudoinverse_and_rank[0] if is_small else system.jacobi
            D, means = build_dummy_matrix(self._secondary), sparse.csr_array(system.means)
            for rows in split_row_blocks(len(leverage), system.level_count // 16):
                demeaned = D[rows] - means[self._primary[rows]]
                leverage[rows] += (demeaned * (demeaned @ inverse)).sum(axis=1)
        return scale_rows(leverage, self.weights)


def multiply_sums_by_effects(sums: Sequence[Array], effects: Sequence[Array]) -> Array:
    """Return the cross-products of columns with fitted values, given both by factor and level."""
    return np.sum([own.T @ fitted for own, fitted in zip(sums, effects, strict=True)], axis=0)


def make_fixed_effects(factors: Sequence[Array], weights: Array | None) -> FixedEffects | None:
    """Return the fixed effects of `factors`, or None if there are no factors."""
    return FixedEffects(factors, weights) if factors else None
