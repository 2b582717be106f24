"""Grading results without a grader, and edits to the table as a spreadsheet makes them."""

import csv
import io

from partialout.course.autograder.scheme import Scheme
from tools.grading.gradebook import Gradebook
from tools.grading.results import GradingResult, Work, hash_source
from tools.grading.sheet import read_sheet

CODE_POINTS = {"q1": 3, "q2": 3, "q3": 3, "q4": 3, "q5": 2, "q6": 2}
QUESTION = {"title": "Explain", "prompt": "Why?", "guide": "The model answer", "points": 2}
SCHEME = Scheme(
    "1-residualize",
    CODE_POINTS,
    {"w1": QUESTION, "w2": QUESTION},
    "Assignment 1: Residualize by hand",
    {"q1": "1. Residualize", "w2": "8. Explain"},
)


def create_gradebook(table_path):
    """Return a gradebook that collects its notices in the attribute `notices`."""
    notices = []
    gradebook = Gradebook(table_path, SCHEME, notices.append)
    gradebook.notices = notices
    return gradebook


def create_result(name, identifier="", text="Because.", time=1e9, status="graded", **scores):
    """Return a result for a notebook whose contents are `identifier`, `text` and `time`."""
    blocks = [("code", f"{identifier} {time}"), ("text", text)]
    return GradingResult(
        name,
        status,
        file=name,
        modified_time=time,
        digest="" if status == "unreadable" else hash_source(blocks),
        scores=CODE_POINTS | scores if status in ("graded", "missing package") else {},
        identifiers=[identifier] if identifier else [],
        work=Work({"w1": [("text", text)]}, hints={"q1": "Add an intercept."}),
        report="A hidden test",
    )


def read_cells(gradebook, *columns):
    sheet = read_sheet(gradebook.paths.table)
    rows = sheet.index_rows()
    return {name: [sheet.get_cell(row, column) for column in columns] for name, row in rows.items()}


def read_csv(path, delimiter=","):
    return list(csv.reader(io.StringIO(path.read_text("utf-8-sig")), delimiter=delimiter))


def open_spreadsheet(gradebook):
    """Return a copy of the table, as one dictionary for each row."""
    sheet = read_sheet(gradebook.paths.table)
    return [dict(zip(sheet.header, row, strict=True)) for row in sheet.rows]


def save_spreadsheet(gradebook, rows, delimiter=","):
    columns = list(dict.fromkeys(column for row in rows for column in row))
    with gradebook.paths.table.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns, delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


def edit_row(gradebook, name, **cells):
    rows = open_spreadsheet(gradebook)
    next(row for row in rows if row["submission"] == name).update(cells)
    save_spreadsheet(gradebook, rows)
