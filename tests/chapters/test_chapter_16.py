"""The code of chapter 16, run as stored, against pyfixest, statsmodels and closed forms."""

import json
from pathlib import Path

import numpy as np
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

from tests.chapters.chapter_variables import compute_variables

EXPECTED = json.loads((Path(__file__).parents[1] / "reference/chapters_16_17.json").read_text())


@pytest.fixture(scope="module")
def chapter():
    names = "results, trimmed, trimmed_results, weighted, slope, by_squares, by_yitzhaki"
    return compute_variables("16", names)


def test_training_regressions_match_pyfixest(chapter):
    assert_allclose(chapter.results, EXPECTED["training_regressions"], rtol=1e-7)


def test_trimmed_regressions_match_statsmodels(chapter):
    formulas = chapter.formulas.values()
    fits = [smf.ols(formula, chapter.trimmed).fit(cov_type="HC3") for formula in formulas]
    expected = [[fit.params["treat"], fit.bse["treat"]] for fit in fits]
    assert_allclose(chapter.trimmed_results, expected, rtol=1e-7)


def test_town_slope_matches_exact_fraction(chapter):
    # The weights pi (1 - pi) are 9, 25 and 9 hundredths, and the effects are 4, 1 and 7.
    assert_allclose([chapter.slope, chapter.weighted], 124 / 43)


def test_derivative_averages_match_closed_form_integrals(chapter):
    # x is uniform on (1, 15), and the derivative is -30 / x.
    yitzhaki = -30 * (112 - 15 * np.log(15)) / (14**3 / 6)
    squared_residuals = -30 * (64 * np.log(15) - 112) / (14**3 / 12)
    assert chapter.by_yitzhaki == pytest.approx(yitzhaki, rel=1e-4)
    assert chapter.by_squares == pytest.approx(squared_residuals, rel=1e-4)
