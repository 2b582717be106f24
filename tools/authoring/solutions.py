"""Exercises, problems and their solutions: how they run alone, and where the site shows them."""

import re

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from .dependencies import extract_dependencies
from .notebooks import Chapter, create_derived_cell, get_authored_cells

EXERCISE_BOX = re.compile(r"^:{3,}\{exercise\} (?P<title>.+)\n:label: (?P<label>\S+)", re.M)
PROBLEM_PREFIX = "pr-"  # of the label of an exercise box whose solution is not published
SOLUTION_HEADING = re.compile(r"\A## (.+)\n*")
SOLUTION_END_MARKER = "end of solution"
LABELLED_EQUATION = re.compile(r"^\$\$\n(?:(?!\$\$).*\n)+\$\$ \((?P<label>\S+)\)", re.M)
LABELLED_THEOREM = re.compile(r"^(:{3,})\{prf:\w+\}.*\n:label: (?P<label>\S+)\n(?:.*\n)*?\1$", re.M)
DEPENDENCY_HEADER = "# The chapter's code that these solutions use.\n# fmt: off\n# ruff: noqa"

type ExerciseBox = re.Match[str]  # with the groups `title` and `label`


def is_blank(cell: NotebookNode) -> bool:
    """Return whether `cell` is an empty code cell, which ends an exercise and holds the answer."""
    return cell.cell_type == "code" and not cell.source.strip()


def is_problem(box: ExerciseBox) -> bool:
    return box["label"].startswith(PROBLEM_PREFIX)


def find_exercise_boxes(chapter: Chapter) -> list[ExerciseBox]:
    """Return the exercises and the problems, in page order."""
    cells = get_authored_cells(chapter.text)
    return [box for cell in cells for box in EXERCISE_BOX.finditer(cell.source)]


def find_exercises(chapter: Chapter) -> list[ExerciseBox]:
    return [box for box in find_exercise_boxes(chapter) if not is_problem(box)]


def find_problems(chapter: Chapter) -> list[ExerciseBox]:
    return [box for box in find_exercise_boxes(chapter) if is_problem(box)]


def pair_solution_notebooks(chapter: Chapter) -> dict[str, tuple[list[ExerciseBox], NotebookNode]]:
    """Map "exercises" and "problems" to their boxes and the notebook that solves them."""
    return {
        "exercises": (find_exercises(chapter), chapter.solutions),
        "problems": (find_problems(chapter), chapter.problem_solutions),
    }


def split_solutions(solutions: NotebookNode) -> dict[str, list[NotebookNode]]:
    """Return the cells of each solution, by the title in its heading."""
    cells_by_title: dict[str, list[NotebookNode]] = {}
    cells: list[NotebookNode] = []
    for cell in get_authored_cells(solutions):
        if cell.cell_type == "markdown" and (heading := SOLUTION_HEADING.match(cell.source)):
            cells = cells_by_title[heading[1]] = []
        cells.append(cell)
    return cells_by_title


def get_code_sources(notebook: NotebookNode) -> list[str]:
    return [cell.source for cell in get_authored_cells(notebook) if cell.cell_type == "code"]


def build_header_cells(chapter: Chapter, solutions: NotebookNode, kind: str) -> list[NotebookNode]:
    """Return a title cell for `solutions`, and a cell with the chapter's code that they need.

    `kind` is "exercises" or "problems". An unchanged code cell keeps its stored outputs.
    """
    title = chapter.text.cells[0].source.splitlines()[0].lstrip("# ")
    title_cell = create_derived_cell(
        f"# Solutions: {title}\n\nThese are the solutions to the {kind} of "
        f"[the chapter](../{chapter.path.name}). They run by themselves: the folded cell below "
        "repeats the chapter's code that they use."
    )
    dependencies = extract_dependencies(get_code_sources(chapter.text), get_code_sources(solutions))
    source = f"{DEPENDENCY_HEADER}\n{dependencies}"
    stored_cells = [cell for cell in solutions.cells if cell.source == source]
    code_cell = stored_cells[0] if stored_cells else new_code_cell(source)
    code_cell.metadata.tags = ["derived", "hide-input"]
    return [title_cell, code_cell]


def quote_cited_blocks(chapter: Chapter, solutions: NotebookNode) -> list[NotebookNode]:
    """Return a cell with the equations and theorems that `solutions` cite, if they cite any.

    JupyterLab resolves a reference only within its own notebook.
    """
    solution_text = "\n".join(cell.source for cell in get_authored_cells(solutions))
    chapter_text = "\n".join(cell.source for cell in get_authored_cells(chapter.text))
    matches = [*LABELLED_EQUATION.finditer(chapter_text), *LABELLED_THEOREM.finditer(chapter_text)]
    blocks = [match[0] for match in matches if f"`{match['label']}`" in solution_text]
    # Drop an equation that is inside a quoted theorem.
    blocks = [block for block in blocks if sum(block in other for other in blocks) == 1]
    source = "\n\n".join(["## Quoted from the chapter", *blocks])
    return [create_derived_cell(source)] if blocks else []


def interleave_solutions(chapter: Chapter) -> list[NotebookNode]:
    """Return the page's cells, with each exercise's empty cell replaced by its solution."""
    cells_by_title = split_solutions(chapter.solutions)
    pending_boxes = find_exercise_boxes(chapter)
    page_cells = []
    for cell in get_authored_cells(chapter.text):
        if not is_blank(cell):
            page_cells.append(cell)
        elif pending_boxes and (box := pending_boxes.pop(0))["title"] in cells_by_title:
            page_cells += wrap_solution(cells_by_title[box["title"]], box["label"])
    return page_cells


def wrap_solution(cells: list[NotebookNode], label: str) -> list[NotebookNode]:
    """Put `cells` between a solution directive and an end marker, for tools/site/cells.py."""
    first_cell, *other_cells = cells
    text = SOLUTION_HEADING.sub("", first_cell.source)
    directive = f"::::::{{solution}} {label}\n:class: dropdown\n\n{text}\n::::::"
    end_marker = f"% {SOLUTION_END_MARKER}"
    return [new_markdown_cell(directive), *other_cells, new_markdown_cell(end_marker)]
