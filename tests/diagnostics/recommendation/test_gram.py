"""The Gram matrix scores each form as a fit of its code on the rows does."""

import numpy as np
import pytest

import partialout as po
from partialout.diagnostics.recommendation.pipeline import build_searches, list_candidates
from partialout.diagnostics.recommendation.regression import linearize_model
from partialout.diagnostics.recommendation.selection import score_options

from .simulation import simulate_data


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("controls", ["+ g", "| firm", "| firm + g"])
@pytest.mark.parametrize("decimal_count, tolerance", [(1, 1e-5), (6, 0.02)])
def test_deviances_match_fits_of_the_code(weights, controls, decimal_count, tolerance):
    """With 91 values the predictors are not rounded, so the two agree but for the ridge."""
    data = simulate_data(lambda d: np.sin(d.x) + np.log(d.z), row_count=600)
    data = data.assign(w=1 + data.grade).round({"x": decimal_count, "z": decimal_count})
    model = po.fit(f"y ~ x + z {controls}", data, weights=weights)
    inlier_mask = np.ones(model.n, dtype=bool)
    regression = linearize_model(model, inlier_mask, None, model._design.dependence)
    curved_terms = {"x": po.partial_residuals(model).x.to_numpy()}
    terms = model._design.terms[:2]
    candidates = list_candidates(model, terms, curved_terms, inlier_mask, regression)
    (search,) = build_searches(regression, candidates, [], is_tested=True)
    log_index = 1 + [form.name for form in candidates[1].forms].index("log")
    deviances = score_options(search.problem, [0, log_index], 0)
    assert len(candidates[0].forms) > 12
    for form, actual in zip(candidates[0].forms, deviances[1:], strict=True):
        formula = f"y ~ {' + '.join(form.codes)} + log(z) {controls}"
        solution = po.fit(formula, data, weights=weights)._solution
        sum_of_squares, column_count = solution.residual_sum_of_squares, solution.X.shape[1]
        expected = regression.compute_deviance(sum_of_squares, column_count)
        assert abs(actual - expected) < tolerance * model.n, formula
