"""Chapters 5 to 8 and their solutions, in a real kernel, at settings that a reader might try."""

import re

import numpy as np
import pytest
import statsmodels.formula.api as smf

import partialout as po
from partialout.book.prose import FAILURE_HEADING
from tests.chapters.settings_runner import run_with_settings

REPLICATION_COUNT = 50
RUNS = {
    "5, few fields": ("05", {"n": 120, "noise": 0.6, "seed": 1}),
    "6, little noise": ("06", {"noise": 2}),
    "6, few rows": ("06", {"rows": 200}),
    "7, few noisy rows": ("07", {"rows": 60, "noise": 80, "seed": 1}),
    "8, few rows": ("08", {"rows": 500}),
    "8, another seed": ("08", {"seed": 5}),
}


@pytest.fixture(scope="module")
def runs():
    return run_with_settings(
        {
            name: (chapter, {"replications": REPLICATION_COUNT, **settings})
            for name, (chapter, settings) in RUNS.items()
        }
    )


@pytest.mark.parametrize("name", RUNS)
def test_run_has_no_warning_or_non_finite_number(runs, name):
    assert runs[name].warnings == []
    assert runs[name].prose and not re.search(r"\b(nan|inf)\b", runs[name].prose)


@pytest.mark.parametrize("name", RUNS)
def test_algebraic_identities_hold(runs, name):
    results = re.findall(r"^(?:True|False)$", runs[name].plain_text, re.M)
    assert set(results) == {"True"}
    failed_claims = "\n".join(runs[name].failed_claims)
    assert not re.search("no residual|are equal|both versions|follows the formula", failed_claims)


@pytest.mark.parametrize("name", ["6, few rows", "7, few noisy rows", "8, few rows"])
def test_prose_follows_row_count(runs, name):
    _, settings = RUNS[name]
    assert f" {settings['rows']} rows" in runs[name].prose
    assert not re.search("1,[25]00 rows", runs[name].prose)


def test_prose_follows_field_and_replication_counts(runs):
    assert "120 fields" in runs["5, few fields"].prose
    assert f"Over {REPLICATION_COUNT} samples" in runs["5, few fields"].prose
    assert f" of {REPLICATION_COUNT} samples" in runs["6, few rows"].prose


def test_monte_carlo_error_follows_replication_count(runs):
    pattern = r"([\d.]+)% at the worst dose, with Monte Carlo errors of [\d.]+% and ([\d.]+)%"
    coverage, actual = np.array(re.search(pattern, runs["5, few fields"].prose).groups(), float)
    expected = np.sqrt(coverage * (100 - coverage) / REPLICATION_COUNT)
    assert actual == pytest.approx(expected, abs=0.05)  # printed with one decimal


def test_low_noise_curve_is_not_described_as_faint(runs):
    assert "cloud is plainly curved" in runs["6, little noise"].prose
    assert "faint" not in runs["6, little noise"].prose


def test_prose_reports_undetected_curvature(runs):
    result = smf.ols("y ~ x1 + x2 + x3 + I(x2**2)", po.scenarios.omitted.simulate(5)).fit()
    assert result.pvalues.iloc[-1] > 0.05
    assert "our own sample missed the curvature" in runs["8, another seed"].prose
    assert "find curvature in $x_1$ and $x_3$." in runs["8, another seed"].prose


def test_false_claim_displays_note(runs):
    expected = f"{FAILURE_HEADING}.** It assumes that the line loses decisively"
    assert expected in runs["7, few noisy rows"].prose
