"""Decide which student a grading result belongs to, and store it as one of their attempts."""

import re
from pathlib import PurePosixPath

from .lms_names import parse_lms_name
from .records import Attempt, Record, Student
from .results import GRADED, MISSING_PACKAGE, UNREADABLE, WRONG_ASSIGNMENT, GradingResult

MAX_REASON_LENGTH = 300


def match_student(record: Record, result: GradingResult) -> Student | None:
    """Return the student found by the first rule that finds one, preferring listed students.

    The rules are: the same notebook under the same name; the LMS's user id; the submission's
    name; and the identifier, if exactly one student in another directory or zip has it.
    """
    lms_name = parse_lms_name(result.submission)
    for students in (record.listed_students, record.students):
        eligible = [each for each in students if not has_other_lms_id(each, result)]
        same_file = [each for each in eligible if has_same_file(each, result)]
        same_user = [
            each
            for each in eligible
            if lms_name and lms_name.student_key in [name.student_key for name in each.lms_names]
        ]
        same_name = [each for each in eligible if has_same_name(each, result, record.assignment)]
        same_identifier = [
            each
            for each in eligible
            if each.identifiers & set(result.identifiers) and not is_sibling(each, result)
        ]
        if matches := same_file or same_user or same_name:
            # Format 2 could give one student several rows: prefer one that has been graded.
            return max(matches, key=lambda each: any(attempt.scores for attempt in each.attempts))
        if len(same_identifier) == 1:
            return same_identifier[0]
    return None


def has_other_lms_id(student: Student, result: GradingResult) -> bool:
    own = parse_lms_name(result.submission)
    return own is not None and any(
        name.system == own.system and name.user_id != own.user_id for name in student.lms_names
    )


def has_same_file(student: Student, result: GradingResult) -> bool:
    key = result.submission, result.digest
    return any((attempt.submission, attempt.digest) == key for attempt in student.attempts)


def has_same_name(student: Student, result: GradingResult, assignment: str) -> bool:
    """Return whether the names are equal and nothing indicates two students with one file name."""
    if result.submission not in get_names(student):
        return False
    if student.identifiers and result.identifiers:
        return bool(student.identifiers & set(result.identifiers))
    if PurePosixPath(result.submission).stem == assignment:  # every student was given this name
        return not any(attempt.digest for attempt in student.attempts)
    are_both_anonymous = not (student.identifiers or result.identifiers)
    are_both_attempts = result.status not in (UNREADABLE, WRONG_ASSIGNMENT) and any(
        attempt.is_for_assignment and attempt.digest for attempt in student.attempts
    )
    return not (are_both_anonymous and are_both_attempts and ".ipynb" in result.submission.lower())


def get_names(student: Student) -> set[str]:
    """Return the row's name and its submissions' names, without format 2's directory prefixes."""
    names = {student.name, *(attempt.submission for attempt in student.attempts)}
    return {name.rpartition("/")[2] for name in names}


def is_sibling(student: Student, result: GradingResult) -> bool:
    """Return whether `student` has a submission beside `result`'s, under an unrelated name."""
    siblings = get_names(student) & result.siblings
    return any(not are_name_variants(name, result.submission) for name in siblings)


def are_name_variants(first: str, second: str) -> bool:
    """Return whether one name's words start with the other's, as "ann-late" does with "ann"."""
    words = [re.findall(r"[^\W_]+", PurePosixPath(name).stem.lower()) for name in (first, second)]
    return all(a == b for a, b in zip(*words, strict=False))


def store_attempt(student: Student, result: GradingResult) -> tuple[Attempt, bool]:
    """Add or update the attempt for `result`; return it, and whether `result` replaced its work.

    A regrade that fails updates the status and keeps the earlier scores.
    """
    attempt = next((each for each in student.attempts if is_same_attempt(each, result)), None)
    if attempt is None:
        number = len(student.attempts) + 1
        attempt = Attempt(
            number=number,
            submission=result.submission,
            file=result.file,
            digest=result.digest,
            modified_time=result.modified_time,
            work_stem=f"{student.id}-{number}",
        )
        student.attempts.append(attempt)
    # A copy or a second download has a later time, so the earliest is the best estimate.
    attempt.modified_time = min(attempt.modified_time, result.modified_time)
    attempt.status, attempt.reason = result.status, shorten_reason(result.reason)
    if attempt.scores and result.status not in (GRADED, MISSING_PACKAGE):
        return attempt, False
    attempt.scores = result.scores if result.status == GRADED else {}
    attempt.identifiers = result.identifiers
    attempt.answer_digests = result.work.hash_answers() if result.work else {}
    return attempt, True


def is_same_attempt(attempt: Attempt, result: GradingResult) -> bool:
    """Compare contents. A notebook that is uploaded again to an LMS is a new attempt."""
    old, new = attempt.lms_name, parse_lms_name(result.file) or parse_lms_name(result.submission)
    if (old and old.text) != (new and new.text) or attempt.digest != result.digest:
        return False
    is_unreadable = not result.digest
    return not is_unreadable or (attempt.submission == result.submission and not attempt.scores)


def shorten_reason(reason: str) -> str:
    return " ".join(reason.split())[:MAX_REASON_LENGTH]
