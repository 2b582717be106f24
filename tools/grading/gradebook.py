"""Transactions on an assignment's record and its table of marks."""

import json
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock

from partialout.course.autograder.scheme import Scheme, strip_variant

from . import table
from .attempts import match_student, store_attempt
from .marks import (
    MarkError,
    describe_overrides,
    get_comment_column,
    list_warnings,
    parse_mark,
    sum_marks,
)
from .migrations import migrate_table
from .records import FORMAT_VERSION, Attempt, Record, Student
from .rendering import render_notebook_page
from .results import GradingResult, Work
from .sheet import Sheet, SheetError, read_sheet, write_sheet
from .storage import HISTORY_TIME_FORMAT, GradebookPaths, write_atomically


class Gradebook:
    """One assignment's marks. `notify` receives a line for each change that needs attention."""

    def __init__(
        self, table_path: Path, scheme: Scheme, notify: Callable[[str], None] = print
    ) -> None:
        self.paths, self.scheme, self.notify = GradebookPaths(table_path), scheme, notify
        self.start_time = time.strftime(HISTORY_TIME_FORMAT)
        self.total_changes: dict[str, tuple[str, str, str]] = {}  # by id: name, old, new

    @contextmanager
    def open_transaction(self) -> Iterator[Record]:
        """Lock, import the table's edits, yield the record, and save the record and the table.

        The record is saved first. If saving the table then fails, the next transaction reads the
        table as an out-of-date copy and brings it up to date.
        """
        self.paths.history.mkdir(parents=True, exist_ok=True)
        with FileLock(self.paths.history / ".record.lock"):
            sheet = read_sheet(self.paths.table) if self.paths.table.exists() else Sheet()
            old_csv = sheet.format_csv()
            record, old_json = self.load_record(sheet)
            old_totals = self.compute_totals(record)
            rows, notices = table.import_edits(record, sheet, self.scheme)
            yield record
            cells = table.compute_cells(record, self.scheme)
            table.log_shown_values(record, cells, self.scheme)
            if record.students and format_record(record) != old_json:
                record.revision += 1
                write_atomically(self.paths.record, format_record(record))
            self.log_total_changes(record, old_totals)
            table.update_sheet(sheet, rows, cells, record.revision, self.scheme)
            if sheet.format_csv() != old_csv:
                self.save_sheet(sheet)
        for notice in notices:
            self.notify(notice)

    def load_record(self, sheet: Sheet) -> tuple[Record, str]:
        """Return the record and its stored JSON, or else one migrated from `sheet` and ""."""
        path = self.paths.record
        if not path.exists():
            record = migrate_table(sheet, self.paths, self.scheme)
            for student, row in zip(record.students, sheet.index_rows().values(), strict=True):
                for column in table.list_editable_columns(self.scheme):
                    if value := table.read_cell(sheet, row, column, self.scheme):
                        student.imported_values[column] = [(0, value)]
            table.log_shown_values(record, table.compute_cells(record, self.scheme), self.scheme)
            return record, ""
        try:
            stored = json.loads(text := path.read_text(encoding="utf-8"))
        except ValueError as error:
            raise SheetError(f"{path} is corrupt ({error}). Restore it from a backup.") from None
        if (version := stored["format_version"]) > FORMAT_VERSION:
            raise SheetError(f"{path} has format {version}, which needs a later release.")
        if stored["assignment"] != strip_variant(self.scheme.name):
            raise SheetError(f"{self.paths.table} holds the marks of {stored['assignment']}.")
        return Record.from_dict(stored), text

    def save_sheet(self, sheet: Sheet) -> None:
        backup_path = self.paths.history / f"{self.start_time}-before.csv"
        if self.paths.table.exists() and not backup_path.exists():
            shutil.copy(self.paths.table, backup_path)
        write_sheet(sheet, self.paths.history / f"{self.start_time}-after.csv")
        write_sheet(sheet, self.paths.table)

    def compute_totals(self, record: Record) -> dict[str, str]:
        totals = {each.id: sum_marks(each, self.scheme.code) for each in record.students}
        return {key: table.format_total(total) or "none" for key, total in totals.items()}

    def log_total_changes(self, record: Record, old_totals: dict[str, str]) -> None:
        new_totals = self.compute_totals(record)
        for student in record.students:
            new = new_totals[student.id]
            if (old := old_totals.get(student.id, new)) != new:
                first = self.total_changes.get(student.id, ("", old))[1]
                self.total_changes[student.id] = student.name, first, new

    def describe_total_changes(self) -> list[str]:
        """Return a line for each existing student whose code total this object has changed."""
        changes = self.total_changes.values()
        return [f"{name}: code total {old} -> {new}" for name, old, new in changes if old != new]

    def read_record(self) -> Record:
        """Return the record, after importing the table's edits."""
        with self.open_transaction() as record:
            return record

    def add_result(self, result: GradingResult) -> tuple[Student, Attempt]:
        """Store `result` as an attempt, and report each entry that it may have made stale."""
        with self.open_transaction() as record:
            student = match_student(record, result) or record.add_student(result.submission)
            record.list_student(student)
            old_overrides = describe_overrides(student, self.scheme)
            old_warnings = list_warnings(student, self.scheme)
            attempt, has_new_work = store_attempt(student, result)
            if has_new_work and result.work:
                self.save_work(attempt, result)
        notices = [each for each in list_warnings(student, self.scheme) if each not in old_warnings]
        for override in describe_overrides(student, self.scheme):
            if override not in old_overrides:
                notices.append(f"kept your override of {override}")
        if notices:
            self.notify(f"{student.name}: {'; '.join(notices)}")
        return student, attempt

    def enter_written(
        self, student_id: str, column: str, value: str, attempt_number: int | None = None
    ) -> None:
        """Store a written mark or comment on the attempt that the page showed; "" clears it."""
        if column not in [*self.scheme.written, *map(get_comment_column, self.scheme.written)]:
            raise MarkError(f"{column!r} is not a written mark or comment")
        if (value := table.normalize_text(value)) and column in self.scheme.written:
            value = f"{parse_mark(value, self.scheme.points[column]):g}"
        with self.open_transaction() as record:
            students = {student.id: student for student in record.listed_students}
            if student_id not in students:
                raise MarkError("the table no longer has this row")
            students[student_id].set_entry(column, value, attempt_number)

    def save_work(self, attempt: Attempt, result: GradingResult) -> None:
        self.paths.marking.mkdir(exist_ok=True)
        stem = self.paths.marking / attempt.work_stem
        page = render_notebook_page(result.file, [*result.notebook, ("output", result.report)])
        write_atomically(stem.with_suffix(".json"), json.dumps(asdict(result.work or Work())))
        write_atomically(stem.with_suffix(".html"), page)

    def load_work(self, student: Student) -> Work | None:
        """Return the work of the student's counted attempt, if any was stored."""
        if attempt := student.get_counted_attempt():
            path = self.paths.marking / f"{attempt.work_stem}.json"
            return Work(**json.loads(path.read_bytes())) if path.exists() else None
        return None


def format_record(record: Record) -> str:
    return json.dumps(record, default=vars, indent=1)
