"""The checks that nbval cannot make: typed numbers, failed claims, figures and solutions."""

import hashlib
import re
from collections.abc import Iterator

from nbformat import NotebookNode

from partialout.book.prose import FAILURE_HEADING
from partialout.book.summary import SUMMARY_HEADING

from .normalization import FIGURE_LINK, normalize_chapter
from .notebooks import Chapter, find_calls, get_authored_cells, get_figure_metadata, get_tags
from .solutions import (
    EXERCISE_BOX,
    find_exercise_boxes,
    is_blank,
    is_problem,
    pair_solution_notebooks,
    split_solutions,
)
from .typed_numbers import find_visible_constants, validate_typed_numbers

CHECKSUM_KEY = "checksum"  # in the metadata of a stored output
MIN_ALT_WORD_COUNT = 8


def validate_chapter(chapter: Chapter) -> list[str]:
    """Return the errors in an executed chapter and its solutions."""
    errors = [f"{chapter.path.name}: {error}" for error in validate_exercises(chapter)]
    errors += validate_cells(chapter)
    if normalize_chapter(chapter) != chapter:
        errors.append(f"{chapter.path.name}: not in its stored form; run `make refresh`")
    return errors


def validate_exercises(chapter: Chapter) -> Iterator[str]:
    for kind, (boxes, notebook) in pair_solution_notebooks(chapter).items():
        titles, solutions = [box["title"] for box in boxes], split_solutions(notebook)
        if titles != list(solutions):
            yield f"the solutions' headings are {list(solutions)}, but the {kind} are {titles}"
        if sum(map(len, solutions.values())) != len(get_authored_cells(notebook)):
            yield f"each cell of the solutions to the {kind} must follow exactly one heading"
    titles = [box["title"] for box in find_exercise_boxes(chapter)]
    if len(set(titles)) != len(titles):
        yield f"the titles of exercises and problems must be unique; got {titles}"
    sequence = []
    for cell in chapter.text.cells:
        sequence += (
            ["blank"] if is_blank(cell) else ["box" for _ in EXERCISE_BOX.findall(cell.source)]
        )
    if sequence != ["box", "blank"] * len(titles):
        yield "each exercise must be followed by one empty code cell, before the next exercise"


def validate_cells(chapter: Chapter) -> Iterator[str]:
    """Yield each cell's errors. Only a problem may use a constant of the unpublished solutions."""
    published_cells = [*get_authored_cells(chapter.text), *get_authored_cells(chapter.solutions)]
    all_cells = [*published_cells, *get_authored_cells(chapter.problem_solutions)]
    published_constants = find_visible_constants(published_cells)
    all_constants = find_visible_constants(all_cells)
    for path, notebook in chapter.get_notebooks().items():
        is_published = notebook is not chapter.problem_solutions
        for number, cell in enumerate(notebook.cells, start=1):
            is_in_problem = not is_published or any(
                map(is_problem, EXERCISE_BOX.finditer(cell.source))
            )
            errors = [
                *validate_typed_numbers(
                    cell, all_constants if is_in_problem else published_constants
                ),
                *validate_outputs(cell),
                *validate_figure(cell),
                *validate_figure_links(cell, published_cells if is_published else all_cells),
            ]
            location = f"{path.parent.name}/{path.name}, cell {number} ({cell.source[:40]!r})"
            yield from (f"{location}: {error}" for error in errors)


def validate_outputs(cell: NotebookNode) -> Iterator[str]:
    if re.search("nbval|raises-exception|skip-execution", f"{get_tags(cell)} {cell.source}", re.I):
        yield "the cell is hidden from nbval"
    if cell.cell_type == "code" and not is_blank(cell) and cell.execution_count is None:
        yield "the cell has not been run"
    if find_calls(cell, "add_slide") and (
        find_calls(cell, "say", "ask") or get_figure_metadata(cell)
    ):
        yield "a cell that calls add_slide is removed from the page; give it a cell of its own"
    for output in cell.get("outputs", []):
        if output.output_type == "error" or output.get("name") == "stderr":
            yield f"an error or warning: {output.get('evalue') or output.get('text')}"
        if FAILURE_HEADING in (text := output.get("data", {}).get("text/markdown", "")):
            yield f"a claim failed: {text[text.index(FAILURE_HEADING) :]}"
        if "$$" in text:
            yield r"JupyterLab numbers every computed $$ equation (1); write $\displaystyle ...$"


def get_png_outputs(cell: NotebookNode) -> list[NotebookNode]:
    return [output for output in cell.get("outputs", []) if "image/png" in output.get("data", {})]


def compute_output_checksum(output: NotebookNode) -> str:
    """Hash an image, which nbval ignores, together with its summary, which nbval compares."""
    content = output.data["image/png"].strip() + output.data.get("text/plain", "")
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def validate_figure(cell: NotebookNode) -> Iterator[str]:
    bundles = [output.get("data", {}) for output in cell.get("outputs", [])]
    images = [data for data in bundles if any(mime_type.startswith("image/") for mime_type in data)]
    figure = get_figure_metadata(cell)
    if not images and not figure:
        return
    if len(images) != 1 or len(bundles) != 1:
        yield "a figure's cell must show that one figure and nothing else"
    if any(not data.get("text/plain", "").startswith(SUMMARY_HEADING) for data in images):
        yield "the figure has no summary; call setup() first"
    for output in get_png_outputs(cell):
        if output.metadata.get(CHECKSUM_KEY) != compute_output_checksum(output):
            yield "the checksum of the image and its summary does not match; run `make refresh`"
    if not figure.get("name", "").startswith("fig-") or not figure.get("caption"):
        yield "the figure needs a caption, and a name that starts with fig-"
    alt_text = figure.get("alt", "")
    if len(alt_text.split()) < MIN_ALT_WORD_COUNT or alt_text == figure.get("caption"):
        yield f"the figure needs alt text of {MIN_ALT_WORD_COUNT} words or more, unlike its caption"


def validate_figure_links(cell: NotebookNode, target_cells: list[NotebookNode]) -> Iterator[str]:
    for name in FIGURE_LINK.findall(cell.source):
        if not any(get_figure_metadata(target).get("name") == name for target in target_cells):
            yield f"no figure {name}"
