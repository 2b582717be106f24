"""Chapter 12 on files that it has never seen, with only the path and the formula changed."""

import ast
import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from partialout.book import find_file
from tools.authoring.notebooks import CHAPTERS, get_tags, read_notebook

CELLS = [c for c in read_notebook(CHAPTERS / "12-your-data.ipynb").cells if c.cell_type == "code"]
OWN_DATA_CELLS = [cell for cell in CELLS if "own-data" in get_tags(cell)]


@pytest.fixture
def run_routine(tmp_path, monkeypatch):
    """Return a function that saves text as a file, runs the cells and returns their variables."""
    (tmp_path / "chapters").mkdir()
    monkeypatch.chdir(tmp_path / "chapters")

    def run_routine(text, formula, read_options="", file_name="mine.csv", fit_options=None):
        Path(file_name).write_text(text, encoding="utf-8")
        source = "\n".join(cell.source for cell in OWN_DATA_CELLS)
        source = replace_assignment(source, "path", "mine.csv")
        source = replace_assignment(source, "formula", formula)
        source = source.replace("find_file(path),", f"find_file(path), {read_options}")
        if fit_options:
            source = replace_assignment(source, "options", fit_options)
        sentences = []
        variables = {"sentences": sentences}
        exec(CELLS[0].source, variables)  # the imports
        variables["say"] = sentences.append  # takes no claims: none could hold for every file
        exec(source, variables)
        return variables

    plt.switch_backend("agg")
    with plt.rc_context(), np.printoptions(), pd.option_context("display.float_format", None):
        yield run_routine  # the notebook's setup() must not restyle other tests
    plt.close("all")


def replace_assignment(source, name, value):
    source, count = re.subn(rf"(?m)^{name} = .*$", lambda _: f"{name} = {value!r}", source)
    assert count == 1
    return source


@pytest.fixture
def flats():
    rng = np.random.default_rng(0)
    area, age = rng.uniform(20, 120, 80), rng.uniform(0, 50, 80)
    district = rng.choice(["east", "north", "west"], 80)
    rent = 9 * area + 0.4 * (age - 25) ** 2 + 80 * (district == "west") + rng.normal(0, 20, 80)
    columns = {"rent": rent, "area": area, "age": age, "district": district}
    return pd.DataFrame({**columns, "lift": rng.choice(["no", "yes"], 80)}).round(2)


def format_csv(table, **options):
    return table.to_csv(index=False, lineterminator="\n", **options)


def assert_matches_numpy(variables, y, *columns):
    """Assert that the model's table has the estimates and HC3 errors that plain NumPy gives."""
    X = np.column_stack([np.ones(len(y)), *columns]).astype(float)
    estimator = np.linalg.pinv(X)
    b, leverage = estimator @ y, np.diag(X @ estimator)
    errors = np.linalg.norm(estimator * np.asarray((y - X @ b) / (1 - leverage)), axis=1)
    table = variables["model"].table()
    np.testing.assert_allclose(table.estimate, b, rtol=1e-8)
    np.testing.assert_allclose(table.std_error, errors, rtol=1e-8)


def test_clean_file_is_fitted_and_its_curve_detected(run_routine, flats):
    variables = run_routine(format_csv(flats), "rent ~ area + age + district")
    north, west = flats.district == "north", flats.district == "west"
    assert_matches_numpy(variables, flats.rent, flats.area, flats.age, north, west)
    assert variables["report"].table.curved.to_dict() == {"area": False, "age": True}
    assert "80 of the file's 80 rows" in variables["sentences"][0]


def test_recommended_formula_is_accepted(run_routine, flats):
    recommended = run_routine(format_csv(flats), "rent ~ area + age + district")["report"].formula
    variables = run_routine(format_csv(flats), recommended)
    assert variables["model"].sigma == pytest.approx(20, rel=0.2)  # the noise of the flats
    assert variables["report"].formula is None


def test_single_predictor(run_routine, flats):
    assert_matches_numpy(run_routine(format_csv(flats), "rent ~ area"), flats.rent, flats.area)


def test_factors_only(run_routine, flats):
    variables = run_routine(format_csv(flats[["rent", "lift"]]), "rent ~ lift")
    assert_matches_numpy(variables, flats.rent, flats.lift == "yes")
    assert variables["report"].table.empty


def test_interaction(run_routine, flats):
    lift = flats.lift == "yes"
    variables = run_routine(format_csv(flats), "rent ~ area * lift")
    assert_matches_numpy(variables, flats.rent, flats.area, lift, flats.area * lift)


def test_missing_values_and_quoted_names(run_routine, flats):
    flats.loc[[1, 2], "area"] = flats.loc[[2, 3], "rent"] = flats.loc[4, "age"] = np.nan
    renamed = flats.rename(columns={"rent": "rent in $", "area": "área (m²)"})
    variables = run_routine(format_csv(renamed), "`rent in $` ~ log(`área (m²)`)")
    complete = flats.drop([1, 2, 3])
    assert_matches_numpy(variables, complete.rent, np.log(complete.area))
    assert "77 of the file's 80 rows and leaves out 3" in variables["sentences"][0]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("rent ~ age + area", "age"),
        ("log(rent) ~ np.log(area) + age", "area"),
        ("rent~I(1 / area)+age", "area"),
        ("rent ~ cr(age, df=4, constraints='center') + area", "age"),
        ("rent ~ area + age | district", "area"),
        ("rent ~ district * area", "district"),
    ],
)
def test_focus_is_first_predictor(run_routine, flats, formula, expected):
    assert run_routine(format_csv(flats), formula)["focus"] == expected


def test_average_slope_of_quadratic_is_mean_derivative(run_routine, flats):
    variables = run_routine(format_csv(flats), "rent ~ age + I(age**2)")
    quadratic, linear, _ = np.polyfit(flats.age, flats.rent, 2)
    expected = linear + 2 * quadratic * flats.age.mean()
    assert variables["average"].estimate["age"] == pytest.approx(expected)


def test_unadjusted_model_uses_the_adjusted_models_rows(run_routine, flats):
    flats.loc[:9, "age"] = np.nan
    variables = run_routine(format_csv(flats), "rent ~ area + age")
    expected, _ = np.polyfit(flats.area[10:], flats.rent[10:], 1)
    assert variables["unadjusted"].coefficients["area"] == pytest.approx(expected)
    assert list(variables["comparison"].loc["n"]) == ["70", "70"]


@pytest.mark.parametrize("level_count", [2, 4])
def test_numeric_factor_stays_a_factor_when_unadjusted(run_routine, flats, level_count):
    flats["floor"] = np.arange(80) % level_count
    variables = run_routine(format_csv(flats), "rent ~ C(floor) + area")
    expected = flats.groupby("floor").rent.transform("mean")
    np.testing.assert_allclose(variables["unadjusted"].fitted, expected)


@pytest.mark.parametrize(
    ("fit_options", "expected"), [({"cluster": "block"}, "cluster"), ({"weights": "age"}, "HC3")]
)
def test_fit_options_apply_to_both_models(run_routine, flats, fit_options, expected):
    text = format_csv(flats.assign(block=np.arange(80) % 20))
    variables = run_routine(text, "rent ~ area + lift", fit_options=fit_options)
    weights = flats.age if "weights" in fit_options else np.ones(80)
    slope, _ = np.polyfit(flats.area, flats.rent, 1, w=np.sqrt(weights))
    assert variables["unadjusted"].coefficients["area"] == pytest.approx(slope)
    assert variables["model"].cov == variables["unadjusted"].cov == expected


def test_exact_fit_is_reported(run_routine, flats):
    text = format_csv(flats.assign(rent=2 * flats.area + flats.age))
    assert "fits exactly" in run_routine(text, "rent ~ area + age")["sentences"][0]


def test_singleton_level_leaves_average_slope_defined(run_routine, flats):
    flats.loc[0, "district"] = "south"
    average = run_routine(format_csv(flats), "rent ~ area + district")["average"]
    assert average.lower["area"] < 9 < average.upper["area"]  # the slope in `flats`


def test_factor_with_more_levels_than_max_panel_count(run_routine, flats):
    with_blocks = flats.assign(block=np.arange(80) % 65)
    assert run_routine(format_csv(with_blocks), "rent ~ C(block) + area")["shown"][0] == "area"


def test_outlier_has_largest_cooks_distance(run_routine, flats):
    flats.loc[17, "area"] *= 10
    assert run_routine(format_csv(flats), "rent ~ area")["influential"].index[0] == 17


@pytest.mark.parametrize("sep", [";", "\t", ", ", " ; ", " , "])
@pytest.mark.parametrize("prefix", ["", "\N{BYTE ORDER MARK}"])
def test_delimiter_and_whitespace_need_no_option(run_routine, flats, sep, prefix):
    text = prefix + format_csv(flats[["rent", "area"]]).replace(",", sep)
    assert_matches_numpy(run_routine(text, "rent ~ area"), flats.rent, flats.area)


def test_file_in_parent_directory_is_found(run_routine, flats):
    assert_matches_numpy(
        run_routine(format_csv(flats), "rent ~ area", file_name="../mine.csv"),
        flats.rent,
        flats.area,
    )


def test_missing_file_error_names_the_directory(run_routine, flats):
    with pytest.raises(FileNotFoundError, match="no file 'mine.csv' in .*chapters.*drag it"):
        run_routine(format_csv(flats), "rent ~ area", file_name="other.csv")


@pytest.mark.parametrize("kind, name", [("excel", "mine.xlsx"), ("stata", "mine.dta")])
def test_excel_and_stata_snippets_read_the_file(flats, tmp_path, kind, name):
    getattr(flats, f"to_{kind}")(tmp_path / name)
    text = "".join(cell.source for cell in read_notebook(CHAPTERS / "12-your-data.ipynb").cells)
    variables = {"pd": pd, "find_file": find_file, "path": tmp_path / name}
    exec(re.search(rf"`(data = pd.read_{kind}.*?)`", text)[1], variables)
    np.testing.assert_allclose(variables["data"].rent, flats.rent)


@pytest.mark.parametrize(
    ("title_line", "write_options", "message", "read_option"),
    [
        ("", {"sep": ";", "decimal": ","}, 'as text.*decimal=","', 'decimal=","'),
        ("Rents in May,,,,\n", {}, "below a title.*header=1", "skiprows=1"),
        ("Rents in May\n", {}, "no column 'rent'", "skiprows=1"),
    ],
    ids=["decimal commas", "a spreadsheet's title row", "a typed title"],
)
def test_misparsed_file_raises_until_documented_option_is_passed(
    run_routine, flats, title_line, write_options, message, read_option
):
    text = title_line + format_csv(flats, **write_options)
    with pytest.raises(ValueError, match=message):
        run_routine(text, "rent ~ area")
    assert any(
        f"`{read_option}`" in cell.source for cell in read_notebook(CHAPTERS / "files.ipynb").cells
    )
    assert_matches_numpy(
        run_routine(text, "rent ~ area", f"{read_option},"), flats.rent, flats.area
    )


def test_header_option_from_error_message_skips_title_row(run_routine, flats):
    variables = run_routine("Rents in May,,,,\n" + format_csv(flats), "rent ~ area", "header=1,")
    assert_matches_numpy(variables, flats.rent, flats.area)


def collect_names(cells, context):
    nodes = [node for cell in cells for node in ast.walk(ast.parse(cell.source))]
    return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, context)}


def test_other_cells_do_not_read_own_data_variables():
    assigned_names = collect_names(OWN_DATA_CELLS, ast.Store)
    assert {"data", "model"} <= assigned_names
    assert not assigned_names & collect_names(
        [cell for cell in CELLS if cell not in OWN_DATA_CELLS], ast.Load
    )
