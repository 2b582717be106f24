"""Parse an assignment's questions from its source, with their points as Otter resolves them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from otter.test_files.exception_test import ExceptionTestFile

from partialout.course.autograder.scheme import Scheme, WrittenQuestion

NO_POINTS = '""" # BEGIN TEST CONFIG\npoints: 0\n"""  # END TEST CONFIG\n'


class SourceError(ValueError):
    """An assignment's source is invalid, or its solution fails a test."""


def iterate_questions(notebook: Any) -> Iterator[tuple[dict[str, Any], list[Any], str]]:
    """Yield each question's settings, its cells, and the last heading before its end."""
    for i, cell in enumerate(notebook.cells):
        if is_marker(cell, "BEGIN QUESTION"):
            rest = notebook.cells[i + 1 :]
            end = next(j for j, other in enumerate(rest) if is_marker(other, "END QUESTION"))
            headings = find_headings(notebook.cells[: i + 1 + end])
            yield yaml.safe_load(cell.source), rest[:end], headings[-1] if headings else ""


def find_headings(cells: list[Any]) -> list[str]:
    text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    return re.findall(r"^##? (.*\S)", text, re.MULTILINE)


def is_marker(cell: Any, marker: str) -> bool:
    return cell.cell_type == "raw" and bool(re.match(rf"#\s*{marker}", cell.source, re.IGNORECASE))


def zero_public_test_points(notebook: Any) -> None:
    """Set public tests to 0 points, or Otter gives them a share of the question's points."""
    for settings, cells, _ in iterate_questions(notebook):
        if "points" in settings and any("hidden: true" in cell.source for cell in cells):
            for cell in cells:
                if cell.cell_type == "code" and cell.source.startswith("def check_"):
                    cell.source = NO_POINTS + cell.source


def parse_written_question(settings: dict[str, Any], cells: list[Any]) -> WrittenQuestion:
    """The Markdown before the first marker is the prompt, and that in a solution is the guide."""
    prompt: list[str] = []
    guide: list[str] = []
    target = prompt
    for cell in cells:
        if cell.cell_type == "raw":
            target = guide if is_marker(cell, "BEGIN SOLUTION") else []
        elif cell.cell_type == "markdown":
            target.append(cell.source)
    heading = re.match(r"#+ (.*)", text := "\n\n".join(prompt))
    return {
        "title": heading[1] if heading else settings["name"],
        "prompt": text[heading.end() :].strip() if heading else text,
        "guide": "\n\n".join(guide),
        "points": settings.get("points") or 0,
    }


def read_code_points(file: Path, declared_points: float | None) -> float:
    test = ExceptionTestFile.from_file(str(file))
    if declared_points is not None and abs(declared_points - test.possible) > 1e-4:
        raise SourceError(
            f"{test.name} has {declared_points} points, but its tests carry {test.possible:g}"
        )
    return round(test.possible, 5)


def parse_scheme(notebook: Any, name: str, tests: Path) -> Scheme:
    """Return the marking scheme; raise SourceError if a question's points cannot be earned."""
    scheme = Scheme(name, {}, {}, title=next(iter(find_headings(notebook.cells)), name))
    for settings, cells, heading in iterate_questions(notebook):
        question, declared_points = settings["name"], settings.get("points")
        has_tests = (file := tests / f"{question}.py").exists()
        if question in scheme.points:
            raise SourceError(f"two questions are named {question}")
        scheme.question_titles[question] = heading or question
        if settings.get("manual"):
            if has_tests or not declared_points:
                raise SourceError(f"{question} is marked by hand, so it needs points and no tests")
            scheme.written[question] = parse_written_question(settings, cells)
        elif has_tests:
            scheme.code[question] = read_code_points(file, declared_points)
        else:
            raise SourceError(f"{question} has no tests; add some, or set `manual: true`")
    return scheme
