"""The record of an assignment: every student's attempts, and the instructor's entries.

The grader writes only attempts and the instructor only entries, so neither overwrites the other.
The table of marks is a view that `table.py` computes from both.
"""

import secrets
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from .lms_names import LmsName, get_natural_sort_key, parse_lms_name
from .results import GRADED, MISSING_PACKAGE, UNREADABLE, WRONG_ASSIGNMENT

FORMAT_VERSION = 3
ATTEMPT_COLUMN = "attempt"  # an entry in it selects the attempt that counts


@dataclass
class Attempt:
    """One distinct notebook, with the outcome of its last grading."""

    number: int  # from 1, in the order of recording
    submission: str
    file: str
    digest: str
    modified_time: float
    work_stem: str  # names its files in the marking directory
    status: str = ""
    reason: str = ""
    scores: dict[str, float] = field(default_factory=dict)  # empty if it has never been graded
    identifiers: list[str] = field(default_factory=list)
    answer_digests: dict[str, str] = field(default_factory=dict)

    @property
    def lms_name(self) -> LmsName | None:
        return parse_lms_name(self.file) or parse_lms_name(self.submission)

    @property
    def time(self) -> float:
        """The submission time in the LMS's name, or else the file's modification time."""
        return (self.lms_name and self.lms_name.submitted_time) or self.modified_time

    @property
    def is_for_assignment(self) -> bool:
        return bool(self.scores) or self.status not in (UNREADABLE, WRONG_ASSIGNMENT)

    def supersedes(self, other: Attempt) -> bool:
        """Return whether the LMS's names show that this attempt came after `other`."""
        new, old = self.lms_name, other.lms_name
        return bool(
            new and old and new.student_key == old.student_key and new.sequence > old.sequence
        )


@dataclass
class Entry:
    """A value that the instructor typed, and the number of the attempt that counted then."""

    value: str
    attempt_number: int


@dataclass
class Student:
    name: str  # the table's `submission` cell
    id: str = field(default_factory=lambda: f"s{secrets.token_hex(4)}")
    attempts: list[Attempt] = field(default_factory=list)
    entries: dict[str, Entry] = field(default_factory=dict)  # by column
    is_deleted: bool = False  # the instructor deleted the row; its contents are kept
    listed_revision: int = 0  # the first revision of the table that has the row
    # By column: each (revision, value) that the table has shown, and each imported from an edit.
    shown_values: dict[str, list[tuple[int, str]]] = field(default_factory=dict)
    imported_values: dict[str, list[tuple[int, str]]] = field(default_factory=dict)

    @property
    def identifiers(self) -> set[str]:
        return {identifier for attempt in self.attempts for identifier in attempt.identifiers}

    @property
    def lms_names(self) -> list[LmsName]:
        return [attempt.lms_name for attempt in self.attempts if attempt.lms_name]

    def get_attempt(self, number: int | str) -> Attempt | None:
        return next((each for each in self.attempts if str(each.number) == str(number)), None)

    def get_entry(self, column: str) -> str:
        return self.entries[column].value if column in self.entries else ""

    def set_entry(self, column: str, value: str, attempt_number: int | None = None) -> None:
        """Store `value` for `attempt_number` (default: the counted one); "" removes the entry."""
        if attempt_number is None:
            attempt_number = attempt.number if (attempt := self.get_counted_attempt()) else 0
        self.entries[column] = Entry(value, attempt_number)
        if not value:
            del self.entries[column]

    def get_counted_attempt(self) -> Attempt | None:
        """Return the instructor's selection, or else the latest attempt that ran to its end."""
        completed = [a for a in self.attempts if a.scores or a.status in (GRADED, MISSING_PACKAGE)]
        relevant = [attempt for attempt in self.attempts if attempt.is_for_assignment]
        selected = self.get_attempt(self.get_entry(ATTEMPT_COLUMN))
        return selected or find_latest(completed or relevant or self.attempts)


def find_latest(attempts: list[Attempt]) -> Attempt | None:
    """Return the latest attempt. The result does not depend on the order of `attempts`.

    An LMS's own sequence takes precedence, since the times in its zips may be download times.
    """
    return max(
        (each for each in attempts if not any(other.supersedes(each) for other in attempts)),
        key=lambda attempt: (attempt.time, get_natural_sort_key(attempt.file), attempt.digest),
        default=None,
    )


@dataclass
class Record:
    assignment: str
    format_version: int = FORMAT_VERSION
    revision: int = 0  # incremented by every change
    students: list[Student] = field(default_factory=list)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Record:
        """Invert `dataclasses.asdict`."""
        record = cls(stored["assignment"], stored["format_version"], stored["revision"])
        for fields in stored["students"]:
            attempts = [Attempt(**attempt) for attempt in fields["attempts"]]
            entries = {column: Entry(**entry) for column, entry in fields["entries"].items()}
            record.students.append(Student(**fields | {"attempts": attempts, "entries": entries}))
        return record

    @property
    def listed_students(self) -> list[Student]:
        return [student for student in self.students if not student.is_deleted]

    def add_student(self, name: str) -> Student:
        self.students.append(student := Student(name, is_deleted=True))
        self.list_student(student)
        return student

    def list_student(self, student: Student) -> None:
        """Give a new or deleted `student` a row in the next revision, under an unused name."""
        if student.is_deleted:
            student.name = self.find_unused_name(student.name)
            student.is_deleted, student.listed_revision = False, self.revision + 1

    def find_unused_name(self, name: str) -> str:
        used = {student.name for student in self.listed_students}
        names = (name if k == 1 else f"{name} ({k})" for k in count(1))
        return next(each for each in names if each not in used)
