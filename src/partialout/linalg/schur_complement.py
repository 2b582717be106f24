"""The normal equations of the secondary fixed effects, once the largest factor is partialled out.

With A the dummies of the largest factor and D those of the others, the system matrix is the
Schur complement D'WD - D'WA (A'WA)⁻¹ A'WD. It is solved by preconditioned conjugate gradients.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse

from ..errors import ConvergenceError
from .arrays import Array
from .factors import build_dummy_matrix, compute_level_offsets, count_levels, cross_tabulate

RESIDUAL_TOLERANCE = 1e-12  # of conjugate gradients, relative to the regressand's norm
RANK_TOLERANCE = 1e-10  # a smaller relative eigenvalue or diagonal entry counts as zero
MAX_CELLS_PER_ROW = 2  # a larger table of primary by secondary levels is kept sparse
MAX_SMALL_LEVEL_COUNT = 50  # forming such a system costs no more than the iterations that it saves
REGION_LEVEL_COUNT = 64  # regions of a constant size keep the iteration count constant
REGION_COUNT_RANGE = (300, 4000)  # the most whose factorization is affordable if it fills in
MAX_NEIGHBOR_COUNT = 16  # twice that of a region in a plane
COARSE_RIDGE = 1e-6  # makes the coarse system invertible despite the redundant constant


class SchurComplement:
    """The reduced system for the m levels of `secondary_factors`.

    Attributes:
        offsets: Each factor's first level among the m, followed by m.
        gram: D'WD, of shape (m, m).
        totals: D'WA, of shape (m, G), for the G levels of the primary factor; dense if small.
        means: The (G, m) weighted means of D within those levels.
        jacobi: The inverse of the system's diagonal; zero for a level that A absorbs.
    """

    def __init__(
        self,
        primary_codes: Array,
        primary_weights: Array,
        secondary_factors: Sequence[Array],
        weights: Array | None,
    ) -> None:
        self.factors = list(secondary_factors)
        self.offsets = compute_level_offsets(secondary_factors)
        self.gram = compute_dummy_gram(secondary_factors, weights)
        cell_count = self.level_count * len(primary_weights)
        is_dense = cell_count <= MAX_CELLS_PER_ROW * len(primary_codes)
        tables = []
        for codes in secondary_factors:
            shape = len(primary_weights), count_levels(codes)
            tables.append(cross_tabulate(primary_codes, codes, weights, shape, is_dense=is_dense))
        self.totals = (np.hstack(tables) if is_dense else sparse.hstack(tables, format="csr")).T
        self.means = sparse.diags_array(1 / primary_weights) @ self.totals.T
        self.jacobi = self._invert_diagonal()

    def __getstate__(self) -> dict[str, Any]:
        """Omit the cached operators, whose closures cannot be pickled."""
        return {name: value for name, value in vars(self).items() if name != "_operators"}

    @property
    def level_count(self) -> int:
        return int(self.offsets[-1])

    def build_matrix(self) -> Any:
        """Return the (m, m) system as a sparse array."""
        return self.gram - sparse.csr_array(self.totals @ self.means)

    @cached_property
    def pseudoinverse_and_rank(self) -> tuple[Array, int]:
        """The dense (m, m) pseudoinverse of the system, and its rank."""
        norms = np.sqrt(self.gram.diagonal())
        scale = np.outer(norms, norms)
        system = self.build_matrix().toarray()
        inverse, rank = linalg.pinvh(system / scale, atol=RANK_TOLERANCE, return_rank=True)
        return inverse / scale, rank

    def solve(self, right_side: Array, regressand_norm: Array | float) -> Array:
        """Return the (m,) effects for a regressand with this reduced right side and norm."""
        from scipy.sparse.linalg import cg  # slow to import

        tolerance = RESIDUAL_TOLERANCE * regressand_norm * np.sqrt(self.gram.diagonal().mean())
        system, preconditioner = self._operators
        effects, iteration_count = cg(system, right_side, rtol=0, atol=tolerance, M=preconditioner)
        if iteration_count:  # zero on convergence
            raise ConvergenceError(
                f"The fixed effects did not converge in {iteration_count:,} iterations. "
                "Check for extreme weights."
            )
        return effects

    def _invert_diagonal(self) -> Any:
        explained = np.ones(self.means.shape[0]) @ (self.totals.T * self.means)
        diagonal = self.gram.diagonal() - explained
        is_identified = diagonal > RANK_TOLERANCE * self.gram.diagonal()
        return sparse.diags_array(is_identified / np.where(is_identified, diagonal, 1))

    @cached_property
    def _operators(self) -> tuple[Any, Any]:
        """The system and its preconditioner."""
        gram, totals, means = self.gram, self.totals, self.means
        if self.level_count <= MAX_SMALL_LEVEL_COUNT:
            return self.build_matrix().toarray(), self.jacobi.toarray()
        # Where each primary level meets few others, the explicit matrix stays sparse.
        if (totals != 0).sum() > 2 * totals.shape[1] * len(self.factors):
            return make_operator(gram, lambda b: gram @ b - totals @ (means @ b)), self.jacobi
        system = self.build_matrix().tocoo()
        ridge = sparse.diags_array(COARSE_RIDGE * gram.diagonal())
        return system, build_two_level_preconditioner(system + ridge, self.jacobi)


def compute_dummy_gram(factors: Sequence[Array], weights: Array | None) -> Any:
    """Return the sparse D'WD, for the dummies D of `factors`."""
    blocks: list[list[Any]] = [[None] * len(factors) for _ in factors]
    for i, first in enumerate(factors):
        blocks[i][i] = sparse.diags_array(np.bincount(first, weights), dtype=float)
        for j, second in enumerate(factors[:i]):
            shape = count_levels(first), count_levels(second)
            blocks[i][j] = cross_tabulate(first, second, weights, shape, is_dense=False)
            blocks[j][i] = blocks[i][j].T
    return sparse.block_array(blocks, format="csr")


def make_operator(template: Any, multiply: Any) -> Any:
    """Wrap `multiply` as a linear operator with the shape of `template`."""
    from scipy.sparse.linalg import LinearOperator  # slow to import

    return LinearOperator(template.shape, multiply, dtype=float)


def build_two_level_preconditioner(system: Any, jacobi: Any) -> Any:
    """Add to `jacobi` an exact solve with one effect for each region of neighbouring levels.

    This is the additive coarse-space correction of aggregation multigrid. Without it, each
    iteration would cross only one edge of a weakly connected graph, such as workers and firms.
    """
    from scipy.sparse.linalg import splu  # slow to import

    region_count = np.clip(system.shape[0] // REGION_LEVEL_COUNT, *REGION_COUNT_RANGE)
    regions, coarse = aggregate_levels(system, region_count)
    # If regions have many neighbours, their factorization fills in, and few iterations are needed.
    if region_count > REGION_COUNT_RANGE[0] and coarse.nnz > MAX_NEIGHBOR_COUNT * region_count:
        regions, coarse = aggregate_levels(system, REGION_COUNT_RANGE[0])
    factorization = splu(coarse, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0)

    def precondition(residual: Array) -> Array:
        return factorization.solve(np.bincount(regions, residual))[regions] + jacobi @ residual

    return make_operator(system, precondition)


def aggregate_levels(system: Any, region_count: int) -> tuple[Array, Any]:
    """Return each level's region, grown from evenly spaced seeds, and the regions' own system."""
    from scipy.sparse.csgraph import dijkstra  # slow to import

    level_count = system.shape[0]
    seeds = np.arange(0, level_count, level_count // region_count + 1)
    *_, nearest_seed = dijkstra(system != 0, indices=seeds, min_only=True, return_predecessors=True)
    regions = np.unique(nearest_seed, return_inverse=True)[1]
    P = build_dummy_matrix([regions])
    return regions, (P.T @ system @ P).tocsc()
