"""The sentences of chapters 9 and 19 follow their settings."""

import re

import pytest

from tests.chapters.settings_runner import run_with_settings

SHARED_SETTINGS = {"row_count": 1000, "x2_noise_sd": 1}
X1_SQUARED_VARIANCE = 2**4 / 5 - (4 / 3) ** 2  # for x1 uniform on (-2, 2)
CONCURVITY = X1_SQUARED_VARIANCE / (X1_SQUARED_VARIANCE + SHARED_SETTINGS["x2_noise_sd"] ** 2)


@pytest.fixture(scope="module")
def runs():
    settings = {
        "leak": ("09", SHARED_SETTINGS),
        "backfitting": ("19", SHARED_SETTINGS | {"round_count": 12, "replications": 50}),
    }
    return run_with_settings(settings, include_solutions=False)


def extract_number(pattern, text):
    return float(re.search(pattern, text)[1])


def test_leak_sentences_match_the_closed_form(runs):
    run = runs["leak"]
    assert run.warnings == []
    assert "a standard deviation of 1." in run.prose
    slope = extract_number(r"is fitted as (\d\.\d+)", run.prose)
    remaining_percentage = extract_number(r"has shrunk to (\d+)%", run.prose)
    assert slope == pytest.approx(1 + 2 * CONCURVITY, abs=0.1)
    assert remaining_percentage / 100 == pytest.approx(1 - CONCURVITY, abs=0.06)


def test_backfitting_sentences_match_the_closed_form(runs):
    run = runs["backfitting"]
    assert run.warnings == []
    assert "rates in 50 samples" in run.prose
    final_slope = extract_number(r"to (\d\.\d+) in 12\.", run.prose)
    rate_percentage = extract_number(r"moves the slope (\d+)% as far", run.prose)
    assert final_slope == pytest.approx(1, abs=0.1)
    assert rate_percentage / 100 == pytest.approx(CONCURVITY, abs=0.06)
