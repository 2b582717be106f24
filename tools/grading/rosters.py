"""Read a gradebook that was exported from Canvas or Moodle."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from partialout.course.autograder.scheme import Scheme, strip_variant
from partialout.course.identifiers import normalize_identifier

from .marks import NUMBER, parse_mark
from .sheet import Row, Sheet, SheetError, read_sheet

CANVAS_COLUMNS = ["Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID"]
CANVAS_COLUMNS += ["Integration ID", "Root Account", "Section"]
MOODLE_COLUMNS = ["First name", "Last name", "Surname", "ID number", "Username", "Email address"]
WORKSHEET_COLUMNS = ["Identifier", "Full name", "Grade", "Last modified (grade)"]
LOGIN_COLUMNS = ["SIS Login ID", "SIS User ID", "ID number", "Username", "Email address"]


@dataclass(frozen=True)
class Member:
    """An enrolled student. `user_id` is the one in the names of the LMS's downloads, if known."""

    name: str
    user_id: str
    logins: frozenset[str]
    row: Row


@dataclass(frozen=True)
class Roster:
    system: str  # "canvas" or "moodle"
    sheet: Sheet
    members: list[Member]
    mark_column: str
    max_points: float | None  # None if the export does not state it
    upload_columns: list[str]
    leading_rows: list[Row]  # the non-student rows that the upload needs


def read_roster(path: Path, scheme: Scheme, column: str | None = None) -> Roster:
    """Read an export. `column` is part of the heading of the assignment's column, if needed."""
    readers: dict[str, Callable[[Sheet, Scheme, str | None], Roster]] = {
        "Maximum grade": read_moodle_worksheet,
        "First name": read_moodle_gradebook,
        "Section": read_canvas_gradebook,
    }
    description = "a Canvas gradebook, or a Moodle gradebook or grading worksheet, in English"
    sheet = read_sheet(path, list(readers), description)
    key = next(key for key in readers if sheet.find_column(key) is not None)
    return readers[key](sheet, scheme, column)


def read_canvas_gradebook(sheet: Sheet, scheme: Scheme, column: str | None) -> Roster:
    require_columns(sheet, "ID")
    assignments = [heading for heading in sheet.header if re.search(r" \(\d+\)$", heading.strip())]
    mark_column = choose_column(assignments, scheme, column)
    points_rows = [row for row in sheet.rows if "Points Possible" in map(str.strip, row)]
    members = [
        create_member(sheet, row, ["Student", "FirstName", "LastName"], sheet.get_cell(row, "ID"))
        for row in sheet.rows
        if sheet.get_cell(row, "ID")
    ]
    max_points = read_max_points(sheet, points_rows, mark_column)
    columns = select_columns(sheet, CANVAS_COLUMNS) + [mark_column]
    return Roster("canvas", sheet, members, mark_column, max_points, columns, points_rows)


def read_moodle_worksheet(sheet: Sheet, scheme: Scheme, column: str | None) -> Roster:
    require_columns(sheet, "Identifier", "Grade", "Last modified (grade)")
    members = [
        create_member(sheet, row, ["Full name"], match[0])
        for row in sheet.rows
        if (match := re.search(r"\d+$", sheet.get_cell(row, "Identifier")))
    ]
    max_points = read_max_points(sheet, [member.row for member in members], "Maximum grade")
    columns = select_columns(sheet, WORKSHEET_COLUMNS)
    return Roster("moodle", sheet, members, "Grade", max_points, columns, [])


def read_moodle_gradebook(sheet: Sheet, scheme: Scheme, column: str | None) -> Roster:
    items = [heading for heading in sheet.header if heading.strip().endswith("(Real)")]
    mark_column = choose_column(items, scheme, column)
    members = [
        create_member(sheet, row, ["First name", "Last name", "Surname"], "")
        for row in sheet.rows
        if sheet.get_cell(row, "First name")
    ]
    columns = select_columns(sheet, MOODLE_COLUMNS) + [mark_column]
    return Roster("moodle", sheet, members, mark_column, None, columns, [])


def select_columns(sheet: Sheet, columns: list[str]) -> list[str]:
    """Return those of `columns` that `sheet` has, in the spelling and order that the LMS needs."""
    return [column for column in columns if sheet.find_column(column) is not None]


def require_columns(sheet: Sheet, *columns: str) -> None:
    if missing := [column for column in columns if sheet.find_column(column) is None]:
        raise SheetError(f"The exported gradebook has no column {missing[0]!r}. Export it again.")


def create_member(sheet: Sheet, row: Row, name_columns: list[str], user_id: str) -> Member:
    user_id = user_id.removesuffix(".0")  # from a table that stored the ids as floats
    name = " ".join(filter(None, (sheet.get_cell(row, column) for column in name_columns)))
    cells = filter(None, (sheet.get_cell(row, column) for column in LOGIN_COLUMNS))
    logins = set(map(normalize_identifier, cells))
    logins |= {login.partition("@")[0] for login in logins}
    return Member(name or f"Participant {user_id}", user_id, frozenset(logins - {""}), row)


def read_max_points(sheet: Sheet, rows: list[Row], column: str) -> float:
    text = sheet.get_cell(rows[0], column) if rows else ""
    if not NUMBER.fullmatch(text) or not parse_mark(text):
        raise SheetError(
            f"The exported gradebook gives {text!r} as the points for {column!r}. "
            "Give the assignment a positive number of points, and export it again."
        )
    return parse_mark(text)


def choose_column(headings: list[str], scheme: Scheme, column: str | None) -> str:
    """Return the one heading that contains `column`, or else the assignment's name or title."""
    phrases = [column] if column else [strip_variant(scheme.name), scheme.title.split(": ")[-1]]
    patterns = [rf"(?<!\w){re.escape(phrase)}(?!\w)" for phrase in phrases if phrase]
    matches = [text for text in headings if re.search("|".join(patterns), text, re.IGNORECASE)]
    if len(matches) != 1:
        raise SheetError(
            f"{len(matches)} columns of the exported gradebook match {phrases[-1]!r}. Name one "
            f'with COLUMN="..." (or --column), from: {", ".join(map(repr, matches or headings))}.'
        )
    return matches[0].strip()
