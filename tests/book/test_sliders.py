"""The slider figures show the package's own numbers, and nbval can see every frame."""

import base64
import json
from dataclasses import replace

import numpy as np
import pytest

import partialout as po
from partialout.book import sliders
from partialout.book.sliders.frames import (
    AXIS_STEP_COUNT,
    METADATA_KEY,
    draw_static_figure,
    serialize_slider,
)
from partialout.book.summary import SUMMARY_HEADING
from tools.authoring.notebooks import list_notebooks, read_notebook


def compute_slope(panel):
    return np.diff(panel.line.y)[0] / np.diff(panel.line.x)[0]


@pytest.mark.parametrize("control", ["z", "g"])
def test_residualizing_runs_from_the_raw_slope_to_the_adjusted_one(data, control):
    first, *_, last = (
        f.views[0].panel for f in sliders.animate_residualizing(data, "x", "y", control).frames
    )
    assert compute_slope(first) == pytest.approx(po.fit("y ~ x", data).coefficients["x"])
    adjusted = po.fit(f"y ~ x + {control}", data).coefficients["x"]
    assert compute_slope(last) == pytest.approx(adjusted)
    assert last.title == f"adjusted slope {adjusted:.3f}"


def test_frames_run_from_residuals_to_partial_residuals_with_constant_curvature(data):
    model = po.fit("y ~ x + z", data.assign(y=data.y + data.x**2))
    tilted, gaps = zip(
        *([v.panel for v in f.views] for f in sliders.animate_partial_residuals(model, "x").frames),
        strict=True,
    )
    np.testing.assert_allclose(tilted[0].y, model.residuals)
    np.testing.assert_allclose(tilted[-1].y, po.partial_residuals(model)["x"])
    assert compute_slope(tilted[-1]) == pytest.approx(model.coefficients["x"])
    assert np.ptp(gaps[0].smoother.y) > 0.1
    for gap in gaps:
        np.testing.assert_allclose(gap.smoother, gaps[0].smoother, atol=1e-9)


def test_omitted_variable_frames_match_both_scenarios():
    frames = sliders.animate_omitted_variables(po.scenarios.omitted, replications=20).frames
    for multiplier, scenario in {0: po.scenarios.three_curves, 1: po.scenarios.omitted}.items():
        (frame,) = (f for f in frames if f.setting.startswith(f"multiplier {multiplier},"))
        partial = po.partial_residuals(po.fit(scenario.formula, scenario.simulate(0)))
        study = scenario.study(20)
        for view, term in zip(frame.views, partial, strict=True):
            np.testing.assert_allclose(view.panel.y, partial[term])
            power = (study.p_value[study.term == term] < 0.05).mean()
            assert view.panel.title.startswith(f"power {power:.2f}")


def test_invalid_arguments_are_rejected(data):
    with pytest.raises(ValueError, match="numeric term"):
        sliders.animate_partial_residuals(po.fit("y ~ x + g", data), "g")
    with pytest.raises(ValueError, match="omits no variable"):
        sliders.animate_omitted_variables(po.scenarios.quadratic)


def test_summary_detects_a_moved_point_outside_the_static_image(data):
    figure = sliders.animate_residualizing(data, "x", "y", "z")
    before, (view,) = repr(figure), figure.frames[3].views
    assert before.startswith(SUMMARY_HEADING) and 3 not in figure.static_indices
    moved = view.panel.y.copy()
    moved[7] += 0.01
    figure.frames[3].views[0] = replace(view, panel=replace(view.panel, y=moved))
    assert repr(figure) != before


def test_zero_line_is_in_the_image_the_summary_and_the_page_data(data):
    figure = sliders.animate_residualizing(data, "x", "y", "z")
    views = figure.frames[0].views
    views[0] = replace(views[0], has_zero_line=True)
    assert repr(figure).count("zero y") == 1
    assert serialize_slider(figure)["frames"][0]["views"][0]["curves"][-1]["label"] == "zero"
    np.testing.assert_array_equal(draw_static_figure(figure).axes[0].lines[-1].get_ydata(), [0, 0])


def test_serialized_points_are_within_half_a_step(data):
    figure = sliders.animate_residualizing(data, "x", "y", "z")
    page = serialize_slider(figure)
    for frame, serialized in zip(figure.frames, page["frames"], strict=True):
        (view,), (points,) = frame.views, serialized["views"][0]["points"]
        for axis, (low, high) in {"x": view.x_limits, "y": view.y_limits}.items():
            positions = np.frombuffer(base64.b64decode(page["arrays"][points[axis]]), "<i2")
            step = (high - low) / AXIS_STEP_COUNT
            assert np.abs(low + step * positions - getattr(view.panel, axis)).max() <= 0.501 * step


def test_the_chapters_store_frames_that_their_summaries_cover():
    chapters = []
    for path in list_notebooks():
        for output in (o for cell in read_notebook(path).cells for o in cell.get("outputs", [])):
            if stored := output.get("metadata", {}).get(METADATA_KEY):
                chapters.append(path.name[:2])
                lines = output.data["text/plain"].splitlines()
                settings = [line for line in lines[1:] if not line.startswith(" ")]
                assert [frame["setting"] for frame in json.loads(stored)["frames"]] == settings
    assert chapters == ["01", "05", "08", "13", "14", "19"]
