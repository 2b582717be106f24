"""Attempts, entries and the table: one row for each student, and no entry lost."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import permutations

import pytest

from tests.grading.gradebooks import (
    SCHEME,
    create_gradebook,
    create_result,
    edit_row,
    open_spreadsheet,
    read_cells,
    read_csv,
    save_spreadsheet,
)
from tools.grading.gradebook import Gradebook
from tools.grading.marks import MarkError
from tools.grading.sheet import SheetError
from tools.grading.storage import get_file_stem
from tools.grading.totals import compute_outcomes, write_totals

DAY = 86400


@pytest.mark.parametrize(
    "old_name, new_name, days_later",
    [
        ("ann_101_5001_work.ipynb", "ann_LATE_101_5002_work-1.ipynb", -1),
        ("anon_aB3xZ_5001_work.ipynb", "LATE_anon_aB3xZ_5002_work.ipynb", -1),
        ("1001-555 - Ann Ng - Jan 5, 2027 959 PM", "1001-555 - Ann Ng - Jan 5, 2027 1001 PM", -1),
        ("1001-555 - Ann - Feb 1, 2027 1205 AM", "1001-555 - Ann - Feb 1, 2027 105 AM", -1),
        (
            "A_an_attempt_2027-01-04-10-00-00_b.ipynb",
            "A_an_attempt_2027-01-05-09-00-00_a.ipynb",
            -1,
        ),
        ("Ann Ng_7_assignsubmission_file", "Ann Ng_7_assignsubmission_file", 1),
        ("ann_101_5001_work.ipynb", "by email.ipynb", 1),
        ("work.ipynb", "work.ipynb", 1),
    ],
)
@pytest.mark.parametrize("order", [(0, 1, 0), (1, 0)])
def test_latest_attempt_counts_in_any_order(gradebook, old_name, new_name, days_later, order):
    old = create_result(old_name, "ann", q1=0, q2=0)
    new = create_result(new_name, "ann", time=1e9 + days_later * DAY)
    for index in order:
        student, _ = gradebook.add_result([old, new][index])
    assert list(read_cells(gradebook, "total").values()) == [["16"]]
    assert len(student.attempts) == 2


def test_second_download_does_not_make_an_old_attempt_the_latest(gradebook):
    old = create_result("ann_101_5001_work.ipynb", "ann", q1=0)
    late = create_result("late.ipynb", "ann", time=1e9 + DAY)
    for result in (old, late, replace(old, modified_time=1e9 + 2 * DAY)):
        gradebook.add_result(result)
    assert read_cells(gradebook, "total") == {old.submission: ["16"]}


def test_better_attempt_that_loses_only_by_file_time_is_listed(gradebook):
    gradebook.add_result(create_result("ann_101_5001_work.ipynb", "ann", time=1e9 + DAY, q1=0))
    gradebook.add_result(create_result("by email.ipynb", "ann"))
    assert (
        "attempt 2 has more marks; its file's time is earlier"
        in compute_outcomes(gradebook)[0].to_do
    )


def test_instructor_can_select_an_earlier_attempt(gradebook):
    gradebook.add_result(create_result("a", "ann", q1=0))
    gradebook.add_result(late := create_result("a", "ann", time=2e9))
    edit_row(gradebook, "a", attempt="1")
    gradebook.add_result(late)
    expected = ["13", "the later attempt 2 does not count; earlier marks are kept"]
    assert read_cells(gradebook, "total", "reason") == {"a": expected}


def test_override_survives_regrading_and_is_listed_when_its_attempt_changes(gradebook):
    gradebook.add_result(first := create_result("a", "ann", q1=0, q2=0))
    edit_row(gradebook, "a", q1="2", w1="1")
    gradebook.add_result(first)
    assert read_cells(gradebook, "total", "overrides") == {"a": ["12", "q1 (grader: 0)"]}
    assert gradebook.notices == []
    gradebook.add_result(create_result("a", "ann", "A better reason.", time=2e9))
    warnings = "q1 was overridden before attempt 2; w1 changed after marking"
    assert read_cells(gradebook, "q1", "q2", "w1", "reason") == {"a": ["2", "3", "1", warnings]}
    assert gradebook.notices == [f"a: {warnings}; kept your override of q1 (grader: 3)"]
    assert gradebook.describe_total_changes() == ["a: code total 10 -> 15"]


def test_clearing_an_override_restores_the_graders_mark(gradebook):
    gradebook.add_result(create_result("a", "ann", q1=1))
    for typed, expected in [("2,5", ["2,5", "15.5"]), ("", ["1", "14"])]:
        edit_row(gradebook, "a", q1=typed)
        gradebook.read_record()
        assert read_cells(gradebook, "q1", "total") == {"a": expected}


def test_respelled_numbers_and_accents_are_not_edits(gradebook):
    gradebook.add_result(create_result("a", "zoë", q1=1.5))
    edit_row(gradebook, "a", q1="1,50", q2="3.0", q3="3.00E+00", identifier="zoe\u0308")
    assert gradebook.read_record().students[0].entries == {}


def test_saving_a_stale_copy_applies_only_its_edits(gradebook):
    ann, _ = gradebook.add_result(create_result("a", "ann", q1=0))
    stale_rows = open_spreadsheet(gradebook)
    gradebook.add_result(create_result("a", "ann", time=2e9))
    gradebook.add_result(create_result("b", "bob"))
    gradebook.enter_written(ann.id, "w1", "2")
    stale_rows[0]["w2"] = "1"
    save_spreadsheet(gradebook, stale_rows)
    gradebook.read_record()
    expected = {"a": ["3", "2", "1", ""], "b": ["3", "", "", ""]}
    assert read_cells(gradebook, "q1", "w1", "w2", "overrides") == expected


def test_two_markers_copies_are_merged(gradebook):
    gradebook.add_result(create_result("a", "ann"))
    copies = {column: open_spreadsheet(gradebook) for column in ("w1", "w2")}
    for column, rows in copies.items():
        save_spreadsheet(gradebook, [rows[0] | {column: "1"}])
        gradebook.read_record()
    assert read_cells(gradebook, "w1", "w2") == {"a": ["1", "1"]}
    assert gradebook.notices == ["a: kept w1 = '1'; an older copy has ''"]


def test_deleted_table_column_and_row_are_recoverable(gradebook):
    for name in "ab":
        gradebook.enter_written(gradebook.add_result(create_result(name, name))[0].id, "w1", "2")
    gradebook.paths.table.unlink()
    gradebook.read_record()
    first, _ = open_spreadsheet(gradebook)
    del first["w1"]
    save_spreadsheet(gradebook, [first])
    gradebook.read_record()
    assert read_cells(gradebook, "w1") == {"a": ["2"]}
    assert "b: row deleted" in gradebook.notices[0]
    save_spreadsheet(gradebook, [*open_spreadsheet(gradebook), {"submission": "b"}])
    gradebook.read_record()
    assert read_cells(gradebook, "w1", "total") == {"a": ["2", "16"], "b": ["2", "16"]}


def test_renamed_row_keeps_its_student_and_a_copied_row_is_a_new_one(gradebook):
    gradebook.add_result(result := create_result("a.ipynb", "ann"))
    edit_row(gradebook, "a.ipynb", submission="Ann Ng", w1="2")
    gradebook.add_result(result)
    (row,) = open_spreadsheet(gradebook)
    save_spreadsheet(gradebook, [row | {"submission": "Partner", "w1": "1"}, row])
    gradebook.add_result(result)
    expected = {"Partner": ["1", "16", ""], "Ann Ng": ["2", "16", "graded"]}
    assert read_cells(gradebook, "w1", "total", "status") == expected


@pytest.mark.parametrize(
    "first, second, row_count",
    [
        (("a_101_5001_x.ipynb", "", "wrong assignment"), ("a_101_5002_y.ipynb", "ann"), 1),
        (("a_101_5001_x.ipynb", "typo"), ("a_101_5002_y.ipynb", "ann"), 1),
        (("x.ipynb", "ann", "wrong assignment"), ("y.ipynb", "ann"), 1),
        (("ann", "", "unreadable"), ("ann", "ann"), 1),
        (("ann", ""), ("ann", "ann"), 1),
        (("work.ipynb", ""), ("work.ipynb", ""), 2),
        (("work.ipynb", "ann"), ("work.ipynb", "bob"), 2),
        (("1-residualize.ipynb", ""), ("1-residualize.ipynb", "bob"), 2),
        (("a_101_5001_x.ipynb", "ann"), ("b_102_5002_x.ipynb", "ann"), 2),
    ],
)
def test_each_student_has_one_row(gradebook, first, second, row_count):
    results = [
        create_result(name, identifier, time=1e9 + index, status=(*status, "graded")[0])
        for index, (name, identifier, *status) in enumerate([first, second])
    ]
    for index, order in enumerate(permutations(results)):
        gradebook = create_gradebook(gradebook.paths.table.with_name(f"{index}.csv"))
        for result in order * 2:
            gradebook.add_result(result)
        assert list(read_cells(gradebook, "total").values()) == [["16"]] * row_count


@pytest.mark.parametrize("other, row_count", [("bob.ipynb", 2), ("ann (2).ipynb", 1)])
def test_shared_identifier_in_one_directory_is_flagged_unless_names_agree(
    gradebook, other, row_count
):
    for name, sibling in permutations(["ann.ipynb", other]):
        gradebook.add_result(replace(create_result(name, "ann", name), siblings={sibling}))
    cells = read_cells(gradebook, "same_identifier_as")
    assert len(cells) == row_count and cells["ann.ipynb"] == [other if row_count == 2 else ""]


@pytest.mark.parametrize("time", [1e9, 2e9], ids=["regrade", "later attempt"])
def test_failed_run_keeps_the_earlier_marks_and_answers(gradebook, time):
    gradebook.add_result(create_result("a", "ann"))
    student, _ = gradebook.add_result(create_result("a", "ann", time=time, status="timed out"))
    total, reason = read_cells(gradebook, "total", "reason")["a"]
    assert total == "16" and "failed (timed out); earlier marks are kept" in reason
    assert gradebook.load_work(student).answers


def test_missing_package_withholds_the_total_until_a_regrade(gradebook):
    gradebook.add_result(create_result("a", "ann", q1=0))
    gradebook.add_result(create_result("a", "ann", time=2e9, status="missing package"))
    edit_row(gradebook, "a", w1="2", w2="2")
    (outcome,) = compute_outcomes(gradebook)
    assert outcome.total is None and outcome.to_do[0].startswith("missing package")
    gradebook.add_result(create_result("a", "ann", time=2e9))
    assert compute_outcomes(gradebook)[0].total == 20


@pytest.mark.parametrize(
    "data, message",
    [
        ("submission,w1\nZoë,2".encode("cp1252"), "CSV UTF-8"),
        (b"name,mark\nann,2", "no column is headed 'submission'"),
        (b'submission,w1\n"ann,2', "cannot be read"),
        (b"submission,w1\nann,2\nann,1", "two rows for 'ann'"),
    ],
)
def test_invalid_table_is_left_unchanged(gradebook, data, message):
    gradebook.paths.table.write_bytes(data)
    with pytest.raises(SheetError, match=message):
        gradebook.add_result(create_result("late.ipynb", "late"))
    assert gradebook.paths.table.read_bytes() == data


def test_table_of_another_assignment_is_rejected(gradebook):
    gradebook.add_result(create_result("a", "ann"))
    with pytest.raises(SheetError, match="holds the marks of 1-residualize"):
        Gradebook(gradebook.paths.table, replace(SCHEME, name="2-controls")).read_record()


def test_table_locked_by_a_spreadsheet_is_updated_by_the_next_command(gradebook, monkeypatch):
    def reject_table(source, target, replace_file=os.replace):
        if target == gradebook.paths.table:
            raise PermissionError(13, "Permission denied")
        replace_file(source, target)

    gradebook.add_result(create_result("a", "ann", q1=0))
    with monkeypatch.context() as patch, pytest.raises(SheetError, match="close it"):
        patch.setattr(os, "replace", reject_table)
        gradebook.add_result(create_result("a", "ann", time=2e9))
    gradebook.read_record()
    assert read_cells(gradebook, "total", "overrides") == {"a": ["16", ""]}


def test_concurrent_changes_and_the_history_are_kept(gradebook):
    gradebook.paths.table.write_bytes(original := b"submission,w1\nann,2\n")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(gradebook.add_result, [create_result(f"s{k}", f"s{k}") for k in range(12)]))
    assert len(read_cells(gradebook)) == 1 + 12
    after, before = (path.read_bytes() for path in sorted(gradebook.paths.history.glob("*.csv")))
    assert (before, after) == (original, gradebook.paths.table.read_bytes())


@pytest.mark.parametrize("text", ["=A1", "+1", "-1", "@x", "007", "1e5", "TRUE", "mar10", "'a"])
def test_text_that_a_spreadsheet_would_convert_is_escaped(gradebook, text):
    student, _ = gradebook.add_result(create_result(text, text))
    gradebook.enter_written(student.id, "w1_comment", text)
    assert read_csv(gradebook.paths.table)[1].count(f"'{text}") == 4
    assert read_cells(gradebook, "identifier", "w1_comment") == {text: [text, text]}


@pytest.mark.parametrize("column, value", [("w1", "3"), ("w1", "-1"), ("w1", "nan"), ("q1", "1")])
def test_invalid_written_mark_is_rejected(gradebook, column, value):
    student, _ = gradebook.add_result(create_result("a", "ann"))
    with pytest.raises(MarkError, match="is not a"):
        gradebook.enter_written(student.id, column, value)


def test_totals_and_feedback_need_every_mark(gradebook):
    for name in ("ann", "bob"):
        gradebook.add_result(replace(create_result(name, "shared", q1=0), siblings={"ann", "bob"}))
        edit_row(gradebook, name, w1="1,5")
    edit_row(gradebook, "ann", w2="0", w2_comment="- Give the units.", q2_comment="Neat.")
    write_totals(gradebook, compute_outcomes(gradebook))
    file_name = f"{get_file_stem('ann')}.txt"
    assert read_csv(gradebook.paths.totals) == [
        ["submission", "identifier", "code", "written", "total", "out_of", "feedback", "to_do"],
        ["ann", "shared", "13", "1.5", "14.5", "20", file_name, ""],
        ["bob", "shared", "13", "", "", "20", "", "w2: not marked"],
    ]
    assert [path.name for path in gradebook.paths.handback.iterdir()] == [file_name]
    text = (gradebook.paths.handback / file_name).read_text()
    assert text.startswith("Assignment 1: Residualize by hand\nann\nTotal: 14.5 out of 20\n")
    assert "1. Residualize: 0 out of 3\nAdd an intercept." in text and "Neat." in text
    assert "8. Explain: 0 out of 2\n- Give the units." in text
    assert not any(private in text for private in ["bob", "hidden test", "model answer"])


def test_edited_total_is_kept_and_reported_but_not_used(gradebook):
    gradebook.add_result(result := create_result("ann", "ann", q1=0))
    edit_row(gradebook, "ann", total="16", w1="2", w2="2")
    gradebook.add_result(result)
    (outcome,) = compute_outcomes(gradebook)
    assert outcome.total == 17
    assert outcome.to_do == ["the table's total is '16', but its questions add up to 13"]
