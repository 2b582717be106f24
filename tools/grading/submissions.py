"""Group the files of a class's directory or zip by student, and choose one notebook for each."""

import re
import unicodedata
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from partialout.course.autograder.scheme import strip_variant

from .archives import File, UnreadableError, expand_zips, list_directory, list_zip, wrap_path
from .lms_names import get_natural_sort_key, parse_lms_name
from .notebooks import detect_assignment, parse_identifier, read_notebook

RECEIPT = re.compile(r".*receipt.*|.*\.(txt|csv|yml|xml)|index\.html?", re.IGNORECASE)
TIME_TOLERANCE = 60  # seconds; files this close in time were copied together, not saved in turn


@dataclass(frozen=True)
class Candidate:
    """A file that may be a student's notebook, with what was parsed from it without running it."""

    file: File
    assignment: str = ""
    identifier: str = ""
    error_message: str = ""

    @property
    def parts(self) -> tuple[str, ...]:
        return self.file.path.parts


@dataclass(frozen=True)
class Submission:
    name: str
    chosen: Candidate
    notebook_count: int = 1
    siblings: frozenset[str] = frozenset()  # the other submissions in the same directory or zip

    @property
    def file(self) -> str:
        suffix = f" (of {self.notebook_count})" if self.notebook_count > 1 else ""
        return f"{self.chosen.file.path}{suffix}"


def find_submissions(path: Path, assignment: str) -> tuple[list[Submission], list[str]]:
    """Return the submissions at `path`, a class's or one student's, and the ignored files."""
    root = wrap_path(path, Path(path.resolve().name))
    try:
        files = list_directory(path) if path.is_dir() else list_zip(root, PurePosixPath())
    except Exception:  # not a zip, or a corrupt one; expand_zips reports which
        files = []
    if not path.is_dir() and (not root.is_zip or not files):
        candidates = list(map(inspect_file, expand_zips(root)))
        return [create_submission(root.path.name, candidates, assignment)], []
    candidates = [inspect_file(member) for file in files for member in expand_zips(file)]
    if is_one_student(root.path.name, candidates, assignment, is_zip=not path.is_dir()):
        return [create_submission(root.path.name, candidates, assignment)], []
    ignored = [each for each in candidates if len(each.parts) == 1 and is_receipt(each)]
    candidates = [each for each in candidates if each not in ignored]
    depth = 0 if path.is_dir() else count_enclosing_directories(candidates)
    submissions = list(split_by_student(candidates, depth, assignment))
    return submissions, [str(each.file.path) for each in ignored]


def inspect_file(file: File) -> Candidate:
    """Parse `file` if it is top-level or named like a notebook; a directory can hold thousands."""
    if not (file.is_notebook or file.error_message or len(file.path.parts) == 1):
        return Candidate(file, error_message="it holds no notebook")
    try:
        notebook = read_notebook(file)
    except UnreadableError as error:
        return Candidate(file, error_message=str(error))
    return Candidate(file, detect_assignment(notebook), parse_identifier(notebook))


def is_receipt(candidate: Candidate) -> bool:
    file = candidate.file
    is_unreadable = bool(candidate.error_message) and not file.is_notebook
    return is_unreadable and bool(RECEIPT.fullmatch(file.path.name))


def is_attempt(candidate: Candidate, assignment: str) -> bool:
    return strip_variant(candidate.assignment) == strip_variant(assignment)


def count_identifiers(candidates: list[Candidate], assignment: str) -> int:
    return len({each.identifier for each in candidates if is_attempt(each, assignment)} - {""})


def contains_class(candidates: list[Candidate], depth: int, assignment: str) -> bool:
    """Return whether there are several identifiers, or an LMS's names at `depth` or below."""
    readable = [each for each in candidates if not each.error_message or each.file.is_notebook]
    has_lms_names = any(parse_lms_name("/".join(each.parts[depth:])) for each in readable)
    return has_lms_names or count_identifiers(candidates, assignment) > 1


def is_one_student(name: str, candidates: list[Candidate], assignment: str, is_zip: bool) -> bool:
    """Return whether `name` is an LMS's name, the handed-out directory, or a zip of one attempt."""
    top_names = {each.parts[0] for each in candidates}
    if contains_class(candidates, 0, assignment) or any(map(parse_lms_name, top_names)):
        return False
    attempt_count = sum(is_attempt(each, assignment) for each in candidates)
    is_lms_name = bool(candidates and parse_lms_name(name))
    return is_lms_name or "partialout" in top_names or (is_zip and attempt_count <= 1)


def count_enclosing_directories(candidates: list[Candidate]) -> int:
    depth = 0
    while len({each.parts[depth] for each in candidates}) == 1:
        is_leaf = any(len(each.parts) == depth + 1 for each in candidates)
        if is_leaf or parse_lms_name(candidates[0].parts[depth]):
            break
        depth += 1
    return depth


def split_by_student(
    candidates: list[Candidate], depth: int, assignment: str
) -> Iterator[Submission]:
    """Yield a submission for each name at `depth`, recursing into any that holds a class."""
    groups: dict[Hashable, list[Candidate]] = {}
    for each in sorted(candidates, key=lambda each: each.parts):
        if len(each.parts) > depth + 1 or not is_receipt(each):
            lms_name = parse_lms_name(name := each.parts[depth])
            groups.setdefault(lms_name.student_key if lms_name else name, []).append(each)
    submissions: list[Submission] = []
    for group in groups.values():
        name = choose_candidate(group, assignment).parts[depth]
        if parse_lms_name(name) or not contains_class(group, depth + 1, assignment):
            submissions.append(create_submission(name, group, assignment))
        elif any(len(each.parts) == depth + 1 for each in group):  # a zip repeats a member name
            submissions += [create_submission(name, [each], assignment) for each in group]
        else:
            yield from split_by_student(group, depth + 1, assignment)
    names = frozenset(submission.name for submission in submissions)
    yield from (replace(each, siblings=names - {each.name}) for each in submissions)


def create_submission(name: str, candidates: list[Candidate], assignment: str) -> Submission:
    notebook_count = sum(each.file.is_notebook for each in candidates)
    normalized_name = unicodedata.normalize("NFC", name).strip() or "unnamed"
    return Submission(normalized_name, choose_candidate(candidates, assignment), notebook_count)


def choose_candidate(candidates: list[Candidate], assignment: str) -> Candidate:
    """Return the best match for `assignment`; break ties by LMS order, then time, then name."""

    def get_rank(each: Candidate) -> tuple[float, ...]:
        is_named = each.file.is_notebook or each.file.is_zip
        lms_name = parse_lms_name(str(each.file.path))
        sequence = lms_name.sequence if lms_name else 0
        is_readable = not each.error_message
        return is_attempt(each, assignment), bool(each.identifier), is_readable, is_named, sequence

    best_rank = max(map(get_rank, candidates))
    best = [each for each in candidates if get_rank(each) == best_rank]
    cutoff = max(each.file.modified_time for each in best) - TIME_TOLERANCE
    newest = [each for each in best if each.file.modified_time >= cutoff]
    return max(newest, key=lambda each: get_natural_sort_key(str(each.file.path)))
