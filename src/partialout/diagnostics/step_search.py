"""Step 3a: scan each term for a jump, which no spline can follow.

Left out, it would pass for curvature in a correlated term.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from ..linalg.arrays import Array, average_by_group
from ..linalg.penalized import compute_inverse_root
from ..linalg.splines import compute_midpoints
from ..linalg.threads import map_in_threads
from . import settings
from .additive import AdditiveModel
from .columns import ColumnBlock, ColumnSet
from .expansions import Spline, Step


@dataclass(frozen=True, eq=False)
class Thresholds:
    """The steps 1(x <= value) at a spline's m values, beside the model's and the spline's columns.

    Attributes:
        indices: Those q columns of the additive model. The spline's run from smooth to rough.
        columns: The same, as a matrix.
        root: (q, q), which orthonormalizes them in that order.
        column_sums: (m, q), each step's cross-products with them.
        projections: (m, q), each step's coordinates on the orthonormal columns.
        min_count: How many of the columns a stiff spline takes, with the model's.
        sums_of_squares: (m, q - min_count + 1), of each step's residuals on the first `min_count`
            columns, and on one more at a time. It is infinite if that step is not allowed.
    """

    indices: Array
    columns: ColumnSet
    root: Array
    column_sums: Array
    projections: Array
    min_count: int
    sums_of_squares: Array


@dataclass(frozen=True, eq=False)
class Target:
    """The additive model's residuals plus its q columns times `coefficients`, or its response.

    Attributes:
        base: The (n,) residuals or response.
        coefficients: (q,).
        step_sums: Its (m,) cross-products with the steps.
        effects: Its (q,) coordinates on the orthonormal columns.
    """

    base: Array
    coefficients: Array
    step_sums: Array
    effects: Array
    sum_of_squares: float


@dataclass(frozen=True, eq=False)
class BestStep:
    """The step at value `index` that best fits `target`, beside the first `count` columns."""

    target: Target
    index: int
    count: int
    height: float
    chi_square: float


def compute_step_level(model: AdditiveModel) -> float:
    """Return the level at which any term's step is significant, by Bonferroni's correction."""
    return settings.SIGNIFICANCE_LEVEL / len(model.splines)


def propose_steps(model: AdditiveModel) -> list[Step]:
    """Return each term's best step, if it is significant beside the spline that suits it."""
    scan = partial(scan_for_step, model)
    steps = map_in_threads(scan, model.splines.values(), len(model.residuals))
    return [step for step in steps if step is not None]


def scan_for_step(model: AdditiveModel, spline: Spline) -> Step | None:
    """Compute the score test of every threshold at once, from cumulative sums."""
    w = model.regression.weights
    thresholds = tabulate_thresholds(model, spline)
    candidate_count = int(np.isfinite(thresholds.sums_of_squares[:, 0]).sum())
    targets = list_targets(model, spline, thresholds)
    steps = (find_best_step(model, thresholds, target) for target in targets)
    best = max(steps, key=lambda step: step.chi_square)
    if special.chdtrc(1, best.chi_square) * max(candidate_count, 1) >= compute_step_level(model):
        return None
    threshold = locate_threshold(model, spline, thresholds, best)
    is_above = model.sample.predictors[spline.term] > threshold
    table = np.array([[0.0], [1.0]]) / np.sqrt(w.sum())
    return Step(spline.term, ColumnBlock(table, 1 * is_above), threshold, candidate_count)


def tabulate_thresholds(model: AdditiveModel, spline: Spline) -> Thresholds:
    regression, codes = model.regression, spline.basis.codes
    w, indices = regression.weights, np.r_[model.model_columns, model.column_indices[spline]]
    columns = regression.columns.select_columns(indices)
    root = compute_inverse_root(regression.equations.select_columns(indices).gram)
    column_sums = np.cumsum(columns.sum_by_group(codes, w), axis=0)
    projections = column_sums @ root

    min_count = min(len(model.model_columns) + settings.STIFF_COLUMN_COUNT, len(indices))
    totals = np.bincount(codes, w)
    if model.sample.solution.fixed_effects:
        remaining = approximate_within_squares(model, spline, totals)
    else:
        remaining = np.cumsum(totals)[:, None] - np.cumsum(projections**2, axis=1)
    sums_of_squares = remaining[:, min_count - len(indices) - 1 :]
    is_collinear = sums_of_squares <= settings.COLLINEARITY_TOLERANCE * w.mean()
    row_counts = np.cumsum(np.bincount(codes))
    is_near_end = np.minimum(row_counts, len(w) - row_counts) < settings.MIN_STEP_SIDE_ROW_COUNT
    sums_of_squares[is_collinear | is_near_end[:, None]] = np.inf
    return Thresholds(indices, columns, root, column_sums, projections, min_count, sums_of_squares)


def approximate_within_squares(model: AdditiveModel, spline: Spline, totals: Array) -> Array:
    """Return the steps' residual sums of squares beside fixed effects and ever more spline columns.

    What a spline leaves of a step is rough, so the effects absorb about as much of it as of the
    roughest column. `totals` has the weight at each value. A proposal is later tested exactly.
    """
    projections = np.cumsum(spline.basis.table * totals[:, None], axis=0)
    remaining = np.cumsum(totals)[:, None] - np.cumsum(projections**2, axis=1)
    roughest = model.column_indices[spline][-1]
    return remaining * model.regression.equations.gram[roughest, roughest]


def list_targets(model: AdditiveModel, spline: Spline, thresholds: Thresholds) -> list[Target]:
    """Return the response, and the term's partial residuals.

    Both are needed: another term's spline can hide a step, or it can be lost in that term's curve.
    """
    regression, equations, indices = (
        model.regression,
        model.regression.equations,
        thresholds.indices,
    )
    gram, moments = equations.select_columns(indices).gram, equations.moments[indices]

    def build_target(base: Array, base_moments: Array, coefficients: Array) -> Target:
        weighted = regression.weights * base
        step_sums = np.cumsum(np.bincount(spline.basis.codes, weighted))
        step_sums += thresholds.column_sums @ coefficients
        target_moments = base_moments + gram @ coefficients
        sum_of_squares = weighted @ base + coefficients @ (base_moments + target_moments)
        effects = target_moments @ thresholds.root
        return Target(base, coefficients, step_sums, effects, sum_of_squares)

    fitted = model.fit.coefficients
    residual_moments = moments - equations.gram[indices] @ fitted
    return [
        build_target(regression.response, moments, np.zeros(len(indices))),
        build_target(model.residuals, residual_moments, fitted[indices]),
    ]


def find_best_step(model: AdditiveModel, thresholds: Thresholds, target: Target) -> BestStep:
    """Compare the best fits with and without a step. AIC chooses each one's spline columns.

    Beside too stiff a spline, a step would only make up for a smooth curve that the spline misses.
    """
    first = thresholds.min_count - 1
    explained = np.cumsum(thresholds.projections * target.effects, axis=1)[:, first:]
    scores = target.step_sums[:, None] - explained
    gains = scores**2 / thresholds.sums_of_squares
    rss = target.sum_of_squares - np.cumsum(target.effects**2)[first:]
    variance = max(rss[0] / model.regression.equations.df, model.variance_bounds[0], 1e-300)
    aic_without = rss / variance + settings.AIC_PENALTY * np.arange(len(rss))
    aic_with = aic_without - gains.max(axis=0) / variance
    extra = int(aic_with.argmin())
    index = int(gains[:, extra].argmax())
    height = scores[index, extra] / thresholds.sums_of_squares[index, extra]
    chi_square = aic_without.min() - aic_with.min()
    return BestStep(target, index, thresholds.min_count + extra, height, chi_square)


def locate_threshold(
    model: AdditiveModel, spline: Spline, thresholds: Thresholds, step: BestStep
) -> float:
    """Return the least-squares threshold among the unrounded x near the best rounded one."""
    codes, target = spline.basis.codes, step.target
    rows = np.flatnonzero((step.index - 2 <= codes) & (codes <= step.index + 3))
    smooth_effects = target.effects - step.height * thresholds.projections[step.index]
    smooth_coefficients = thresholds.root[:, : step.count] @ smooth_effects[: step.count]
    columns = thresholds.columns.select_rows(rows)
    step_part = target.base[rows] + columns.multiply(target.coefficients - smooth_coefficients)

    # A row belongs below the threshold if it is nearer to the mean of that side.
    w, is_below = model.regression.weights[rows], codes[rows] <= step.index
    above, below = average_by_group(1 * is_below, step_part, w)
    values, value_codes = np.unique_inverse(model.sample.predictors[spline.term][rows])
    preferences = w * (step_part - (above + below) / 2) * np.sign(step.height)
    gains = np.cumsum(np.bincount(value_codes, preferences))
    return compute_midpoints(values)[gains[:-1].argmax()]
