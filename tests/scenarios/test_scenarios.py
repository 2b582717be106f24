import numpy as np
import pytest
from numpy.testing import assert_allclose

import partialout as po
from partialout.scenarios import Normal, Scenario, Uniform, Variable, linear, logarithm, study

# Slopes, residual SD, the added-square test's power for each term, and that of Tukey's test.
EXPECTED = {
    "quadratic": ([7, 2, 2], 18.74, [1, 0.05, 0.05], 0.08),
    "three_curves": ([3.2, 24.939, -4.682], 21.92, [1, 1, 1], 1),
    "omitted": ([3.2, 24.939, -4.682], 55.73, [0.99, 0.52, 0.98], 0.63),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_population_values_and_powers(name):
    scenario, (slopes, sigma, powers, tukey) = getattr(po.scenarios, name), EXPECTED[name]
    assert_allclose(scenario.population_slopes, slopes, atol=5e-4)
    assert_allclose(scenario.population_sigma, sigma, atol=5e-3)
    results = scenario.study(2000, tukey=True)
    estimates = results.groupby("term").estimate
    assert (abs(estimates.mean() - slopes) < 4 * estimates.sem()).all()
    rates = [*(results.p_value < 0.05).groupby(results.term).mean()]
    rates.append((results.tukey_p_value < 0.05).mean())
    expected = np.array([*powers, tukey])  # from 3,000 replications, to two places
    error = np.sqrt(expected * (1 - expected) * (1 / 2000 + 1 / 3000))
    assert (np.abs(rates - expected) <= 3 * error + 0.005).all()


def test_study_matches_fits_of_samples():
    scenario = po.scenarios.omitted
    results = scenario.study(40, seed=3, tukey=True)  # more than one batch
    for i, data in enumerate(scenario.samples(40, seed=3)):
        model, rows = po.fit(scenario.formula, data), results[results.replication == i]
        tests = po.quadratic_test(model)
        assert_allclose(rows[["estimate", "std_error"]], model.table().iloc[1:, :2])
        assert_allclose(rows[["statistic", "p_value"]], tests[:3])
        assert_allclose(rows.tukey_p_value, tests.p_value.fitted)
        assert_allclose(rows.sigma, model.sigma)


def test_seed_fixes_sample_and_scenarios_share_their_draws():
    two, three = po.scenarios.three_curves.simulate(5), po.scenarios.omitted.simulate(5)
    assert list(three) == ["x1", "x2", "x3", "z1", "z2", "z3", "y"]
    assert_allclose(three.y - two.y, 5 * three.z1 + 8 * three.z2 - 4 * three.z3, atol=1e-9)
    assert not two.equals(po.scenarios.three_curves.simulate(6))


def test_declared_scenario_has_population_values_and_diagram():
    causes = {
        "a b": Variable(Normal(0, 1), lambda x: x**3),
        "u": Variable(Uniform(0, 6), linear(-2), omitted=True),
    }
    scenario = Scenario(causes, noise=2, n=50)
    assert_allclose(scenario.population_slopes, [3])  # E x^4
    assert_allclose(scenario.population_sigma**2, (15 - 9) + 12 + 4)
    assert po.fit(scenario.formula, scenario.simulate()).n == 50
    texts = {text.get_text() for text in scenario.diagram().axes[0].texts}
    assert {"f(a b)", "−2 · u", "u ~ U(0, 6)\nomitted", "noise ~ N(0, 2²)"} <= texts


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: Scenario({"x": Variable(Normal(0, 1), logarithm(1))}, 1, 9), "'x' is undefined"),
        (lambda: Uniform(2, 1), "low must be below high"),
        (lambda: po.scenarios.quadratic.replace(noise=-1), "standard deviation"),
        (lambda: po.scenarios.quadratic.study(0), "at least 1"),
        (lambda: po.scenarios.quadratic.study(n=5), "Too few rows"),
    ],
)
def test_invalid_input_is_rejected(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_only_long_study_shows_progress(capsys, monkeypatch):
    po.scenarios.quadratic.study(100)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(study, "MAX_SILENT_ROW_COUNT", 1000)
    po.scenarios.quadratic.study(100)
    assert capsys.readouterr().err.endswith("100 of 100 replications\n")
