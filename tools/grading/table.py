"""The table of marks as an editable view of the record.

Each row's `row_id` names its student and the revision from which it was written. A cell is an edit
only if it differs from what that revision showed (a three-way merge), so saving an out-of-date
copy of the table neither erases newer entries nor turns old scores into overrides.
"""

import re
import time
import unicodedata
from collections import defaultdict
from collections.abc import Iterator

from partialout.course.autograder.scheme import Scheme

from .marks import (
    NUMBER,
    describe_overrides,
    get_comment_column,
    get_effective_mark,
    list_warnings,
    normalize_number,
    sum_marks,
)
from .records import ATTEMPT_COLUMN, Attempt, Record, Student
from .sheet import NAME_COLUMN, Row, Sheet

ID_COLUMN = "row_id"
SEPARATOR = " | "


def list_numeric_columns(scheme: Scheme) -> list[str]:
    return [*scheme.points, "total", "possible", ATTEMPT_COLUMN]


def list_editable_columns(scheme: Scheme) -> list[str]:
    comments = map(get_comment_column, scheme.points)
    return [NAME_COLUMN, "identifier", ATTEMPT_COLUMN, *scheme.points, *comments, "total"]


def read_cell(sheet: Sheet, row: Row, column: str, scheme: Scheme) -> str:
    """Return a cell without the differences that re-saving in a spreadsheet introduces."""
    text = sheet.get_cell(row, column)
    is_numeric = column in list_numeric_columns(scheme)
    return normalize_number(text) if is_numeric else normalize_text(text)


def normalize_text(text: str) -> str:
    return unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", text)).strip()


def get_identifier(student: Student) -> str:
    attempt = student.get_counted_attempt()
    return student.get_entry("identifier") or SEPARATOR.join(attempt.identifiers if attempt else [])


def import_edits(record: Record, sheet: Sheet, scheme: Scheme) -> tuple[dict[str, Row], list[str]]:
    """Store the edits in `sheet` as entries; return its rows by student id, and any notices."""
    rows, revisions = {}, []
    notices: list[str] = []
    for student, row, revision in match_rows(record, sheet):
        rows[student.id] = row
        revisions += [revision] if revision else []
        record.list_student(student)
        notices += import_row(student, sheet, row, revision, scheme)
    table_revision = min(revisions, default=0)
    for student in record.listed_students:
        if student.id not in rows and student.listed_revision <= table_revision:
            student.is_deleted = True
            notices.append(f"{student.name}: row deleted; add a row of this name to restore it")
    row_names = {student.name for student in record.listed_students if student.id in rows}
    for student in record.listed_students:  # a stale copy can reuse the name of a newer student
        if student.id not in rows and student.name in row_names:
            student.name = record.find_unused_name(student.name)
    return rows, notices


def match_rows(record: Record, sheet: Sheet) -> list[tuple[Student, Row, int]]:
    """Return (student, row, revision) for each row. The revision is 0 without a valid `row_id`."""
    sheet.index_rows()  # validates that the names are unique
    unmatched = {student.id: student for student in record.students}
    names = {student.id: student.name for student in record.students}
    matches, remaining = [], []

    def parse_id(row: Row) -> tuple[str, int]:
        student_id, _, revision = sheet.get_cell(row, ID_COLUMN).partition("-")
        return student_id, int(revision) if revision.isdecimal() else 0

    def is_renamed(row: Row) -> bool:
        return names.get(parse_id(row)[0]) != sheet.get_cell(row, NAME_COLUMN)

    for row in sorted(sheet.rows, key=is_renamed):  # of a row and its copy, the original first
        student_id, revision = parse_id(row)
        if student_id in unmatched:
            matches.append((unmatched.pop(student_id), row, revision))
        elif name := sheet.get_cell(row, NAME_COLUMN):
            remaining.append((name, row))
    for name, row in remaining:
        same_name = [student for student in unmatched.values() if student.name == name]
        listed = min(same_name, key=lambda student: student.is_deleted, default=None)
        matches.append((unmatched.pop(listed.id) if listed else record.add_student(name), row, 0))
    return matches


def import_row(
    student: Student, sheet: Sheet, row: Row, revision: int, scheme: Scheme
) -> Iterator[str]:
    """Store each cell that is new for `revision`; yield a notice for each that is out of date."""
    shown_attempt = student.get_attempt(list_known_values(student, ATTEMPT_COLUMN, revision)[-1])
    for column in list_editable_columns(scheme):
        if sheet.find_column(column) is None:
            continue
        value = read_cell(sheet, row, column, scheme)
        known = list_known_values(student, column, revision)
        if value in known:
            is_reverted = value != known[-1] and (value or revision) and column != "total"
            if is_reverted and value != (current := get_shown_value(student, column)):
                yield f"{student.name}: kept {column} = {current!r}; an older copy has {value!r}"
            continue
        student.imported_values.setdefault(column, []).append((revision, value))
        if column == NAME_COLUMN:
            student.name = value or student.name
        else:
            is_selection = column == ATTEMPT_COLUMN or ATTEMPT_COLUMN in student.entries
            number = shown_attempt.number if shown_attempt and not is_selection else None
            student.set_entry(column, value, number)
    if student.get_entry("total") == format_total(sum_marks(student, scheme.code)):
        student.set_entry("total", "")


def list_known_values(student: Student, column: str, revision: int) -> list[str]:
    """Return what the cell showed in `revision`, then each edit imported from that revision.

    For `revision` 0 (unknown), return every value that the cell has had, ending with the current.
    """
    shown = student.shown_values.get(column, [])
    imported = [value for at, value in student.imported_values.get(column, []) if at == revision]
    if not revision:
        return ["", *imported, *(value for _, value in shown)]
    return [next((value for at, value in reversed(shown) if at <= revision), ""), *imported]


def get_shown_value(student: Student, column: str) -> str:
    return values[-1][1] if (values := student.shown_values.get(column)) else ""


def format_total(total: float | None) -> str:
    return "" if total is None else f"{total:g}"


def compute_cells(record: Record, scheme: Scheme) -> dict[str, dict[str, str]]:
    """Return each listed student's cells by column, under the student's id."""
    names_by_identifier = defaultdict(list)
    for student in record.listed_students:
        if identifier := get_identifier(student):
            for part in identifier.split(SEPARATOR):
                names_by_identifier[part].append(student.name)
    cells = {}
    for student in record.listed_students:
        parts = get_identifier(student).split(SEPARATOR)
        names = {name for part in parts for name in names_by_identifier[part]} - {student.name}
        cells[student.id] = compute_row(student, sorted(names), scheme)
    return cells


def compute_row(student: Student, same_identifier: list[str], scheme: Scheme) -> dict[str, str]:
    attempt = student.get_counted_attempt()
    reasons = [*list_warnings(student, scheme), attempt.reason if attempt else ""]
    cells = {
        NAME_COLUMN: student.name,
        "identifier": get_identifier(student),
        "same_identifier_as": SEPARATOR.join(same_identifier),
        "status": attempt.status if attempt else "",
        "reason": "; ".join(filter(None, reasons)),
        "total": student.get_entry("total") or format_total(sum_marks(student, scheme.code)),
        "possible": f"{sum(scheme.code.values()):g}" if attempt else "",
        **{question: get_effective_mark(student, question) for question in scheme.code},
        "graded_file": attempt.file if attempt else "",
    }
    for question in scheme.written:
        cells[question] = student.get_entry(question)
        cells[get_comment_column(question)] = student.get_entry(get_comment_column(question))
    for column in map(get_comment_column, scheme.code):  # optional columns
        if column in student.entries or column in student.shown_values:
            cells[column] = student.get_entry(column)
    return cells | {
        "overrides": SEPARATOR.join(describe_overrides(student, scheme)) if attempt else "",
        ATTEMPT_COLUMN: student.get_entry(ATTEMPT_COLUMN) or str(attempt.number if attempt else ""),
        "all_attempts": SEPARATOR.join(map(describe_attempt, student.attempts)),
    }


def describe_attempt(attempt: Attempt) -> str:
    date = time.strftime(", %Y-%m-%d %H:%M", time.localtime(attempt.time)) if attempt.time else ""
    outcome = f"{sum(attempt.scores.values()):g} marks" if attempt.scores else attempt.status
    return f"attempt {attempt.number}: {attempt.file or attempt.submission}{date}, {outcome}"


def log_shown_values(record: Record, cells: dict[str, dict[str, str]], scheme: Scheme) -> None:
    """Append each changed editable cell to its student's history, under the next revision."""
    for student in record.listed_students:
        for column in list_editable_columns(scheme):
            if (value := cells[student.id].get(column, "")) != get_shown_value(student, column):
                student.shown_values.setdefault(column, []).append((record.revision + 1, value))


def update_sheet(
    sheet: Sheet,
    rows: dict[str, Row],
    cells: dict[str, dict[str, str]],
    revision: int,
    scheme: Scheme,
) -> None:
    """Write the cells that differ. Other cells, rows and columns keep their text and position."""
    numeric_columns = list_numeric_columns(scheme)
    for student_id, row_cells in cells.items():
        row = rows.get(student_id) or sheet.add_row()
        for column, value in (row_cells | {ID_COLUMN: f"{student_id}-{revision}"}).items():
            if sheet.find_column(column) is None or read_cell(sheet, row, column, scheme) != value:
                is_number = column in numeric_columns and NUMBER.fullmatch(value)
                sheet.update_row(row, {column: float(value) if is_number else value})
