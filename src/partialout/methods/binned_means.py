"""Binned means: the model refitted with an intercept for each quantile bin of a predictor."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..errors import IdentificationError, InvalidArgumentError
from ..formula.terms import Term
from ..linalg.arrays import Array, average_by_group
from ..linalg.binned_regression import BinnedRegression
from ..linalg.inference import tabulate_band
from ..linalg.splines import count_cuts_below
from ..models.components import compute_mean_row
from ..models.fit import Fit
from ..models.refitting import refit_with_bins
from ..models.statsmodels_results import to_fit

MAX_BIN_COUNT = 200
# A GLM's bin is separated if the refit shrinks its weight by this factor.
SEPARATED_WEIGHT_RATIO = 1e-6


class BinnedFit(NamedTuple):
    table: pd.DataFrame  # as `binned_means` returns it
    partial_residuals: Array  # of the binned term, in the refitted model
    weights: Array | None  # of the refitted model


def binned_means(model: Any, term: str, bins: int = 20) -> pd.DataFrame:
    """The response in each quantile bin of a term, with the other terms held at their means.

    The model is refitted with a step for each bin in place of the term, as in binsreg
    (Chapter 15). Tied values share a bin, so there may be fewer bins than asked for.

    Returns:
        A row a bin: the mean x, the height y, and its 95% interval from lower to upper. For a
        GLM the heights are linear predictors, and NaN where one is infinite, as with no events.
    """
    model = to_fit(model)
    return fit_bins(model, model._design.find_term(term), bins).table


def fit_bins(model: Fit, term: Term, bin_count: int) -> BinnedFit:
    """Bin the term and adjust for the controls in one regression (Cattaneo et al. 2024)."""
    if term.kind == "factor":
        raise InvalidArgumentError(
            f"{term.name!r} is a factor, so it has levels and needs no bins."
        )
    design = model._design
    x = design.get_predictor_values(term)
    bins = assign_bins(x, bin_count)

    # Regress y on an intercept for each bin, and on the controls.
    names = design.column_names
    controls = [j for j, name in enumerate(names) if name != "Intercept" and j not in term.columns]
    regression = refit_with_bins(model, bins, controls)
    validate_bins(regression, term)
    b = regression.solution.coefficients

    # Evaluate each bin with the controls at their means. Only an interaction with the term
    # varies from bin to bin.
    interactions = build_interaction_columns(model, term, controls)
    Z = np.tile(compute_mean_row(model)[controls], (len(regression.intercepts), 1))
    for k, column in interactions.items():
        Z[:, k] += average_by_group(bins, column, design.weights)
    heights = regression.intercepts + Z @ b
    variances, df = regression.compute_variances(Z, design.dependence)

    # In a GLM, a bin with an infinite height has working weights that tend to zero.
    weights = regression.solution.weights
    weight_ratios = np.bincount(bins, weights) / np.bincount(bins, model._weights)
    is_separated = weight_ratios < SEPARATED_WEIGHT_RATIO
    heights[is_separated] = np.nan

    table = tabulate_band(average_by_group(bins, x, design.weights), heights, variances, df)
    component = regression.intercepts[bins] + sum(b[k] * c for k, c in interactions.items())
    partial_residuals = component - component.mean() + regression.solution.residuals
    return BinnedFit(table, partial_residuals, weights)


def build_interaction_columns(model: Fit, term: Term, controls: list[int]) -> dict[int, Array]:
    """Map each control that interacts with the term, by its index, to its centred column.

    In that column, the interaction's other predictors are at their means.
    """
    design = model._design
    return {
        controls.index(j): column - np.average(column, weights=design.weights)
        for j, column in zip(*design.build_component_columns(term), strict=True)
        if j in controls
    }


def assign_bins(x: Array, bin_count: int) -> Array:
    """Return each row's quantile bin, from 0. With few distinct values, each is a bin."""
    if bin_count not in range(2, MAX_BIN_COUNT + 1):
        raise InvalidArgumentError(
            f"bins must be a whole number from 2 to {MAX_BIN_COUNT}, not {bin_count!r}."
        )
    sorted_x = np.sort(x)
    upper_edges = sorted_x[np.append(np.diff(sorted_x) > 0, True)]  # the distinct values
    if len(upper_edges) > bin_count:
        ranks = np.ceil(np.arange(1, bin_count + 1) * len(x) / bin_count).astype(int)
        upper_edges = np.unique(sorted_x[ranks - 1])
    return count_cuts_below(upper_edges, x)


def validate_bins(regression: BinnedRegression, term: Term) -> None:
    if regression.solution.df_residual < 1:
        row_count, bin_count = len(regression.solution.residuals), len(regression.intercepts)
        raise IdentificationError(
            f"{row_count} rows are too few for {bin_count} bins. Ask for fewer."
        )
    if not regression.is_identified:
        raise IdentificationError(
            f"The bins of {term.name!r} cannot be told apart from the other terms or the fixed "
            "effects. Try other bins, or leave out the term that determines them."
        )
