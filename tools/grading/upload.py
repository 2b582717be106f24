"""Write the marks file and the feedback zip that Canvas or Moodle imports."""

import csv
import io
import re
import unicodedata
import zipfile
from collections import defaultdict
from pathlib import Path

import nbformat

from .gradebook import Gradebook
from .marks import normalize_number
from .records import Student
from .rosters import Member, Roster
from .sheet import Row
from .storage import write_atomically
from .table import get_identifier
from .totals import Outcome


def write_upload(gradebook: Gradebook, roster: Roster, outcomes: list[Outcome]) -> list[str]:
    """Write both files for the students who have a total; return the lines of a report.

    Other students' rows and other assignments' columns are omitted, so an import cannot revert
    marks that were entered in the LMS after the export.
    """
    pairs, report = match_outcomes(roster, outcomes)
    max_points = sum(gradebook.scheme.points.values())
    scale = (roster.max_points or max_points) / max_points
    marks, feedback_files = [], {}
    for member, outcome in pairs:
        old = normalize_number(roster.sheet.get_cell(member.row, roster.mark_column))
        if outcome.total is None or old.upper() == "EX":
            reason = "has no total yet" if outcome.total is None else "is excused"
            report.append(f"Not uploaded: {member.name} {reason}")
            continue
        marks.append((member, new := f"{round(outcome.total * scale, 2):g}"))
        if old not in ("", "-", new):
            report.append(f"Replaces a mark: {member.name}, {old} -> {new}")
        if name := get_feedback_name(roster.system, member, outcome.student):
            feedback_files[name] = encode_feedback(name, outcome.feedback)
        else:
            report.append(f"Hand back by yourself: {member.name} has no file in the LMS")
    write_marks(gradebook.paths.upload, roster, marks)
    with zipfile.ZipFile(gradebook.paths.feedback_zip, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in feedback_files.items():
            archive.writestr(name, content)
    scaling = f", scaled from {max_points:g} to {roster.max_points:g}" if scale != 1 else ""
    return [
        *report,
        f"Marks for {len(marks)} of {len(roster.members)} in {roster.mark_column!r}, "
        f"out of {max_points * scale:g}{scaling}: {gradebook.paths.upload}",
        f"Feedback for {len(feedback_files)}: {gradebook.paths.feedback_zip}",
    ]


def match_outcomes(
    roster: Roster, outcomes: list[Outcome]
) -> tuple[list[tuple[Member, Outcome]], list[str]]:
    """Return the one-to-one matches, and a line for each member or outcome without one."""
    outcomes_by_member, pairs, report = defaultdict(list), [], []
    for outcome in outcomes:
        if len(members := find_members(roster, outcome.student)) == 1:
            outcomes_by_member[id(members[0])].append(outcome)
        else:
            identifier = get_identifier(outcome.student)
            report.append(f"No student: {outcome.student.name} (identifier {identifier!r})")
    for member in roster.members:
        matches = outcomes_by_member[id(member)]
        completed = [outcome for outcome in matches if outcome.total is not None]
        if not matches:
            report.append(f"No submission: {member.name}")
        elif len(completed) > 1:
            names = " and ".join(outcome.student.name for outcome in completed)
            report.append(f"Not uploaded: {member.name} matches {names}; delete or correct a row")
        else:
            pairs.append((member, (completed or matches)[0]))
    return pairs, report


def find_members(roster: Roster, student: Student) -> list[Member]:
    """Match by the LMS's id or name in the student's files, and otherwise by the identifier."""
    lms_names = [name for name in student.lms_names if name.system == roster.system]
    user_ids = {name.user_id for name in lms_names}
    if user_ids and any(member.user_id for member in roster.members):
        return [member for member in roster.members if member.user_id in user_ids]
    labels = {split_name(name.label) for name in lms_names}
    same_name = [member for member in roster.members if split_name(member.name) in labels]
    if len(same_name) == 1:
        return same_name
    identifier = unicodedata.normalize("NFKC", get_identifier(student)).casefold()
    return [member for member in same_name or roster.members if identifier in member.logins]


def split_name(name: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", name).casefold()))


def write_marks(path: Path, roster: Roster, marks: list[tuple[Member, str]]) -> None:
    """Write comma-separated UTF-8, with the export's own text in every cell but the mark."""
    output = io.StringIO()
    writer = csv.DictWriter(output, roster.upload_columns)
    writer.writeheader()
    rows: list[tuple[Row, dict[str, str]]] = [(row, {}) for row in roster.leading_rows]
    rows += [(member.row, {roster.mark_column: mark}) for member, mark in marks]
    for row, new_cells in rows:
        cells = {column: roster.sheet.get_cell(row, column) for column in roster.upload_columns}
        writer.writerow(cells | new_cells)
    write_atomically(path, output.getvalue())


def get_feedback_name(system: str, member: Member, student: Student) -> str:
    """Return the name under which the LMS attaches a file to the submission, or "" if none."""
    names = [name for name in student.lms_names if name.system.startswith(system)]
    if system == "canvas":  # needs the id of a file in the student's latest upload
        latest = max(names, key=lambda name: name.file_id, default=None)
        return latest.text if latest and latest.file_id else ""
    user_id = member.user_id or (names[0].user_id if names else "")
    label = re.sub(r"[\W_]+", " ", member.name).strip()  # Moodle splits the name at underscores
    return f"{label}_{user_id}_assignsubmission_file_feedback.txt" if user_id else ""


def encode_feedback(name: str, feedback: str) -> bytes:
    """Match the file type of `name`, since Canvas shows the file under the submission's name."""
    content = feedback.encode(errors="backslashreplace")
    if name.lower().endswith(".ipynb"):
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_raw_cell(content.decode())])
        return nbformat.writes(notebook).encode()
    if name.lower().endswith(".zip"):
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            archive.writestr("feedback.txt", content)
        return buffer.getvalue()
    return content
