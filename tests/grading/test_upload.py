"""From a gradebook exported by Canvas or Moodle to the files that it imports."""

import zipfile

import nbformat
import pytest

from tests.grading.gradebooks import (
    SCHEME,
    create_result,
    edit_row,
    read_csv,
)
from tools.grading.rosters import read_roster
from tools.grading.sheet import SheetError
from tools.grading.totals import compute_outcomes
from tools.grading.upload import write_upload

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz 1 (70),Homework 1 (71),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,10.00,(read only)
"Ng, Zoë",101,0071,zng,A,4.00,,80
"Ray, Bob",102,0072,bray@example.edu,A,5.00,3.00,90
"Lee, Cy",103,0073,cy,B,,,
"Fox, Di",104,0074,di,B,,EX,
"Poe, Ed",105,0075,ed,B,,,
"""
MOODLE_WORKSHEET = """\
Identifier,"Full name","Email address",Status,Grade,"Maximum grade","Last modified (grade)"
"Participant 31","Zoë van_Ng",zng@example.edu,Submitted,,20.00,-
"Participant 32","Bob Ray",bray@example.edu,"No submission",,20.00,-
"Participant 33","Cy Lee",cy@example.edu,"No submission",,20.00,-
"""
MOODLE_GRADEBOOK = """\
"First name","Last name","ID number","Email address","Assignment: Residualize by hand (Real)",\
"Course total (Real)","Last downloaded from this course"
Zoë,Ng,0071,zng@example.edu,-,-,1799400000
Bob,Ray,0072,bray@example.edu,-,-,1799400000
"""


def add_marked(gradebook, name, identifier, **options):
    student, _ = gradebook.add_result(create_result(name, identifier, **options))
    for question in SCHEME.written:
        gradebook.enter_written(student.id, question, "1.5")


def run_upload(gradebook, export, column=None):
    """Return the rows of the upload, the feedback files by name, and the report's problem lines."""
    (path := gradebook.paths.table.with_name("export.csv")).write_text(export, "utf-8-sig")
    report = write_upload(gradebook, read_roster(path, SCHEME, column), compute_outcomes(gradebook))
    with zipfile.ZipFile(gradebook.paths.feedback_zip) as archive:
        feedback = {name: archive.read(name).decode() for name in archive.namelist()}
    return read_csv(gradebook.paths.upload), feedback, report[:-2]


def test_canvas_upload_has_only_this_assignment_and_completed_students(gradebook):
    add_marked(gradebook, "ngzoe_101_5001_work.ipynb", "cy", q1=0)
    add_marked(gradebook, "ngzoe_LATE_101_5009_work-1.ipynb", "cy")
    add_marked(gradebook, "by email.ipynb", "bray", q1=1)
    add_marked(gradebook, "foxdi_104_5004_work.ipynb", "di")
    add_marked(gradebook, "gone_199_5005_work.ipynb", "ed")
    gradebook.add_result(create_result("poeed_105_5006_work.ipynb", "ed"))
    rows, feedback, report = run_upload(gradebook, CANVAS, "homework 1")
    assert rows == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Homework 1 (71)"],
        ["Points Possible", "", "", "", "", "10.00"],
        ["Ng, Zoë", "101", "0071", "zng", "A", "9.5"],
        ["Ray, Bob", "102", "0072", "bray@example.edu", "A", "8.5"],
    ]
    assert list(feedback) == ["ngzoe_LATE_101_5009_work-1.ipynb"]
    assert "Total: 19 out of 20" in nbformat.reads(*feedback.values(), 4).cells[0].source
    assert report == [
        "No student: gone_199_5005_work.ipynb (identifier 'ed')",
        "No submission: Lee, Cy",
        "Replaces a mark: Ray, Bob, 3 -> 8.5",
        "Hand back by yourself: Ray, Bob has no file in the LMS",
        "Not uploaded: Fox, Di is excused",
        "Not uploaded: Poe, Ed has no total yet",
    ]


@pytest.mark.parametrize(
    "export",
    [
        CANVAS.replace("SIS Login ID,Section", "sis login id ,SECTION"),
        CANVAS.replace(",101,", ",101.0,"),
        "Autumn term\n\n" + CANVAS.replace(",", ";").replace(".00", ",00"),
    ],
)
def test_resaved_canvas_export_gives_the_same_header_and_mark(gradebook, export):
    add_marked(gradebook, "ngzoe_101_5001_work.ipynb", "typo")
    header, _, row = run_upload(gradebook, export, "71")[0]
    assert header == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Homework 1 (71)"]
    assert row[2:] == ["0071", "zng", "A", "9.5"]


def test_two_rows_for_one_student_are_withheld_until_an_identifier_is_corrected(gradebook):
    add_marked(gradebook, "anon_aB3xZ_5001_work.ipynb", "zng")
    add_marked(gradebook, "anon_77777_5002_work.ipynb", "zng", q1=0)
    rows, feedback, report = run_upload(gradebook, CANVAS, "71")
    assert len(rows) == 2 and not feedback and "Not uploaded: Ng, Zoë matches" in report[0]
    edit_row(gradebook, "anon_77777_5002_work.ipynb", identifier="0073")
    rows, feedback, _ = run_upload(gradebook, CANVAS, "71")
    assert [(row[1], row[-1]) for row in rows[2:]] == [("101", "9.5"), ("103", "8")]
    assert list(feedback) == ["anon_aB3xZ_5001_work.ipynb", "anon_77777_5002_work.ipynb"]


def test_moodle_worksheet_is_filled_by_participant_id_or_identifier(gradebook):
    add_marked(gradebook, "Zoë van Ng_31_assignsubmission_file", "cy")
    add_marked(gradebook, "by email.ipynb", "bray", q1=0)
    rows, feedback, report = run_upload(gradebook, MOODLE_WORKSHEET)
    assert [(row[0], row[2], row[3]) for row in rows] == [
        ("Identifier", "Grade", "Last modified (grade)"),
        ("Participant 31", "19", "-"),
        ("Participant 32", "16", "-"),
    ]
    assert list(feedback) == [
        "Zoë van Ng_31_assignsubmission_file_feedback.txt",
        "Bob Ray_32_assignsubmission_file_feedback.txt",
    ]
    assert report == ["No submission: Cy Lee"]


def test_moodle_gradebook_is_filled_by_name(gradebook):
    add_marked(gradebook, "Ng Zoë_31_assignsubmission_file_", "bray")
    rows, feedback, report = run_upload(gradebook, MOODLE_GRADEBOOK)
    assert rows[1:] == [["Zoë", "Ng", "0071", "zng@example.edu", "19"]]
    assert list(feedback) == ["Zoë Ng_31_assignsubmission_file_feedback.txt"]
    assert report == ["No submission: Bob Ray"]


@pytest.mark.parametrize(
    "export, column, message",
    [
        (CANVAS, None, r"0 columns .* 'Quiz 1 \(70\)', 'Homework 1 \(71\)'"),
        (CANVAS, "1", "2 columns"),
        (CANVAS.replace("10.00", "0"), "71", "positive number of points"),
        (MOODLE_WORKSHEET.replace(",Grade,", ",Mark,"), None, "no column 'Grade'"),
        ("Name,Mark\nann,1\n", None, "a Canvas gradebook, or a Moodle"),
    ],
)
def test_ambiguous_or_unknown_export_is_rejected(gradebook, export, column, message):
    with pytest.raises(SheetError, match=message):
        run_upload(gradebook, export, column)
