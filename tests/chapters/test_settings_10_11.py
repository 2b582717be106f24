"""The computed sentences of chapters 10 and 11 follow their settings cells."""

import math
import re

import pytest

from tests.chapters.settings_runner import run_with_settings

RUNS = {
    "10": ("10", {"row_count": 41, "sample_count": 300}),
    "11": ("11", {"oversampling": 1, "row_count": 200, "survey_count": 60}),
}


@pytest.fixture(scope="module")
def runs():
    return run_with_settings(RUNS, include_solutions=False)


@pytest.mark.parametrize("name", RUNS)
def test_run_has_no_warning_or_missing_number(runs, name):
    assert runs[name].warnings == []
    assert not re.search(r"\b(nan|inf)\b", runs[name].prose)


def test_chapter_10_follows_sample_count_and_row_count(runs):
    prose = runs["10"].prose
    assert "In 300 samples of 41 rows" in prose
    rate, error = map(float, re.search(r"rejects ([\d.]+)% ± ([\d.]+)%", prose).groups())
    assert error == pytest.approx(math.sqrt(rate * (100 - rate) / 300), abs=0.06)


def test_chapter_11_reports_no_bias_without_oversampling(runs):
    prose = runs["11"].prose
    assert "Over 60 surveys of 200 schools" in prose
    assert "shows no clear bias" in prose
    assert "it is biased" not in prose
    ols_mean, wls_mean = re.findall(r"[OW]LS averages ([\d.]+) ±", prose)
    assert ols_mean == wls_mean  # the weights are all equal
