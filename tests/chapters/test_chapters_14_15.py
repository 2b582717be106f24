"""The code of chapters 14 and 15, taken from their notebooks, against pyfixest and binsreg."""

import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import partialout as po
from partialout.book.sliders.panels import GROWTHS, animate_growing_effects
from tools.authoring.dependencies import extract_dependencies
from tools.authoring.notebooks import CHAPTERS, ROOT, read_notebook

REFERENCE = json.loads((ROOT / "tests/reference/chapters_14_15.json").read_text())
PANELS, BICYCLES = REFERENCE["panels"], REFERENCE["bicycles"]


def run_chapter_statements(chapter, names):
    """Run just those statements of a chapter that `names` depend on."""
    cells = [
        cell.source for cell in read_notebook(CHAPTERS / chapter).cells if cell.cell_type == "code"
    ]
    namespace = {"setup": lambda: None}  # setup() would change other tests' rcParams
    exec(extract_dependencies(cells, [names]), namespace)
    return SimpleNamespace(**namespace)


@pytest.fixture(scope="module")
def panels():
    names = (
        "one_way, b, errors, compute_classical_se, published, w_all, w_adopters, att, path,"
        " path_se, simulate_cohorts, weighted_jackknife"
    )
    return run_chapter_statements("14-panels.ipynb", names)


@pytest.fixture(scope="module")
def binned():
    names = "raw, residualized, heights, dots, clustered_dots, fall, tables"
    return run_chapter_statements("15-binned-scatter.ipynb", names)


def test_demeaned_slopes_match_pyfixest(panels):
    assert_allclose([panels.one_way, panels.b], [PANELS["one_way"], PANELS["steps"][0][0]])


def test_numpy_standard_errors_match_pyfixest(panels):
    assert_allclose(panels.compute_classical_se(panels.x, panels.y), PANELS["classical"])
    assert_allclose(panels.errors["clustered"], PANELS["steps"][0][1])
    assert_allclose(panels.errors["jackknife"], PANELS["jackknife"])


def test_rejection_rates_match_package_refits():
    chapter = run_chapter_statements("14-panels.ipynb", "estimate_rejection_rates, x")
    chapter.estimate_rejection_rates.__globals__["draw_count"] = 30
    actual = chapter.estimate_rejection_rates(chapter.x, np.random.default_rng(0))
    rng, p_values = np.random.default_rng(0), []
    panel = chapter.states[["state", "year", "l_homicide"]]
    for _ in range(30):
        placebo = panel.assign(post=rng.permutation(chapter.x).ravel())
        fits = [
            po.fit("l_homicide ~ post | state + year", placebo, cluster=cluster)
            for cluster in (None, "state")
        ]
        p_values.append([fit.table().p_value["post"] for fit in fits])
    expected = np.mean(np.array(p_values) < 0.05, axis=0)
    assert expected[0] > 0
    assert_allclose(actual[["classical", "clustered"]], expected)


def test_published_specifications_match_pyfixest(panels):
    """The states' effects imply one year's effect in each of four regions. pyfixest takes only
    one of the four off its count of coefficients, so its last two errors are a little larger."""
    estimates, errors, _ = np.transpose(PANELS["steps"])
    pyfixest_df = 550 - np.array([12, 12, 45, 57])
    errors = errors * np.sqrt(pyfixest_df / (pyfixest_df + [0, 0, 3, 3]))
    p_values = 2 * stats.t.sf(estimates / errors, 49)
    assert_allclose(panels.published, np.c_[estimates, errors, p_values], rtol=1e-6)


def test_weighted_jackknife_matches_refits(panels):
    states = panels.states[["state", "year", "post", "l_homicide", "popwt"]]
    fits = [
        po.fit("l_homicide ~ post | state + year", states[states.state != g], weights="popwt")
        for g in states.state.unique()
    ]
    shifts = np.array([fit.coefficients["post"] for fit in fits]) - PANELS["steps"][1][0]
    assert_allclose(panels.weighted_jackknife, np.sqrt(49 / 50 * shifts @ shifts), rtol=1e-6)


def test_treated_weights_and_adopter_subset_match_pyfixest(panels):
    x, y = panels.x[panels.adopts], panels.y[panels.adopts]
    assert_allclose(
        [panels.estimate_twfe(x, y), panels.compute_clustered_se(x, y)], PANELS["adopters"][:2]
    )
    assert_allclose(panels.w_all, PANELS["weights"])
    assert_allclose(panels.w_adopters, PANELS["adopters_weights"])


def test_imputation_and_event_study_match_pyfixest(panels):
    # pyfixest finds the first stage's effects by an iteration that stops near six digits.
    assert_allclose(panels.att, PANELS["imputation"], atol=1e-5)
    assert_allclose(panels.path.loc[0:3], PANELS["event_study"], atol=1e-5)


def test_event_study_covers_every_event_year(panels):
    assert panels.path.index.tolist() == list(range(-10, 5))


def test_event_study_errors_match_dummy_variable_refits(panels):
    panel = panels.panel
    X = pd.get_dummies(panel[["state", "year"]].astype(str)).to_numpy(float)
    y = panel.l_homicide.to_numpy()

    def estimate_gaps(row_mask):
        untreated = row_mask & (panel.post == 0)
        gaps = y - X @ np.linalg.lstsq(X[untreated], y[untreated])[0]
        return np.array([gaps[row_mask & (panel.since == k)].mean() for k in range(-7, 4)])

    refits = np.array([estimate_gaps(panel.state != state) for state in panel.state.unique()])
    shifts = refits - estimate_gaps(panel.state.notna())
    expected = np.sqrt(49 / 50 * np.sum(shifts**2, axis=0))
    assert_allclose(panels.path_se.loc[-7:3], expected, rtol=1e-6)


def test_growth_slider_frames_match_closed_form(panels):
    """The 21 treated rows have 72 years of growth, whose weighted mean is -11/10."""
    for growth, frame in zip(
        GROWTHS, animate_growing_effects(panels.simulate_cohorts).frames, strict=True
    ):
        outcomes, residuals = (view.panel for view in frame.views)
        estimate = 1 - 11 / 10 * growth
        assert_allclose(outcomes.y, panels.simulate_cohorts(growth).y)
        assert outcomes.title == f"average effect {1 + 72 / 21 * growth:.2f}"
        assert residuals.title.replace("−", "-") == f"estimate {estimate:.2f}"
        for x, y in [(residuals.x, residuals.y), (residuals.line.x, residuals.line.y)]:
            assert_allclose(np.polyfit(x, y, 1)[0], estimate)
        assert not any(
            view.format_overflow_note() for view in frame.views
        )  # no point is off its axis


def test_growth_slider_rejects_too_many_cohorts():
    with pytest.raises(ValueError, match="3 cohorts"):
        animate_growing_effects(lambda growth: pd.DataFrame({"cohort": list("abcd")}))


@pytest.mark.parametrize("name", ["raw", "residualized", "dots"])
def test_bicycle_bin_means_match_binsreg(binned, name):
    for axis in "xy":
        assert_allclose(getattr(binned, name)[axis], BICYCLES[name][axis])


def test_numpy_bin_heights_match_binsreg(binned):
    assert_allclose(binned.heights, BICYCLES["dots"]["y"])


def compute_standard_errors(table, df):
    return (table.upper - table.lower) / 2 / stats.t.ppf(0.975, df)


def test_bin_intervals_match_binsreg_and_pyfixest(binned):
    """binsreg multiplies a standard error by the normal quantile, and the package by t's."""
    expected = np.array(BICYCLES["dots"]["half_width"]) / stats.norm.ppf(0.975)
    assert_allclose(compute_standard_errors(binned.dots, 8645 - 15 - 11 - 23), expected)
    assert_allclose(
        compute_standard_errors(binned.clustered_dots, 365 - 1), BICYCLES["jackknife"], rtol=1e-6
    )


def test_last_bin_contrast_matches_pyfixest(binned):
    assert_allclose(binned.fall[["estimate", "std_error", "p_value"]], BICYCLES["fall"], rtol=1e-6)


def test_simulated_bin_means_match_binsreg(binned):
    for table, expected in zip(binned.tables[:2], REFERENCE["peak"], strict=True):
        assert_allclose(table[["x", "y"]].T, [expected["x"], expected["y"]])
