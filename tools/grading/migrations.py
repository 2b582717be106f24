"""Create a record from a table that has none: format 1, format 2, or a table copied by itself."""

import html
import json
import re
from datetime import datetime
from pathlib import Path

from partialout.course.autograder.scheme import Scheme, strip_variant

from .marks import NUMBER, get_comment_column, parse_mark
from .records import Attempt, Record, Student
from .results import Work, hash_source
from .sheet import Row, Sheet, SheetError, read_sheet
from .storage import HISTORY_TIME_FORMAT, GradebookPaths, get_file_stem
from .table import SEPARATOR, format_total, read_cell

# A text or code block in the page that format 2 stored for each notebook.
SOURCE_BLOCK = re.compile(r'<div class="text" dir="auto">([^<]*)|Code</summary><pre>([^<]*)')
Scores = dict[str, float]


def migrate_table(sheet: Sheet, paths: GradebookPaths, scheme: Scheme) -> Record:
    """Return a record in which each row is one attempt, and the instructor's cells are entries."""
    record = Record(strip_variant(scheme.name))
    history = replay_history(paths.history, scheme)
    for name, row in sheet.index_rows().items():
        student = record.add_student(name)
        scores, graded_time = history.get(name) or (infer_scores(sheet, row, scheme), 0)
        if sheet.get_cell(row, "status"):
            student.attempts.append(create_attempt(name, sheet, row, scores, graded_time, paths))
        copy_entries(student, sheet, row, scheme)
    return record


def read_scores(sheet: Sheet, row: Row, scheme: Scheme) -> Scores:
    cells = {question: sheet.get_cell(row, question) for question in scheme.code}
    return {
        question: parse_mark(text) for question, text in cells.items() if NUMBER.fullmatch(text)
    }


def infer_scores(sheet: Sheet, row: Row, scheme: Scheme) -> Scores:
    """Return the grader's scores from one row, or {} if an edit makes them unknown.

    Formats 1 and 2 left the grader's sum in `total`, so a different sum shows an edit. All of that
    row's code marks then become overrides, which regrading cannot change.
    """
    scores = read_scores(sheet, row, scheme)
    total = read_cell(sheet, row, "total", scheme)
    if total != format_total(round(sum(scores.values()), 6)):
        return {}
    for question, mark in re.findall(r"(\S+) \(grader: (\S+)\)", sheet.get_cell(row, "overrides")):
        scores.pop(question, None)
        if NUMBER.fullmatch(mark):
            scores[question] = parse_mark(mark)
    return scores


def replay_history(directory: Path, scheme: Scheme) -> dict[str, tuple[Scores, float]]:
    """Return, by row name, the scores that the grader last wrote and the time of that command.

    Format 2 saved the table before and after each command. The grader wrote the code marks that
    differ within such a pair, and the instructor wrote any that differ between pairs.
    """
    history = {}
    for after_path in sorted(directory.glob("*-after.csv")):
        stamp = after_path.name.removesuffix("-after.csv")
        before_path = directory / f"{stamp}-before.csv"
        try:
            after = read_sheet(after_path)
            before = read_sheet(before_path) if before_path.exists() else Sheet()
            old_rows, new_rows = before.index_rows(), after.index_rows()
        except SheetError:  # without this pair, a difference counts as an override
            continue
        for name, row in new_rows.items():
            old = old_rows.get(name, [""] * len(before.header))
            changed = {
                column
                for column in [*scheme.points, "graded_file", "status"]
                if read_cell(before, old, column, scheme) != read_cell(after, row, column, scheme)
            }
            # A written mark changes in a marking session, which a spreadsheet edit may overlap.
            was_graded = after.get_cell(row, "status") == "graded" and changed
            if was_graded and (name not in history or not changed & scheme.written.keys()):
                command_time = datetime.strptime(stamp[:17], HISTORY_TIME_FORMAT).timestamp()
                history[name] = infer_scores(after, row, scheme), command_time
    return history


def create_attempt(
    name: str, sheet: Sheet, row: Row, scores: Scores, graded_time: float, paths: GradebookPaths
) -> Attempt:
    """Return the row's attempt. Its time is that of its grading until its file is graded again."""
    stem = get_file_stem(name)
    attempt = Attempt(
        number=1,
        submission=re.sub(r"(?<=\.ipynb) \(\d+\)$", "", name).rpartition("/")[2],
        file=sheet.get_cell(row, "graded_file"),
        digest="",
        modified_time=graded_time,
        work_stem=stem,
        status=sheet.get_cell(row, "status"),
        reason=sheet.get_cell(row, "reason"),
        scores=scores,
        identifiers=list(filter(None, sheet.get_cell(row, "identifier").split(SEPARATOR))),
    )
    if (page_path := paths.marking / f"{stem}.html").exists():
        matches = SOURCE_BLOCK.findall(page_path.read_text(encoding="utf-8"))
        attempt.digest = hash_source(("text", html.unescape(text + code)) for text, code in matches)
        attempt.modified_time = graded_time or page_path.stat().st_mtime
    if (work_path := paths.marking / f"{stem}.json").exists():
        attempt.answer_digests = Work(**json.loads(work_path.read_bytes())).hash_answers()
    return attempt


def copy_entries(student: Student, sheet: Sheet, row: Row, scheme: Scheme) -> None:
    """Store as entries the written marks, the comments, and the code marks that were edited."""
    scores = student.attempts[0].scores if student.attempts else {}
    grader_cells = {question: f"{score:g}" for question, score in scores.items()}
    # If the scores are unknown, `total` is the grader's sum and not the instructor's.
    is_total_editable = bool(scores) or not student.identifiers
    grader_cells["total"] = format_total(round(sum(scores.values()), 6) if scores else None)
    columns = [*scheme.points, *map(get_comment_column, scheme.points)]
    columns += ["total"] if is_total_editable else []
    columns += [] if student.attempts else ["identifier"]
    for column in columns:
        if (value := read_cell(sheet, row, column, scheme)) != grader_cells.get(column):
            student.set_entry(column, value)
