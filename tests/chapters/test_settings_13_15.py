"""The computed sentences of chapters 13 to 15 follow their settings cells."""

import math
import re

import pytest

from tests.chapters.settings_runner import run_with_settings

RUNS = {
    "13": ("13", {"row_count": 800, "score_noise": 0.3}),
    "14": ("14", {"growth": 3, "draw_count": 50, "few_law_count": 2}),
    "15": ("15", {"row_count": 3000, "bin_count": 12, "peak": 1.5}),
}


@pytest.fixture(scope="module")
def runs():
    return run_with_settings(RUNS)


@pytest.mark.parametrize("name", RUNS)
def test_run_has_no_warning_missing_number_or_false_identity(runs, name):
    assert runs[name].warnings == []
    assert not re.search(r"\b(nan|inf)\b", runs[name].prose)
    assert set(re.findall(r"^(?:True|False)$", runs[name].plain_text, re.M)) == {"True"}


def test_chapter_13_follows_row_count_and_score_noise(runs):
    prose = runs["13"].prose
    assert "these 800 simulated men" in prose
    assert "is easier to expose than" in prose
    assert "passes the same checks" not in prose


def test_chapter_14_follows_growth(runs):
    prose = runs["14"].prose
    assert prose.count("growth of 3") == 2  # the question and an exercise's solution
    assert "growth of 2" not in prose
    assert "run from 1 to 28" in prose
    assert "$-2.3$" in prose  # 1 - 11/10 * growth


def test_chapter_14_follows_draw_count_and_few_law_count(runs):
    prose = runs["14"].prose
    assert "With 50 draws" in prose
    assert "With 2 laws" in prose
    error = float(re.search(r"Monte Carlo error of at most (0\.\d+)", prose)[1])
    # A rate of 0.5 has the largest error, so 1,000 draws could not exceed the lower bound.
    assert 0.5 / math.sqrt(1000) < error <= round(0.5 / math.sqrt(50), 3)


def test_chapter_15_follows_row_count_bin_count_and_peak(runs):
    prose = runs["15"].prose
    assert "instead of 3,000" in prose
    assert "$x = 1.5$" in prose
    assert "of the 12 intervals" in prose
    assert "with 20" not in prose
