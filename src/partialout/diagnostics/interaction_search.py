"""Step 3b: scan the residuals for interactions, which no spline can follow.

Left out, one would pass for curvature in a correlated term.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from ..formula.design import Design
from ..formula.terms import Term
from ..linalg.arrays import Array, compute_column_norms, scale_rows
from ..linalg.factors import count_levels
from . import settings
from .additive import AdditiveModel
from .columns import ColumnBlock
from .expansions import Interaction
from .product_scores import Products


def propose_interactions(model: AdditiveModel) -> list[Interaction]:
    """Return the most significant products, by score tests with Bonferroni's correction.

    Splines in correlated terms absorb most of their product, so each pair is scored against the
    residuals both with and without the splines.
    """
    sample, w = model.sample, model.regression.weights
    min_variance = model.variance_bounds[0]
    residual_sets = [model.residuals, sample.solution.residuals]
    standardized = [
        e * weights / np.sqrt(max(np.mean(weights * e**2), min_variance) or 1)
        for e, weights in zip(residual_sets, [w, sample.weights], strict=True)
    ]
    products, product_count = score_numeric_products(model, standardized)
    group_slopes = list(score_group_slopes(model, standardized))
    candidates, count = [*products, *group_slopes], product_count + len(group_slopes)
    level = settings.SIGNIFICANCE_LEVEL / max(count, 1)
    significant = sorted((c for c in candidates if c[0] < level), key=lambda c: c[:2])
    return [
        replace(build(), candidate_count=count)
        for *_, build in significant[: settings.MAX_INTERACTION_COUNT]
    ]


type Candidate = tuple[float, float, partial[Interaction]]  # p-value, minus chi-square, builder


def score_numeric_products(
    model: AdditiveModel, scores: list[Array]
) -> tuple[list[Candidate], int]:
    """Return the best few products of two numeric terms, and how many were scored."""
    predictors, w = model.sample.predictors, model.regression.weights
    terms = list(predictors)
    products = Products(list(predictors.values()), w)
    sums, squared_norms = products.sums, products.sums.diagonal()
    norm_products = np.maximum(np.outer(squared_norms, squared_norms), 1e-300)
    sums_of_squares = products.sums_of_squares - sums**2 / w.sum()
    sums_of_squares = np.maximum(sums_of_squares, 1e-12 * norm_products / w.sum())
    with_splines, without_splines = products.sum_with(*scores) ** 2 / sums_of_squares
    # Without the splines, a product also picks up a little of each of its terms' curves.
    of_squares = np.maximum.outer(without_splines.diagonal(), without_splines.diagonal())
    without_splines[without_splines < settings.MIN_PRODUCT_RATIO * of_squares] = 0
    chi_squares = np.maximum(with_splines, without_splines)
    is_distinct = sums**2 < settings.MAX_SQUARED_CORRELATION * norm_products
    has_spline = np.array([term in model.splines for term in terms])
    is_candidate = np.triu(is_distinct & (has_spline | has_spline[:, None]), 1)
    pairs = np.argwhere(is_candidate)[np.argsort(-chi_squares[is_candidate], kind="stable")]
    candidates = []
    for i, j in pairs[: settings.MAX_INTERACTION_COUNT]:
        build = partial(build_product, terms, products, i, j, w)
        candidates.append((special.chdtrc(1, chi_squares[i, j]), -chi_squares[i, j], build))
    return candidates, len(pairs)


def build_product(terms: list[Term], products: Products, i: int, j: int, w: Array) -> Interaction:
    column = products.compute_product(i, j)[:, None]
    column -= w @ column / w.sum()
    block = ColumnBlock(column / compute_column_norms(column, w))
    return Interaction(terms[i], block, terms[j].name, is_factor=False)


def score_group_slopes(model: AdditiveModel, scores: list[Array]) -> Iterator[Candidate]:
    w = model.regression.weights
    for name, codes in encode_small_factors(model.sample.design).items():
        for term in model.splines:
            x = center_within_groups(model.sample.predictors[term], codes, w)
            sums_of_squares = np.bincount(codes, w * x**2)
            has_slope = sums_of_squares > settings.COLLINEARITY_TOLERANCE * sums_of_squares.mean()
            if has_slope.sum() > 1:
                sums = np.array([np.bincount(codes, s * x)[has_slope] for s in scores])
                chi_square = np.max(sums**2 @ (1 / sums_of_squares[has_slope]))
                build = partial(build_group_slopes, model, term, name, codes, has_slope)
                yield special.chdtrc(has_slope.sum() - 1, chi_square), -chi_square, build


def build_group_slopes(
    model: AdditiveModel, term: Term, partner: str, codes: Array, has_slope: Array
) -> Interaction:
    w = model.regression.weights
    x = center_within_groups(model.sample.predictors[term], codes, w)
    columns = scale_rows(codes[:, None] == np.flatnonzero(has_slope), x)
    columns -= np.outer(x, (w * x) @ columns / (w @ x**2))  # the mean slope stays with the term
    columns /= compute_column_norms(columns, w).max()
    return Interaction(term, ColumnBlock(columns), partner, is_factor=True)


def center_within_groups(x: Array, codes: Array, w: Array) -> Array:
    return x - (np.bincount(codes, w * x) / np.bincount(codes, w))[codes]


def encode_small_factors(design: Design) -> dict[str, Array]:
    """Return the level codes of each factor, absorbed or not, that has few levels."""
    factors = dict(zip(get_absorbed_names(design), design.absorbed_codes, strict=True))
    for term in design.terms:
        if term.kind == "factor":
            factors[term.variable] = pd.factorize(design.get_column(term.variable))[0]
    return {
        k: codes for k, codes in factors.items() if count_levels(codes) <= settings.MAX_LEVEL_COUNT
    }


def get_absorbed_names(design: Design) -> list[str]:
    return ["^".join(part.code for part in product) for product in design.formula.absorbed]
