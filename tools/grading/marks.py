"""A student's effective marks: the counted attempt's scores, overridden by the entries."""

import re
from contextlib import suppress

from partialout.course.autograder.scheme import Scheme

from .records import ATTEMPT_COLUMN, Student, find_latest
from .results import GRADED

NUMBER = re.compile(r"(\d+[.,]?|\d*[.,]\d+)([eE][-+]\d\d)?")


class MarkError(ValueError):
    """A cell does not hold a valid mark."""


def parse_mark(text: str, max_points: float = float("inf")) -> float:
    """Parse a mark from 0 to `max_points`, with a decimal point or a decimal comma."""
    if not NUMBER.fullmatch(text) or (mark := float(text.replace(",", "."))) > max_points:
        raise MarkError(
            f"{text!r} is not a mark from 0 to {max_points:g}" if text else "not marked"
        )
    return mark


def normalize_number(text: str) -> str:
    """Return one spelling for "1.5", "1,5" and "1.50"; return other text unchanged."""
    return f"{parse_mark(text):g}" if NUMBER.fullmatch(text) else text


def get_comment_column(question: str) -> str:
    return f"{question}_comment"


def get_grader_mark(student: Student, question: str) -> str:
    attempt = student.get_counted_attempt()
    return f"{attempt.scores[question]:g}" if attempt and question in attempt.scores else ""


def get_effective_mark(student: Student, question: str) -> str:
    return student.get_entry(question) or get_grader_mark(student, question)


def sum_marks(student: Student, points: dict[str, float]) -> float | None:
    """Sum the marks for the questions in `points`; return None if one is missing or invalid."""
    with suppress(MarkError):
        marks = [parse_mark(get_effective_mark(student, q), most) for q, most in points.items()]
        return round(sum(marks), 6)
    return None


def list_mark_errors(student: Student, scheme: Scheme) -> list[str]:
    errors = []
    for question, max_points in scheme.points.items():
        try:
            parse_mark(get_effective_mark(student, question), max_points)
        except MarkError as error:
            errors.append(f"{question}: {error}")
    return errors


def describe_overrides(student: Student, scheme: Scheme) -> list[str]:
    return [
        f"{question} (grader: {get_grader_mark(student, question) or 'none'})"
        for question in scheme.code
        if question in student.entries
    ]


def list_warnings(student: Student, scheme: Scheme) -> list[str]:
    """Return what the instructor should review: stale entries, and attempts that do not count."""
    if (counted := student.get_counted_attempt()) is None:
        return []
    warnings = []
    for question in scheme.points:
        entry = student.entries.get(question)
        if entry is None or entry.attempt_number == counted.number:
            continue
        marked = student.get_attempt(entry.attempt_number)
        if question in scheme.code:
            warnings.append(f"{question} was overridden before attempt {counted.number}")
        elif not marked or marked.answer_digests.get(question) != counted.answer_digests.get(
            question
        ):
            warnings.append(f"{question} changed after marking")
    latest = find_latest(student.attempts)
    if latest and latest is not counted:
        outcome = "does not count" if latest.status == GRADED else f"failed ({latest.status})"
        warnings.append(f"the later attempt {latest.number} {outcome}; earlier marks are kept")
    for other in student.attempts:  # a file's time can be that of a download or a copy
        is_better = sum(other.scores.values()) > sum(counted.scores.values())
        if is_better and counted.scores and counted is latest and not counted.supersedes(other):
            warnings.append(f"attempt {other.number} has more marks; its file's time is earlier")
    if counted.scores and counted.status != GRADED:
        warnings.append(f"the regrade failed ({counted.status}); earlier marks are kept")
    if (selected := student.get_entry(ATTEMPT_COLUMN)) and not student.get_attempt(selected):
        warnings.append(f"there is no attempt {selected!r}")
    return warnings
