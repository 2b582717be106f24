"""Columns that a model may lack: a spline in a term, a step in it, or an interaction."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..formula.terms import Term
from ..linalg.arrays import Array
from ..linalg.spline_basis import SplineBasis, build_spline_basis
from ..linalg.splines import discretize, place_penalized_knots
from ..linalg.threads import map_in_threads
from . import settings
from .columns import ColumnBlock
from .screening import Sample


@dataclass(frozen=True, eq=False)
class BasisExpansion:
    """Penalized columns of `term`, each of about unit norm under the model's weights."""

    term: Term
    block: ColumnBlock

    @property
    def roughness(self) -> Array:
        return np.ones(self.block.table.shape[1])


@dataclass(frozen=True, eq=False)
class Spline(BasisExpansion):
    """The columns of `basis` after its constant and its line, from smooth to rough."""

    basis: SplineBasis
    is_rough: bool = False  # whether the penalty is flatter than that on curvature

    @property
    def roughness(self) -> Array:
        return self.basis.roughness[2:] ** (settings.ROUGH_EXPONENT if self.is_rough else 1)


@dataclass(frozen=True, eq=False)
class Step(BasisExpansion):
    """A step where x exceeds `threshold`, the best of `candidate_count` that were scanned."""

    threshold: float
    candidate_count: int


@dataclass(frozen=True, eq=False)
class Interaction(BasisExpansion):
    """The product of the term with the numeric term or the factor that is named `partner`."""

    partner: str
    is_factor: bool
    candidate_count: int = 1


def build_splines(sample: Sample) -> list[Spline]:
    """Return a spline for each term that has enough distinct values to curve any further."""
    knot_budget = settings.MAX_TOTAL_KNOT_COUNT // max(len(sample.predictors), 1)
    knot_count = int(np.clip(knot_budget, settings.STIFF_COLUMN_COUNT + 2, settings.MAX_KNOT_COUNT))
    build = partial(build_spline, sample, knot_count)
    splines = map_in_threads(build, sample.predictors, len(sample.weights))
    return [spline for spline in splines if spline is not None]


def build_spline(sample: Sample, knot_count: int, term: Term) -> Spline | None:
    x = sample.predictors[term]
    values, codes = discretize(x, settings.MAX_VALUE_COUNT)
    if len(values) <= max(len(term.columns), 1) + 1:
        return None
    knots = place_penalized_knots(values, len(x), knot_count)
    if len(knots) <= 2:
        return None
    basis = build_spline_basis(knots, values, codes, sample.weights)
    return Spline(term, ColumnBlock(basis.table[:, 2:], codes), basis)
