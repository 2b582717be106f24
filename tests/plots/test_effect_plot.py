"""An effect plot draws the effect curve, over its partial residuals."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import partialout as po


@pytest.mark.parametrize(
    "response, invert, label",
    [
        ("w", np.asarray, "w"),
        ("log(w)", np.exp, "w (geometric mean)"),
        ("np.log10(w + 1)", lambda t: 10**t - 1, "w (back-transformed mean)"),
        ("sqrt(w)", np.square, "w (back-transformed mean)"),
        ("I(log(w) - log(x))", np.asarray, "I(log(w) - log(x))"),
    ],
)
def test_curve_and_points_are_on_original_scale(data, response, invert, label):
    model = po.fit(f"{response} ~ z + g", data)
    (ax,) = po.plot_effect(model, "z").axes
    x, y = ax.lines[0].get_data()
    assert_allclose(y, invert(po.estimate_effect(model, "z", at=x).estimate))
    partial_residuals = po.partial_residuals(model).z + model.fitted.mean()
    assert_allclose(ax.collections[0].get_offsets(), np.c_[data.z, invert(partial_residuals)])
    assert (ax.get_xlabel(), ax.get_ylabel().replace("\n", " ")) == ("z", label)


def test_back_transformation_and_points_are_optional(data):
    model = po.fit("log(w) ~ log(x)", data)
    (ax,) = po.plot_effect(model, "x", residuals=False, back_transform=False).axes
    curve, (low, high) = po.estimate_effect(model, "x"), ax.get_ylim()
    assert ax.get_ylabel() == "log(w)" and not ax.collections
    assert low <= curve.lower.min() and curve.upper.max() <= high


def test_groups_share_axes_and_show_interaction(data):
    model = po.fit("y ~ x * g | firm", data)
    axes = po.plot_effect(model, "x", by="g").axes
    slopes = [np.polyfit(*ax.lines[0].get_data(), 1)[0] for ax in axes]
    b = model.coefficients
    assert_allclose(slopes, b["x"] + np.r_[0, b["x:g[T.b]"], b["x:g[T.c]"]])
    assert len({ax.get_ylim() for ax in axes}) == 1


def test_binned_means_of_count_model_are_rates(data):
    data["count"] = np.random.default_rng(0).poisson(data.w * data.x)
    result = smf.poisson("count ~ g", data, exposure=data.w).fit(disp=False)
    (ax,) = po.plot_effect(result, "g").axes
    totals = data.groupby("g")[["count", "w"]].sum()
    assert_allclose(ax.lines[0].get_ydata(), totals["count"] / totals.w)
    assert "exposure 1" in ax.get_ylabel()
