"""Which scale, forms and interactions are recommended for a known truth."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import partialout as po
from partialout.diagnostics.recommendation import recommend_model

from .simulation import (
    LINEAR_FORMULA,
    TRUTHS,
    fit_logit,
    fit_ols,
    fit_poisson,
    follow_advice,
    remove_spaces,
    simulate_data,
)


@pytest.mark.parametrize("fit", [po.fit, fit_ols])
@pytest.mark.parametrize("name", TRUTHS)
def test_final_model_fits_as_well_as_the_truth(name, fit):
    compute_mean, expected = TRUTHS[name]
    data = simulate_data(compute_mean)
    formula = follow_advice(LINEAR_FORMULA, data, fit)
    assert remove_spaces(expected) in remove_spaces(formula)
    assert po.fit(formula, data).sigma < 1.02 * data.e.std()


@pytest.mark.parametrize("start", ["y ~ x * z", "y ~ x * g + z", "y ~ g + g:x + z"])
@pytest.mark.parametrize("name", ["log", "quadratic", "wave", "step"])
def test_term_in_an_interaction_is_corrected(name, start):
    data = simulate_data(TRUTHS[name][0])
    assert po.fit(follow_advice(start, data), data).sigma < 1.02 * data.e.std()


@pytest.mark.parametrize("start", ["log(x)", "exp(0.4 * x)", "sqrt(x)", "I(x**2)"])
def test_wrong_form_is_replaced(start):
    assert follow_advice(f"y ~ {start} + z", simulate_data(lambda d: d.x)) == "y ~ x + z"


@pytest.mark.parametrize("invert, code", [(np.exp, "log(y)"), (np.square, "sqrt(y)")])
def test_response_alone_is_transformed(invert, code):
    data = simulate_data(lambda d: 0)
    data["y"] = invert(0.5 + 0.3 * data.x + 0.2 * data.z + 0.15 * data.e)
    assert po.diagnose(po.fit("y ~ x + z", data)).formula == f"{code} ~ x + z"


def test_power_law_is_found_in_one_round_without_a_significant_term():
    rng = np.random.default_rng(0)
    x = rng.lognormal(0, 1.5, 60)
    data = pd.DataFrame({"x": x, "y": x**0.9 * rng.lognormal(0, 0.5, 60)})
    recommendation = recommend_model(po.fit("y ~ x", data), {})
    assert (recommendation.formula, recommendation.response) == ("log(y) ~ log(x)", "log(y)")


@pytest.mark.parametrize(
    "compute_mean",
    [lambda d: 25 + np.exp(0.3 * d.x), lambda d: 25 + 0.2 * d.x * d.z, lambda d: 25 + d.x],
)
def test_positive_response_with_constant_spread_keeps_its_scale(compute_mean):
    assert follow_advice("y ~ x + z", simulate_data(compute_mean)).startswith("y ~ ")


def test_rating_keeps_its_scale():
    data = simulate_data(lambda d: 0)
    data["y"] = np.exp(0.15 * data.x + 0.3 * data.e).round().clip(1, 7)
    assert follow_advice("y ~ x", data).startswith("y ~ ")


def test_exact_fit_on_another_scale_is_found():
    data = simulate_data(lambda d: 0).assign(y=lambda d: np.exp(d.x))
    assert po.diagnose(po.fit("y ~ x + z", data)).formula == "log(y) ~ x + z"


@pytest.mark.parametrize("slope", [0, 1e4])
def test_adding_a_line_changes_no_choice(slope):
    data = simulate_data(lambda d: (d.x - 5) ** 2 / 10 + slope * (d.x - 5))
    assert po.diagnose(po.fit("y ~ x + z", data)).formula == "y ~ x + I(x**2) + z"


def test_product_of_correlated_terms_is_not_advised_as_curves():
    data = simulate_data(lambda d: 0)
    data["z"] = data.z + data.x
    data["y"] = 0.2 * data.x * data.z + data.e - 10
    assert follow_advice("y ~ x + z", data) == "y ~ x + z + x:z"


def test_absorbed_factor_can_interact():
    data = simulate_data(TRUTHS["product with a factor"][0])
    assert follow_advice("y ~ x + z | g + firm", data) == "y ~ x + z + x:C(g) | g + firm"


def test_curve_shared_by_collinear_terms_is_modelled():
    data = simulate_data(lambda d: 0.05 * d.x**2, row_count=600)
    data["copy"] = data.x + np.random.default_rng(1).normal(0, 0.1, 600)
    assert po.fit(follow_advice("y ~ x + copy + z", data), data).sigma < 1.02 * data.e.std()


def test_monotone_form_is_not_listed_for_a_curve_that_turns():
    for seed in range(8):
        data = simulate_data(lambda d: -((d.x - 6.5) ** 2) / 12, row_count=300, seed=seed)
        forms = po.diagnose(po.fit("y ~ x + z", data)).table.forms.x
        assert forms and not {"log", "sqrt", "reciprocal", "exponential"} & set(forms)


def test_exponential_is_listed_but_a_form_without_a_constant_is_advised():
    report = po.diagnose(po.fit("y ~ x + z", simulate_data(lambda d: np.exp(0.25 * d.x))))
    assert "exponential" in report.table.forms.x and "exp(" not in report.formula


def test_logit_is_advised_on_the_scale_of_its_link():
    data = simulate_data(lambda d: 0, row_count=3000)
    data["y"] = np.random.default_rng(1).binomial(1, expit((data.x - 5) ** 2 / 8 - 1))
    assert follow_advice("y ~ x + z", data, fit_logit) == "y ~ x + I(x**2) + z"


def test_overdispersed_counts_get_no_spline_for_their_noise():
    data = simulate_data(lambda d: 0)
    rng = np.random.default_rng(1)
    data["y"] = rng.poisson(30 * data.x**2 * rng.gamma(4, 1 / 4, len(data)))
    assert follow_advice("y ~ x + z", data, fit_poisson) == "y ~ np.log(x) + z"


def test_weights_discount_imprecise_rows():
    data = simulate_data(TRUTHS["log"][0])
    is_imprecise = data.grade < 2
    data["y"] += 30 * is_imprecise * np.random.default_rng(1).normal(size=len(data))
    data["w"] = np.where(is_imprecise, 1 / 901, 1)
    assert follow_advice("y ~ x + z", data, partial(po.fit, weights="w")) == "y ~ log(x) + z"


def test_clusters_keep_the_form_from_following_their_own_errors():
    rng = np.random.default_rng(0)
    x, shocks = rng.uniform(1, 10, 60), rng.normal(size=60)
    data = simulate_data(lambda d: 0).assign(firm=np.arange(1500) % 60)
    data["x"] = x[data.firm]
    data["y"] = (data.x - 5) ** 2 / 3 + shocks[data.firm] + 0.3 * data.e
    assert "cr(" in po.diagnose(po.fit("y ~ x", data)).formula
    assert follow_advice("y ~ x", data, partial(po.fit, cluster="firm")) == "y ~ x + I(x**2)"


def test_form_is_not_fitted_to_one_row():
    """Even if the term is passed as curved, and the row as an inlier."""
    data = simulate_data(lambda d: d.x, row_count=200)
    data.loc[17, "x"] = 30
    model = po.fit("y ~ x + z", data)
    formula = recommend_model(model, {"x": po.partial_residuals(model).x.to_numpy()}).formula
    assert po.fit(formula or "y ~ x + z", data).leverage.max() < 0.5


@pytest.mark.parametrize("offset", [0, 25])
def test_true_linear_model_is_rarely_changed(offset):
    samples = (simulate_data(lambda d: d.x + offset, 200, seed) for seed in range(60))
    formulas = [po.diagnose(po.fit(LINEAR_FORMULA, data)).formula for data in samples]
    assert sum(formula is not None for formula in formulas) <= 8
