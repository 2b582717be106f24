"""Step 1: exclude the rows that would distort a spline, and refit the model on the rest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..formula.design import Design
from ..formula.terms import Term
from ..linalg.arrays import Array, stack_columns, to_rows
from ..linalg.fixed_effects import make_fixed_effects
from ..linalg.least_squares import Solution, solve_least_squares
from ..linalg.threads import map_in_threads
from ..models.fit import Fit
from ..models.likelihood import Likelihood
from . import settings


@dataclass(frozen=True, eq=False)
class Sample:
    """The model as written, with a constant, on the n rows that pass the screens.

    Attributes:
        row_mask: True for each of the fit's rows that is in the sample.
        outliers: By variable, the index labels of the rows excluded as outliers.
        separated_count: The number of rows excluded because their outcome is all but certain.
        design: The design on these rows.
        predictors: The (n,) values of each term that is not a factor.
        solution: The least-squares fit; for a GLM, that of its working response.
        likelihood: That of a GLM, or None.
        linear_predictor: The (n,) fitted values of the user's fit, where IRLS starts.
        dispersion: The error variance, if a GLM's family fixes it.
    """

    row_mask: Array
    outliers: dict[str, pd.Index]
    separated_count: int
    design: Design
    predictors: dict[Term, Array]
    solution: Solution
    likelihood: Likelihood | None
    linear_predictor: Array
    dispersion: float | None

    @cached_property
    def weights(self) -> Array:
        weights = self.solution.weights
        return np.ones(len(self.design.y)) if weights is None else weights

    @property
    def model(self) -> Fit:
        return Fit(
            self.design,
            self.solution,
            "classical",
            likelihood=self.likelihood,
            dispersion=self.dispersion,
        )

    @property
    def is_binary(self) -> bool:
        """Whether each row is one Bernoulli trial, whose variance follows from its mean."""
        if self.likelihood is None or self.likelihood.family_name != "Binomial":
            return False
        return bool(np.isin(self.design.y, (0, 1)).all() and (self.likelihood.weights == 1).all())


def screen_rows(model: Fit) -> Sample:
    """Exclude outliers in each predictor, and then in the residuals of a fit without those."""
    design, likelihood = model._design, model._likelihood
    terms = [term for term in design.terms if term.kind != "factor"]
    predictors = {term: design.get_predictor_values(term) for term in terms}
    masks = map_in_threads(detect_outliers, predictors.values(), model.n)
    outlier_masks = {term.name: mask for term, mask in zip(terms, masks, strict=True)}
    is_inlier = ~np.any([np.zeros(model.n, dtype=bool), *outlier_masks.values()], axis=0)
    eta = model._fitted_values

    is_response_outlier = np.zeros(model.n, dtype=bool)
    is_separated = detect_quasi_separation(likelihood, eta)
    if likelihood is None:
        e = model._residuals if is_inlier.all() else refit_rows(model, is_inlier)[1].residuals
        is_response_outlier[is_inlier] = detect_outliers(e) & (not model.is_exact)
    else:  # a certain outcome is an outlier if the other outcome was observed
        pearson = model._solution.weight_rows(model._residuals)
        is_response_outlier = is_separated & (np.abs(pearson) > 1)
        is_response_outlier |= detect_outliers(design.y) & detect_outliers(pearson)
    outlier_masks[design.formula.response.code] = is_response_outlier
    is_inlier &= ~is_response_outlier

    row_mask = is_inlier & ~is_separated
    rows = to_rows(row_mask)
    sample_design, solution = refit_rows(model, row_mask)
    return Sample(
        row_mask=row_mask,
        outliers={name: design.index[mask] for name, mask in outlier_masks.items() if mask.any()},
        separated_count=int(np.sum(is_inlier & is_separated)),
        design=sample_design,
        predictors={term: x[rows] for term, x in predictors.items()},
        solution=solution,
        likelihood=likelihood and likelihood.select_rows(row_mask),
        linear_predictor=eta[rows],
        dispersion=model._dispersion,
    )


def refit_rows(model: Fit, row_mask: Array) -> tuple[Design, Solution]:
    """Fit the model's columns and a constant to some rows; for a GLM, take one IRLS step."""
    if row_mask.all() and model._design.has_constant:
        return model._design, model._solution
    design = model._design.select_rows(row_mask)
    X = design.X if design.has_constant else stack_columns([design.X, np.ones(len(design.y))])
    response = (model._fitted_values + model._residuals)[row_mask]
    weights = None if model._weights is None else model._weights[row_mask]
    fixed_effects = make_fixed_effects(design.absorbed_codes, weights)
    return design, solve_least_squares(X, response, weights, fixed_effects)


def detect_outliers(x: Array) -> Array:
    """Return True for a few values, such as a mistyped 999, that lie beyond a very wide gap."""
    if len(x) < settings.MIN_ROW_COUNT:
        return np.zeros(len(x), dtype=bool)
    tail_length = max(int(len(x) * settings.MAX_OUTLIER_FRACTION), 1) + 1
    upper = np.sort(np.partition(x, -tail_length)[-tail_length:])
    lower = np.sort(-np.partition(x, tail_length - 1)[:tail_length])  # the upper tail of -x
    if not np.any((-lower[0] < x) & (x < upper[0])):
        return np.zeros(len(x), dtype=bool)  # the rare value of a dummy is not an outlier
    high, low = find_first_outlier(upper, -lower[0]), -find_first_outlier(lower, -upper[0])
    return (x >= high) | (x <= low)


def find_first_outlier(tail: Array, minimum: float) -> float:
    """Return the first value of the sorted `tail` that lies beyond a wide gap, or infinity."""
    is_beyond_gap = np.diff(tail) > settings.OUTLIER_GAP_RATIO * (tail[:-1] - minimum)
    return tail[1:][is_beyond_gap].min(initial=np.inf)


def detect_quasi_separation(likelihood: Likelihood | None, eta: Array) -> Array:
    """Return True for rows whose outcome is all but certain, where a spline could swing freely.

    Under the model, the chance that any of them has another outcome is below the test's level.
    """
    if likelihood is None or not likelihood.is_discrete:
        return np.zeros(len(eta), dtype=bool)
    variances = likelihood.weights * likelihood.family.variance(likelihood.compute_mean(eta))
    small = np.sort(variances[variances < settings.CERTAIN_VARIANCE_RATIO * variances.mean()])
    return variances <= small[np.cumsum(small) <= settings.SIGNIFICANCE_LEVEL].max(initial=0)
