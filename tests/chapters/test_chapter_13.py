"""The code of chapter 13, run as stored, against PySensemakr and pyfixest."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import partialout as po
from partialout.book.sliders.confounder import (
    PARTIAL_R2_VALUES,
    animate_confounder,
    build_confounder,
)
from tools.authoring.dependencies import extract_dependencies
from tools.authoring.notebooks import find_notebooks, read_notebook

REFERENCE = json.loads((Path(__file__).parents[1] / "reference/chapter_13.json").read_text())
SLOPE_COLUMNS = ["estimate", "std_error"]


def run_chapter_statements(number, names):
    """Run the statements of a chapter that `names` depend on."""
    (path,) = find_notebooks([number])
    sources = [cell.source for cell in read_notebook(path).cells if cell.cell_type == "code"]
    namespace = {}
    exec(extract_dependencies(sources, [names]).replace("\nsetup()", ""), namespace)
    return SimpleNamespace(**namespace)


@pytest.fixture(scope="module")
def card():
    return run_chapter_statements(
        "13", "rv, rv_reduced, iq_x, iq_y, compute_bias, change, b_iv, se_iv"
    )


def test_partial_r2_and_robustness_values_match_sensemakr(card):
    actual = {
        "robustness_value": card.rv,
        "halving_value": card.compute_robustness_value(
            card.ols.statistic / 2, card.model.df_residual
        ),
        "reduced_form_value": card.rv_reduced,
        "partial_r2": card.compute_partial_r2(card.model, "educ"),
        "iq_x": card.iq_x,
        "iq_y": card.iq_y,
    }
    assert actual == pytest.approx(
        {name: REFERENCE["sensitivity"][name] for name in actual}, rel=1e-9
    )


def test_bias_matches_sensemakr(card):
    r2_x, r2_y, adjusted = np.transpose(REFERENCE["sensitivity"]["adjusted"])
    actual = card.ols.estimate - card.compute_bias(card.model, "educ", r2_x, r2_y)
    assert_allclose(actual, adjusted, atol=1e-11)
    assert card.compute_bias(card.short, "educ", card.iq_x, card.iq_y) == pytest.approx(card.change)


def test_iv_estimates_match_pyfixest(card):
    actual = {
        name: getattr(card, name)[SLOPE_COLUMNS] for name in ["ols", "first_stage", "reduced_form"]
    }
    actual["iv"] = [card.b_iv, card.se_iv]
    for name, expected in REFERENCE["instrument"].items():
        assert_allclose(actual[name], expected, rtol=1e-8, err_msg=name)


def test_frame_slopes_match_sensemakr(card):
    frames = animate_confounder(card.model, "educ", "x", "y").frames
    expected = REFERENCE["sensitivity"]["adjusted"][-len(PARTIAL_R2_VALUES) :]
    for frame, (partial_r2, _, slope) in zip(frames, expected, strict=True):
        cloud, mark = (view.panel for view in frame.views)
        assert np.polyfit(cloud.x, cloud.y, 1)[0] == pytest.approx(slope, abs=1e-11)
        assert_allclose([mark.x[0], mark.y[0]], [partial_r2, slope], atol=1e-11)


@pytest.mark.parametrize("name", ["x", "z"])  # a positive slope and a negative one
def test_frame_matches_refit_with_confounder(card, data, name):
    model, partial_r2 = po.fit("y ~ x + z + g", data), PARTIAL_R2_VALUES[5]
    data = data.assign(u=build_confounder(model, name, partial_r2))
    long = po.fit("y ~ x + z + g + u", data)
    assert card.compute_partial_r2(long, "u") == pytest.approx(partial_r2)
    assert card.compute_partial_r2(po.fit("u ~ x + z + g", data), name) == pytest.approx(partial_r2)
    assert 0 < long.coefficients[name] / model.coefficients[name] < 1
    cloud = animate_confounder(model, name, "x", "y").frames[5].views[0].panel
    assert_allclose(np.c_[cloud.x, cloud.y], po.added_variable(long, name), atol=1e-10)


def test_confounder_slider_rejects_weighted_model(data):
    with pytest.raises(ValueError, match="unweighted"):
        animate_confounder(po.fit("y ~ x + z", data, weights="w"), "x", "x", "y")


def test_confounder_slider_draws_zero_line(card):
    for frame in animate_confounder(card.model, "educ", "x", "y").frames:
        assert frame.views[1].has_zero_line
