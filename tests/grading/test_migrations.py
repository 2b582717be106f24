"""Stored grades from earlier releases open whole.

format1/ holds a table from commit dda5ba9. In format2/, grades.zip is the grades/ directory (less
MathJax) that commit 5b64afb wrote for submissions.zip, after marking and editing in a spreadsheet.
"""

import csv
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from tests.assignments.notebooks import get_autograder_zip
from tests.grading.gradebooks import (
    SCHEME,
    create_gradebook,
    create_result,
    edit_row,
    read_cells,
    read_csv,
)
from tools.assignments import paths
from tools.course import grade
from tools.grading.page import render_page
from tools.grading.totals import compute_outcomes, write_totals

FORMAT_1_TABLE = Path(__file__).parent / "format1" / "1-residualize.csv"
FORMAT_2 = Path(__file__).parent / "format2"
DI, CY = "foxdi_104_5004_essay.docx", "leecy_103_5003_work.ipynb"
ZOE, BOB = "ngzoe_101_5001_work.ipynb", "raybob_102_5002_work.ipynb"
PRESERVED_COLUMNS = [*SCHEME.points, "w1_comment", "w2_comment", "identifier", "Section", "Check"]
PRESERVED_COLUMNS += ["status", "graded_file"]


@pytest.fixture
def format2(tmp_path):
    with zipfile.ZipFile(FORMAT_2 / "grades.zip") as archive:
        archive.extractall(tmp_path)
    return create_gradebook(tmp_path / "grades" / "1-residualize.csv")


def test_format2_keeps_its_cells_totals_and_answers(format2):
    old_cells = read_cells(format2, *PRESERVED_COLUMNS)
    old_totals = [row[:-1] for row in read_csv(format2.paths.totals)]
    write_totals(format2, compute_outcomes(format2))
    assert read_cells(format2, *PRESERVED_COLUMNS) == old_cells
    assert [row[:-1] for row in read_csv(format2.paths.totals)] == old_totals
    assert format2.notices == []
    page = render_page(format2)
    assert page.count("says Zoë") == 2 and "Label the axes." in page


def test_format2_history_separates_overrides_from_scores(format2):
    format2.read_record()
    cells = read_cells(format2, "overrides", "total")
    assert cells[BOB] == ["q2 (grader: 0) | q4 (grader: 0)", "12.5"]
    assert cells[ZOE] == ["q6 (grader: 2)", "15"]  # its total was edited to agree
    assert cells[CY] == ["", "16"]


def test_format2_without_history_protects_every_mark_of_an_edited_row(format2):
    shutil.rmtree(format2.paths.history)
    format2.add_result(create_result(BOB, "007", time=2e9, q2=0, q4=0))
    assert read_cells(format2, "q2", "q4", "total")[BOB] == ["2", "1.5", "12.5"]


def test_format2_copy_saved_after_migration_erases_nothing(format2):
    old_table = format2.paths.table.read_bytes()
    student, _ = format2.add_result(create_result("leecy_103_5010_w.ipynb", "cy", q1=1))
    format2.enter_written(student.id, "w2", "2")
    format2.paths.table.write_bytes(old_table)
    format2.read_record()
    assert read_cells(format2, "q1", "w2", "overrides")[CY] == ["1", "2", ""]


@pytest.mark.course
def test_regrading_a_format2_class_changes_no_mark(format2, tmp_path, capsys):
    """In format 2, this reverted the late student from 16 to 9 and erased three overrides."""
    old_cells = read_cells(format2, *PRESERVED_COLUMNS)
    with zipfile.ZipFile(FORMAT_2 / "submissions.zip") as archive:
        class_zip = archive.extract("class.zip", tmp_path)
    options = ["--csv", format2.paths.table, "--autograder", get_autograder_zip(SCHEME.name)]
    grade.main([SCHEME.name, class_zip, *map(str, options)])
    assert read_cells(format2, *PRESERVED_COLUMNS) == old_cells
    assert [len(student.attempts) for student in format2.read_record().students] == [1, 2, 1, 1]
    assert "Changed" not in capsys.readouterr().out


def test_table_copied_without_its_record_keeps_its_overrides(gradebook, tmp_path):
    gradebook.add_result(result := create_result("a", "ann", q1=0))
    edit_row(gradebook, "a", q1="2", w1="1")
    gradebook.read_record()
    copy = create_gradebook(shutil.copy(gradebook.paths.table, tmp_path / "copy.csv"))
    copy.add_result(result)
    assert read_cells(copy, "q1", "w1", "overrides") == {"a": ["2", "1", "q1 (grader: 0)"]}


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize("title", [[], [["Autumn term"], []]])
def test_format1_table_opens_whole_after_a_spreadsheet_saved_it(gradebook, delimiter, title):
    header, *rows = read_csv(FORMAT_1_TABLE)
    rows = [["Name", *header, "w1", "Sum", "Sum"]] + [
        ["N", *(cell.removesuffix(".0") for cell in row), "1,5", "=G2+O2", 'a "b"\nc', "no heading"]
        for row in reversed(rows)
    ]
    with gradebook.paths.table.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([*title, *rows, [""] * 3])
    gradebook.add_result(create_result("late.ipynb", "late"))
    saved = read_csv(gradebook.paths.table, delimiter)
    assert [new[: len(old)] for new, old in zip(saved, title + rows, strict=False)] == title + rows
    gradebook.add_result(create_result("007.ipynb", "007", q1=0))
    assert read_cells(gradebook, "total", "w1", "Sum", "same_identifier_as") == {
        "essay.docx": ["", "1,5", "=G2+O2", ""],
        "Zoë Ng.ipynb": ["16", "1,5", "=G2+O2", ""],
        "=twin.ipynb": ["16", "1,5", "=G2+O2", "007.ipynb"],
        "007.ipynb": ["13", "1,5", "=G2+O2", "=twin.ipynb"],
        "late.ipynb": ["16", "", "", ""],
    }


def test_make_clean_relocates_legacy_grades(tmp_path):
    shutil.copy(paths.ROOT / "Makefile", tmp_path)
    shutil.copytree(paths.ROOT / "tools", tmp_path / "tools")
    for name, text in {
        "_build/grades/a.csv": "old",
        "_build/grades/b.csv": "b",
        "grades/a.csv": "new",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    subprocess.run(["make", "clean"], cwd=tmp_path, check=True, capture_output=True)
    kept = {path.name: path.read_text() for path in (tmp_path / "grades").iterdir()}
    assert kept == {"a.csv": "new", "from-build-a.csv": "old", "b.csv": "b"}
    assert not (tmp_path / "_build").exists()
