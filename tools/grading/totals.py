"""Each student's total and feedback."""

from dataclasses import dataclass

from partialout.course.autograder.scheme import Scheme

from .gradebook import Gradebook
from .marks import (
    get_comment_column,
    get_effective_mark,
    list_mark_errors,
    list_warnings,
    parse_mark,
    sum_marks,
)
from .records import Student
from .results import Work
from .sheet import NAME_COLUMN, Sheet, read_sheet, write_sheet
from .storage import get_file_stem
from .table import get_identifier


@dataclass(frozen=True)
class Outcome:
    """A student's result. With a mark missing, `total` is None and `feedback` is empty."""

    student: Student
    total: float | None
    feedback: str
    to_do: list[str]


def compute_outcomes(gradebook: Gradebook) -> list[Outcome]:
    scheme, outcomes = gradebook.scheme, []
    for student in gradebook.read_record().listed_students:
        total = sum_marks(student, scheme.points)
        work = gradebook.load_work(student) or Work()
        feedback = "" if total is None else format_feedback(student, total, scheme, work)
        outcomes.append(Outcome(student, total, feedback, list_tasks(student, scheme)))
    return outcomes


def list_tasks(student: Student, scheme: Scheme) -> list[str]:
    """Return what the instructor has to complete or review for `student`."""
    tasks = list_mark_errors(student, scheme) + list_warnings(student, scheme)
    attempt, code_total = student.get_counted_attempt(), sum_marks(student, scheme.code)
    if attempt and not attempt.scores and code_total is None:
        tasks.insert(0, f"{attempt.status}: {attempt.reason}")
    if (typed := student.get_entry("total")) and code_total is not None:
        tasks.append(f"the table's total is {typed!r}, but its questions add up to {code_total:g}")
    return tasks


def format_feedback(student: Student, total: float, scheme: Scheme, work: Work) -> str:
    """Return marks, public hints and comments: no hidden test, guide or classmate's data."""
    lines = [scheme.title or scheme.name, student.name]
    lines.append(f"Total: {total:g} out of {sum(scheme.points.values()):g}")
    for question, max_points in scheme.points.items():
        mark = parse_mark(get_effective_mark(student, question))
        title = scheme.question_titles.get(question, question)
        lines += ["", f"{title}: {mark:g} out of {max_points:g}"]
        hint = work.hints.get(question) if mark < max_points else ""
        lines += filter(None, [hint, student.get_entry(get_comment_column(question))])
    return "\n".join(lines) + "\n"


def write_totals(gradebook: Gradebook, outcomes: list[Outcome]) -> None:
    """Write the table of totals, and a feedback file for each student who has a total."""
    paths, scheme = gradebook.paths, gradebook.scheme
    paths.handback.mkdir(exist_ok=True)
    for student in gradebook.read_record().students:  # also under former names and deleted rows
        for _, name in student.shown_values.get(NAME_COLUMN, []):
            (paths.handback / f"{get_file_stem(name)}.txt").unlink(missing_ok=True)
    totals = Sheet(delimiter=read_sheet(paths.table).delimiter)
    written_points = {question: scheme.points[question] for question in scheme.written}
    for outcome in outcomes:
        student = outcome.student
        path = paths.handback / f"{get_file_stem(student.name)}.txt"
        if outcome.feedback:
            path.write_text(outcome.feedback, encoding="utf-8", errors="backslashreplace")
        cells: dict[str, str | float | None] = {
            NAME_COLUMN: student.name,
            "identifier": get_identifier(student),
            "code": sum_marks(student, scheme.code),
            "written": sum_marks(student, written_points),
            "total": outcome.total,
            "out_of": sum(scheme.points.values()),
            "feedback": path.name if outcome.feedback else "",
            "to_do": "; ".join(outcome.to_do),
        }
        totals.update_row(totals.add_row(), cells)
    write_sheet(totals, paths.totals)
