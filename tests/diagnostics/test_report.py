"""What a report prints, returns and plots."""

import pickle
from html import unescape

import numpy as np
import pytest
from numpy.testing import assert_allclose

import partialout as po
from tests.diagnostics.samples import diagnose_formula, simulate_data

TRUE_FORMS = {
    "log": lambda x: 6 * np.log(x),
    "reciprocal": lambda x: 4 / x,
    "quadratic": lambda x: (x - 4) ** 2 / 3,
    "spline": lambda x: 3 * np.sin(0.8 * x),
}


def simulate_curved_control(scale=1.0, effect=1.0):
    data = simulate_data(lambda x, z: (x - 5) ** 2 / 4, 1500)
    data["treated"] = 1.0 * (abs(data.x - 5) + 2 * data.w > 5)
    return data.assign(y=effect * data.treated + scale * data.y)


@pytest.mark.parametrize("form", TRUE_FORMS)
def test_true_form_is_listed_first_and_the_formula_fits(form):
    data = simulate_data(lambda x, z: TRUE_FORMS[form](x) + z - 20, 3000)
    report = diagnose_formula("y ~ x + z", data)
    assert report.table.curved.to_dict() == {"x": True, "z": False}
    assert (report.table.forms.x[0], report.table.forms.z) == (form, [])
    assert po.fit(report.formula, data).sigma == pytest.approx(1, abs=0.1)
    assert repr(report).endswith("its p-values will be too small.")


def test_significant_but_trivial_curve_is_slight():
    report = diagnose_formula("y ~ x", simulate_data(lambda x, z: 0.004 * x**2, 100_000))
    assert report.table.curved.x and report.table.forms.x == [] and report.formula is None
    assert report.verdicts.x.startswith("slight curvature")


def test_slopes_remove_the_bias_from_a_curved_control():
    data = simulate_curved_control()
    report = diagnose_formula("y ~ treated + x", data)
    expected = po.fit("y ~ treated + x + I(x**2)", data).coefficients["treated"]
    assert report.slopes.fitted["treated"] > expected + 1
    assert report.slopes.flexible["treated"] == pytest.approx(expected, abs=0.05)
    assert "some slopes move: treated from" in repr(report)


def test_move_std_error_matches_the_spread_of_moves_between_samples():
    data, rng = simulate_curved_control(scale=0), np.random.default_rng(0)
    samples = (data.assign(y=(data.x - 5) ** 2 / 4 + rng.normal(size=1500)) for _ in range(40))
    rows = [diagnose_formula("y ~ treated + x", d).slopes.loc["treated"] for d in samples]
    expected = np.std([row.flexible - row.fitted for row in rows], ddof=1)
    assert np.mean([row.move_std_error for row in rows]) == pytest.approx(expected, rel=0.3)


def test_small_move_is_printed_with_enough_digits():
    data = simulate_curved_control(scale=1e-7, effect=1.2e-3)
    assert "treated from 0.0012003 to 0.0012." in repr(diagnose_formula("y ~ treated + x", data))


def test_binary_term_is_in_the_table_but_not_in_the_printed_list():
    report = diagnose_formula("y ~ treated + x", simulate_curved_control())
    assert "treated" in report.table.index and "  treated:" not in repr(report)


def test_residual_sd_allows_for_the_degrees_of_freedom():
    samples = (simulate_data(lambda x, z: np.sin(x) + np.sin(z), 50, 0.3, s) for s in range(40))
    estimates = [diagnose_formula("y ~ x + z", d)._analysis.residual_sd for d in samples]
    assert np.mean(estimates) == pytest.approx(0.3, rel=0.07)


def test_get_curve_returns_what_is_plotted():
    report = diagnose_formula("y ~ x + z", simulate_data(lambda x, z: np.log(x) + z))
    curve, (axes,) = report.get_curve("x"), report.plot(terms="x").axes
    assert list(curve) == ["x", "y", "lower", "upper", "line"]
    drawn = [line.get_xydata() for line in axes.lines]
    for column in ("y", "line"):
        expected = curve[["x", column]].to_numpy()
        assert any(xy.shape == expected.shape and np.allclose(xy, expected) for xy in drawn)


def test_line_has_the_slope_with_the_other_terms_flexible():
    report = diagnose_formula("y ~ x + z", simulate_data(lambda x, z: x + 0.3 * z**2, 5000))
    curve = report.get_curve("x")
    assert_allclose([np.polyfit(curve.x, curve.line, 1)[0], report.slopes.flexible.x], 1, atol=0.02)


def test_factors_have_nothing_to_test_and_no_curve(data):
    report = diagnose_formula("y ~ g", data)
    assert report.table.empty and "no numeric term" in repr(report)
    assert len(report.plot().axes) == 1
    with pytest.raises(ValueError, match="'g' is a factor"):
        report.get_curve("g")


def test_report_survives_pickling():
    report = diagnose_formula("y ~ x + z | firm", simulate_data(lambda x, z: np.log(x) + x * z))
    assert repr(pickle.loads(pickle.dumps(report))) == repr(report)


def test_untestable_square_has_no_statistic(data):
    table = po.quadratic_test(po.fit("y ~ x + z", data.assign(x=data.x > 1)))
    assert table.statistic.isna().to_dict() == {"x": True, "z": False, "fitted": False}
    assert po.quadratic_test(po.fit("y ~ x", data.assign(y=2 * data.x))).isna().all(axis=None)


def test_names_stay_text_in_html():
    name = "<img src=x> $a$"
    data = simulate_data(lambda x, z: 3 * np.sin(x)).rename(columns={"x": name})
    html = diagnose_formula(f"y ~ `{name}`", data)._repr_html_()
    assert "<img" not in html and "&lt;img" in html and "$a$" not in html


@pytest.mark.parametrize("name", ["x", "`this, or that`"])
def test_only_formulas_are_set_as_code(name):
    data = simulate_data(lambda x, z: 3 * np.sin(x)).rename(columns={"x": name.strip("`")})
    html = unescape(diagnose_formula(f"y ~ {name}", data)._repr_html_())
    assert f"Try <code>cr({name}, df=" in html and "Next, fit <code>y ~ cr(" in html
    assert html.count("<code>") == 2
