"""What is drawn is what was fitted."""

import itertools

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import partialout as po

PLOTS = [
    po.plot_residuals,
    po.plot_added_variable,
    po.plot_partial_residuals,
    lambda model, **options: po.diagnose(model).plot(**options),
]


def get_curve(ax, label):
    return next(line.get_xydata() for line in ax.lines if line.get_label() == label)


def compute_drawn_slope(ax):
    return np.polyfit(*get_curve(ax, "fitted model").T, 1)[0]


def get_points(ax):
    return np.asarray(ax.collections[0].get_offsets())


@pytest.mark.parametrize("plot", PLOTS[1:3])
@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ 0 + x + z", "y ~ x"])
def test_drawn_slope_is_coefficient(data, plot, formula):
    model = po.fit(formula, data, weights="w", cluster="firm")
    figure = plot(model)
    assert len(figure.axes) == len(model._design.terms)
    assert_allclose(compute_drawn_slope(figure.axes[0]), model.coefficients.x)


def test_weights_and_clusters_reach_smoother_and_its_band(data):
    model = po.fit("y ~ x + z", data, weights="w", cluster="firm")
    ax, partial = po.plot_partial_residuals(model).axes[0], po.partial_residuals(model).x
    expected = po.smooth(data.x, partial, weights=data.w, clusters=data.firm)
    assert_allclose(get_points(ax), np.c_[data.x, partial])
    assert_allclose(get_curve(ax, "smoother"), expected[["x", "y"]])
    assert_allclose(ax.patches[0].get_xy()[:200, 1], expected.lower)
    assert not np.allclose(expected.lower, po.smooth(data.x, partial, weights=data.w).lower)


def test_added_variable_states_models_interval_and_names_influential_rows():
    crime = po.datasets.state_crime().set_index("state")
    formula = "murder ~ hs_grad + poverty + single + urban"
    model = po.fit(formula, crime)
    ax, row = (
        po.plot_added_variable(model, "hs_grad", cov="HC3").axes[0],
        model.table("HC3").iloc[1],
    )
    assert ax.get_title() == f"slope 0.306\n95% CI {row.lower:.3g} to {row.upper:.3g}"
    deleted_slopes = {s: po.fit(formula, crime.drop(s)).coefficients.hs_grad for s in crime.index}
    most_influential = (pd.Series(deleted_slopes) - row.estimate).abs().nlargest(3).index
    assert {text.get_text() for text in ax.texts} == set(most_influential)


def test_one_panel_term(data):
    model = po.fit("y ~ g + bs(x, df=4) + log(w) + z + I(z**2)", data)
    axes = po.plot_partial_residuals(model).axes
    assert [ax.get_xlabel() for ax in axes] == ["g", "x", "log(w)", "z"]
    assert [tick.get_text() for tick in axes[0].get_xticklabels()] == ["a", "b", "c"]
    assert_allclose(get_points(axes[1])[:, 0], data.x)
    curvature = np.polyfit(*get_curve(axes[3], "fitted model").T, 2)[0]
    assert_allclose(curvature, model.coefficients["I(z ** 2)"])


def test_split_shows_missed_interaction_and_fitted_one(data):
    data["y"] += 10 * data.x * (data.g == "c")
    additive_axes = po.plot_partial_residuals(po.fit("y ~ x + g", data), by="g").axes
    assert [ax.get_title() for ax in additive_axes] == ["g = a", "g = b", "g = c"]
    assert len({ax.get_ylim() for ax in additive_axes}) == 1
    a, _, c = (np.polyfit(*get_points(ax).T, 1)[0] for ax in additive_axes)
    assert c - a > 7
    fitted = po.plot_partial_residuals(po.fit("y ~ x * g", data), "x", by="g").axes
    group_slopes = [np.polyfit(rows.x, rows.y, 1)[0] for _, rows in data.groupby("g")]
    assert_allclose([compute_drawn_slope(ax) for ax in fitted], group_slopes)


def test_second_split_on_shared_axes_is_not_clipped(data):
    _, rows = plt.subplots(2, 3, sharey=True)
    for axes, scale in zip(rows, [1, 5], strict=True):
        model = po.fit("y ~ x + z", data.assign(y=scale * data.y))
        po.plot_partial_residuals(model, "x", by="z", axes=axes)
    low, high = rows[0, 0].get_ylim()
    assert po.partial_residuals(model).x.between(low, high).all()


def test_numeric_split_is_into_thirds(data):
    axes = po.plot_partial_residuals(po.fit("y ~ x * z", data), "x", by="z").axes
    assert [len(get_points(ax)) for ax in axes] == [40, 40, 40]
    assert po.plot_partial_residuals(po.fit("y ~ x * z", data)).axes[0].get_title() == (
        "averaged over z"
    )


def test_true_curve_is_where_noiseless_points_lie():
    variables = {"x1": po.scenarios.quadratic.variables["x1"]}
    scenario = po.scenarios.Scenario(variables, noise=0, n=60)
    model = po.fit("y ~ x1", scenario.simulate())
    for plot in (po.plot_residuals, po.plot_partial_residuals):
        ax = plot(model, "x1", truth=scenario.effects).axes[0]
        assert_allclose(get_curve(ax, "truth"), sorted(get_points(ax).tolist()), atol=1e-9)


@pytest.mark.parametrize("plot", PLOTS)
def test_names_are_drawn_as_plain_text(data, plot):
    name = r"$\bad{ and $"
    data = data.rename(columns={"x": name}).assign(g=data.g + name)
    figure = plot(po.fit(f"y ~ `{name}` + g", data.set_axis([name] * 120)))
    figure.draw_without_rendering()  # reading any of these as mathematics would raise
    assert any(name in ax.get_xlabel() for ax in figure.axes)


@pytest.mark.parametrize("plot", PLOTS)
def test_drawing_on_given_axes(data, plot):
    model, (figure, axes) = po.fit("y ~ x + z", data), plt.subplots(1, 2)
    assert plot(model, terms="z", axes=axes[1]) is figure
    assert axes[1].has_data() and not axes[0].has_data()
    with pytest.raises(ValueError, match="panels need as many axes"):
        plot(model, axes=axes[0])


def test_thirty_panels_do_not_overlap_and_seventy_are_rejected():
    values = np.random.default_rng(0).normal(size=(200, 71))
    data = pd.DataFrame(values, columns=["y", *(f"predictor_{j}" for j in range(70))])
    figure = po.diagnose(po.fit("y ~ .", data.iloc[:, :31])).plot()
    figure.draw_without_rendering()
    boxes = [ax.get_tightbbox() for ax in figure.axes]
    assert len(boxes) == 30
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    with pytest.raises(ValueError, match="would have 70.*terms="):
        po.plot_partial_residuals(po.fit("y ~ .", data))


def test_density_counts_every_row():
    data = po.scenarios.quadratic.simulate(n=1_000_000)
    model = po.fit("y ~ x1 + x2 + x3", data)
    ax = po.plot_partial_residuals(model, "x1", bins=0).axes[0]
    assert ax.collections[0].get_array().sum() == 1_000_000
    assert_allclose(
        get_curve(ax, "smoother")[:, 1], po.smooth(data.x1, po.partial_residuals(model).x1).y
    )


def test_lineup_hides_real_residuals_among_valid_decoys(data):
    model = po.fit("y ~ x + z", data, weights="w")
    axes, table = po.plot_lineup(model, "x", seed=4).axes, po.lineup(model, seed=4)
    real = [
        int(ax.get_title()) for ax in axes if np.allclose(get_points(ax)[:, 1], model.residuals)
    ]
    assert len(axes) == 20 and real == [po.lineup_answer(4)]
    assert len({ax.get_ylim() for ax in axes}) == 1
    assert_allclose((data.w * data.x) @ table, 0, atol=1e-9)
    assert {po.lineup_answer(seed) for seed in range(200)} == set(range(1, 21))


def test_lineup_is_calibrated_under_heteroskedasticity():
    rng, selected_count = np.random.default_rng(0), 0
    for seed in range(300):
        x, noise = rng.normal(size=(2, 150))
        model = po.fit("y ~ x", pd.DataFrame({"x": x, "y": x + noise * (0.3 + abs(x))}))
        selected_count += (x**2 @ po.lineup(model, seed)).abs().idxmax() == po.lineup_answer(seed)
    assert selected_count / 300 < 0.1


def test_glm_is_drawn_on_its_working_scale_and_has_no_lineup(data):
    result = smf.glm("firm ~ x + z", data, family=sm.families.Poisson()).fit()
    assert_allclose(compute_drawn_slope(po.plot_partial_residuals(result).axes[0]), result.params.x)
    assert po.plot_residuals(result).axes[0].get_xlabel() == "linear predictor"
    with pytest.raises(ValueError, match="Use diagnose"):
        po.plot_lineup(result, "x")


def test_bins_argument_draws_centred_binned_means(data):
    model = po.fit("y ~ x + z", data)
    ax, expected = po.plot_partial_residuals(model, bins=6).axes[0], po.binned_means(model, "x", 6)
    assert_allclose(get_curve(ax, "binned means"), expected[["x", "y"]] - [0, data.y.mean()])
    bars = np.array(ax.collections[0].get_segments())[:, :, 1]
    assert_allclose(bars, expected[["lower", "upper"]] - data.y.mean())


def test_large_sample_is_binned_and_long_tail_is_clipped():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.lognormal(size=20_000)}).eval("y = log(x)")
    model = po.fit("y ~ x", data)
    ax, partial = po.plot_partial_residuals(model).axes[0], po.partial_residuals(model).x
    expected = partial.groupby(pd.qcut(data.x, 20), observed=True).mean()
    assert_allclose(get_curve(ax, "binned means")[:, 1], expected)
    assert ax.get_xlabel() == "x (central 99%)" and ax.get_xlim()[1] < data.x.max() / 2


@pytest.mark.parametrize("plot", [PLOTS[0], *PLOTS[2:]])
def test_axis_limits_ignore_extreme_working_residuals(plot):
    rng = np.random.default_rng(0)
    x = rng.normal(size=5000)
    data = pd.DataFrame({"x": x, "y": 1.0 * (rng.logistic(size=5000) < 0.5 * x - 3.5)})
    ax = plot(smf.logit("y ~ x", data).fit(), terms="x").axes[0]
    assert len(get_curve(ax, "binned means")) == 20 and np.ptp(ax.get_ylim()) < 7


@pytest.mark.parametrize("plot", PLOTS)
def test_real_labels_and_numbers_fit(data, plot):
    long_label = "Some college but no degree, part time: "
    data = data.assign(y=5e4 * data.y, year=2016 + data.index % 4, price=1e5 * data.w)
    figure = plot(po.fit("y ~ year + price + g", data.assign(g=long_label + data.g)))
    figure.draw_without_rendering()
    boxes = [ax.get_tightbbox() for ax in figure.axes]
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert np.ptp([ax.bbox.size for ax in figure.axes], axis=0).max() < 1e-6
    for ax in figure.axes:
        ticks = [tick.get_text() for tick in ax.get_xticklabels()]
        assert "e+" not in ax.get_title() and not ax.xaxis.get_offset_text().get_text()
        assert len(set(ticks)) == len(ticks)
        assert ax.get_xlabel() != "year" or all(tick.isdigit() for tick in ticks)


@pytest.mark.parametrize("kind", ["HAC", "two-way"])
def test_results_dependence_widens_band(kind):
    rng, rows = np.random.default_rng(0), np.arange(2000)
    x, y = rng.normal(size=(2, 100)).repeat(20, axis=1) + 0.3 * rng.normal(size=(2, 2000))
    model = smf.ols("y ~ x", pd.DataFrame({"x": x, "y": y}))
    options = {"maxlags": 30} if kind == "HAC" else {"groups": np.c_[rows % 20, rows // 20]}
    result = model.fit(cov_type="HAC" if kind == "HAC" else "cluster", cov_kwds=options)
    edges = po.plot_partial_residuals(result).axes[0].patches[0].get_xy()[:, 1]
    expected = po.smooth(x, y, clusters=rows // 20).iloc[100]
    assert edges[299] - edges[100] == pytest.approx(expected.upper - expected.lower, rel=0.3)
