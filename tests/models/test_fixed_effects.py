"""Absorbed effects, against pyfixest's stored values and against dummy variables."""

import json
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import partialout as po
from benchmarks.workloads import simulate_workers
from partialout.linalg import schur_complement

REFERENCE = Path(__file__).parents[1] / "reference"
CASES = json.loads((REFERENCE / "panels.json").read_text())


@pytest.fixture
def panel():
    return pd.read_csv(REFERENCE / "panel.csv")


@pytest.fixture
def panel_without_singletons(panel):
    return panel[panel.groupby("unit").x.transform("size") > 1]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['formula']}, {case['weights']}")
def test_against_pyfixest(panel, case):
    model = po.fit(case["formula"], panel, weights=case["weights"])
    assert model.n == case["n"] < len(panel)
    assert f"{len(panel) - model.n} dropped as singletons" in repr(model)
    assert_allclose(model.coefficients, case["coefficients"], rtol=1e-8)
    assert_allclose(model.residuals[:8], case["residuals"], atol=1e-8)
    # Three regions share no unit, which saves two coefficients. pyfixest counts them anyway.
    redundant_count = 2 if "plant" in case["formula"] or "region" in case["formula"] else 0
    for cov in ("classical", "HC1"):
        df_correction = np.sqrt(model.df_residual / (model.df_residual - redundant_count))
        assert_allclose(model.table(cov).std_error * df_correction, case[cov], rtol=1e-8)
    for cluster in ("unit", "firm"):
        model = po.fit(case["formula"], panel, weights=case["weights"], cluster=cluster)
        is_nested = cluster in case["formula"]
        df = model.df_residual + is_nested * (panel[cluster][model.residuals.index].nunique() - 1)
        df_correction = np.sqrt(df / (df - redundant_count))
        assert_allclose(model.table().std_error * df_correction, case[cluster], rtol=1e-8)


@pytest.mark.parametrize("weights, cluster", [(None, None), ("w", None), ("w", "unit")])
@pytest.mark.parametrize("effects", [["unit"], ["year", "unit"], ["firm", "unit", "year"]])
def test_absorbing_equals_dummy_variables(panel_without_singletons, effects, weights, cluster):
    dummies = " + ".join(f"C({name})" for name in effects)
    absorbed = po.fit(
        f"y ~ x + z | {' + '.join(effects)}", panel_without_singletons, weights, cluster
    )
    explicit = po.fit(f"y ~ x + z + {dummies}", panel_without_singletons, weights, cluster)
    for result in (
        lambda m: [m.df_residual, m.sigma, m.r_squared],
        lambda m: [m.table(cov).loc[["x", "z"]] for cov in (None, "classical", "HC2", "HC3")],
        lambda m: [m.fitted, m.leverage, m.cooks_distance],
        lambda m: m.predict(panel_without_singletons.assign(x=0)),
        lambda m: po.added_variable(m, "x"),
        lambda m: po.variance_inflation(m)[["x", "z"]],
        lambda m: [po.partial_residuals(m, how).x for how in ("augmented", "ceres", "additive")],
        lambda m: po.quadratic_test(m),
        lambda m: po.lineup(m),
    ):
        assert_allclose(result(absorbed), result(explicit), rtol=1e-7, atol=1e-8)


@pytest.mark.parametrize("seed", range(20))
def test_rank_and_residuals_of_weakly_connected_factors(seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({f"f{j}": rng.integers(0, 14, 70) for j in range(rng.integers(2, 4))})
    data = data // 2 * 2 + data[["f0"]].to_numpy() % 2  # odd and even levels never meet
    effects, data[["x", "y"]] = list(data), rng.normal(size=(70, 2))
    model = po.fit(f"y ~ x | {' + '.join(effects)}", data)
    rows = data.loc[model.residuals.index]
    X = pd.get_dummies(rows.drop(columns="y"), columns=effects).to_numpy(float)
    assert model.df_residual == len(rows) - np.linalg.matrix_rank(X)
    assert_allclose(model.residuals, rows.y - X @ np.linalg.lstsq(X, rows.y)[0], atol=1e-9)


@pytest.mark.parametrize("formula", ["y ~ x + C(unit) + C(year)", "y ~ x | unit + year"])
def test_two_periods_give_error_of_differences(formula):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"unit": np.arange(200) // 2, "year": np.arange(200) % 2})
    data[["x", "y"]] = rng.normal(size=(200, 2))
    changes = po.fit("y ~ x", data.groupby("unit").diff().dropna()).table("HC0").std_error["x"]
    correction = np.sqrt(100 / 99 * 199 / (200 - 3))
    assert_allclose(
        po.fit(formula, data, cluster="unit").table().std_error["x"], changes * correction
    )


def test_every_plot_works(panel):
    model = po.fit("y ~ x + z | unit + year", panel, cluster="unit")
    plots = [po.plot_residuals, po.plot_added_variable, po.plot_partial_residuals]
    assert [len(plot(model).axes) for plot in plots] == [3, 2, 2]
    assert len(po.diagnose(model).plot().axes) == 2
    assert len(po.plot_lineup(model, "x").axes) == 20


def test_event_study_omits_one_year(panel_without_singletons):
    data = panel_without_singletons.assign(treated=1 * (panel_without_singletons.region == 0))
    model = po.fit("y ~ C(year):treated | unit + year", data)
    assert len(model.coefficients) == 5 and "'C(year)[5]:treated'" in repr(model)


@pytest.mark.parametrize(
    "formula, message",
    [
        ("y ~ x + region | unit", "'region' is absorbed by the fixed effects of 'unit'"),
        ("y ~ x + C(region) | unit + year", r"'C\(region\)\[T.1\]' is absorbed"),
        ("y ~ x + I(year + unit / 7) | unit + year", r"'I\(year \+ unit / 7\)' is absorbed"),
        ("y ~ x + I(x + year) | unit + year", "collinear with 'x' and the fixed effects"),
        ("y ~ x | untit", "Did you mean 'unit'"),
        ("y ~ z | y^x", "Each row has a fixed effect to itself"),
    ],
)
def test_invalid_input_is_rejected(panel, formula, message):
    with pytest.raises(ValueError, match=message):
        po.fit(formula, panel)


def test_labels_of_any_type_give_same_fit(panel):
    expected = po.fit("y ~ x | unit + year", panel).table()
    dates = pd.to_datetime((2000 + panel.year).astype(str), format="%Y")
    labelled = panel.assign(**{"the unit": panel.unit.astype(str), "year": dates})
    assert_allclose(po.fit("y ~ x | `the unit` + C(year)", labelled).table(), expected)


def test_large_factor_needs_no_dummies():
    rng, n = np.random.default_rng(0), 60_000
    data = pd.DataFrame({"x": rng.normal(size=n), "y": rng.normal(size=n)})
    data["unit"] = pd.Categorical(rng.integers(0, 20_000, n))
    with pytest.raises(ValueError, match=r"Absorb it as fixed effects instead: 'y ~ x \| unit'"):
        po.fit("y ~ x + unit", data)
    tracemalloc.start()
    residuals, slope = (
        po.residualize(data, ["x", "y"], "unit"),
        po.fit("y ~ x | unit", data).coefficients,
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6
    means = data.groupby("unit", observed=True).transform("mean")
    assert_allclose(residuals, data[["x", "y"]] - means, atol=1e-12)
    assert_allclose(slope, residuals.x @ residuals.y / (residuals.x @ residuals.x))


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("movers, level", [(0.01, 0), (0.05, 0), (0.05, 1e4)])
def test_weakly_connected_workers_and_firms(movers, level, weights):
    """Firms lie along a chain, in several unconnected stretches if movers are rare."""
    rng = np.random.default_rng(0)
    moves = rng.integers(-3, 4, (5000, 4)) * (rng.random((5000, 4)) < movers)
    firm = (rng.integers(700, size=(5000, 1)) + moves.cumsum(axis=1)).ravel()
    data = pd.DataFrame({"worker": np.arange(20_000) // 4, "firm": firm})
    data[["x", "y", "w"]] = rng.lognormal(size=(20_000, 3)) + [level, 0, 0]
    model = po.fit("y ~ x | worker + firm", data, weights=weights)
    rows = data.loc[model.residuals.index]
    w = rows.w if weights else pd.Series(1.0, rows.index)
    columns = pd.get_dummies(rows[["y", "x", "firm"]], columns=["firm"], dtype=float)
    totals = columns.mul(w, axis=0).groupby(rows.worker).transform("sum")
    within = (columns - totals.div(w.groupby(rows.worker).transform("sum"), axis=0)).to_numpy()
    X, sqrt_weights = within[:, 1:], np.sqrt(w.to_numpy())
    b = np.linalg.lstsq(X * sqrt_weights[:, None], within[:, 0] * sqrt_weights, rcond=1e-10)[0]
    assert_allclose(model.coefficients.x, b[0], rtol=1e-6)
    assert_allclose(model.residuals, within[:, 0] - X @ b, atol=1e-6)


@pytest.mark.parametrize("label", [lambda u: 3 * u, lambda u: u - 7, lambda u: 10**12 + u**3])
def test_any_integer_labels_give_same_fit(panel, label):
    fits = (
        po.fit("y ~ x | unit^year + unit", rows.assign(year=rows.year // 3), cluster="unit")
        for rows in (
            panel.assign(unit=panel.unit.astype(str)),
            panel.assign(unit=label(panel.unit)),
        )
    )
    assert_allclose(*(fit.table() for fit in fits))


@pytest.mark.parametrize("seed", range(30))
def test_short_panels_of_workers_firms_and_years(seed):
    rng = np.random.default_rng(seed)
    workers, firms, years = rng.choice([30, 200]), rng.choice([3, 15]), rng.choice([2, 3])
    moves = rng.integers(-4, 5, (workers, years)) * (rng.random((workers, years)) < seed % 3 / 20)
    firm = rng.integers(firms, size=(workers, 1)) + moves.cumsum(axis=1)
    worker, year = np.divmod(np.arange(firm.size), years)
    data = pd.DataFrame({"worker": worker, "firm": firm.ravel(), "year": year})
    data[["x", "y"]] = rng.normal(size=(len(data), 2))
    model = po.fit("y ~ x | worker + firm + year", data)
    rows = data.loc[model.residuals.index]
    X = pd.get_dummies(rows.drop(columns="y"), columns=["worker", "firm", "year"]).to_numpy(float)
    assert_allclose(model.residuals, rows.y - X @ np.linalg.lstsq(X, rows.y)[0], atol=1e-8)


@pytest.mark.parametrize("effects", ["unit", "unit + year", "unit + firm"])
def test_model_and_diagnosis_survive_pickling(panel, effects):
    rows = panel.assign(firm=(panel.unit + (panel.year == 0) * (panel.unit % 7 == 0)) // 4)
    model = po.fit(f"y ~ x + z | {effects}", rows)
    report = po.diagnose(model)
    saved_model, saved_report = pickle.loads(pickle.dumps((model, report)))
    assert_allclose(
        po.partial_residuals(saved_model, "ceres"), po.partial_residuals(model, "ceres")
    )
    assert repr(saved_report) == repr(report)


@pytest.mark.parametrize("max_neighbor_count", [0, 100], ids=["coarse", "fine"])
def test_thinly_linked_levels_are_solved_with_either_region_count(monkeypatch, max_neighbor_count):
    monkeypatch.setattr(schur_complement, "REGION_COUNT_RANGE", (3, 40))
    monkeypatch.setattr(schur_complement, "MAX_NEIGHBOR_COUNT", max_neighbor_count)
    data = simulate_workers(10_000)
    data = data.astype({"unit": "category", "year": "category"})
    residuals = po.residualize(data, "y", on=["unit", "year"]).y
    assert residuals.std() > 1
    for factor in (data.unit, data.year):
        assert residuals.groupby(factor).sum().abs().max() < 1e-7
