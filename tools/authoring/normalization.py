"""The canonical form in which notebooks are stored.

JupyterLab scrolls reliably only to a cell's id. So the cell of a figure has the figure's name as
its id, the first cell of a solution has its exercise's label, and links point to those.
"""

import copy
import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator

import nbformat
from nbformat import NotebookNode

from .citations import link_citations_to_entries
from .notebooks import (
    METADATA,
    Chapter,
    create_derived_cell,
    find_calls,
    get_authored_cells,
    get_figure_metadata,
    get_solutions_path,
    get_tags,
    is_code_hidden,
)
from .solutions import (
    build_header_cells,
    find_exercise_boxes,
    interleave_solutions,
    is_blank,
    is_problem,
    pair_solution_notebooks,
    quote_cited_blocks,
    split_solutions,
)

FIGURE_LINK = re.compile(r"\[Figure[ \d.]*\]\((?:[\w./-]+#cell-id=|#)(fig-[\w-]+)\)")
PAGE_LINK = re.compile(r"\]\((?=[\w-]+\.(?:ipynb|md)(?!#cell-id)[#)])")
PROBLEM_NOTE = "This is a problem, so it has no published solution. Work in the cell below."
USAGE_NOTE = (
    "*To run this page, choose **Run > Run All Cells**. A grey bar that ends in ••• is folded "
    "code, and a click opens it. Bars such as `say(` write the text under them from the current "
    "results, so you can read on without opening them.*"
)


def normalize_chapter(chapter: Chapter) -> Chapter:
    """Return a copy with its figure numbers, captions, links, cell metadata and ids derived."""
    chapter = copy.deepcopy(chapter)
    unpublished = [get_figure_metadata(c).get("name") for c in chapter.problem_solutions.cells]
    labels = dict.fromkeys(filter(None, unpublished), "Figure") | number_figures(chapter)
    resolve_figure_links(chapter, labels)
    resolve_citation_links(chapter)
    for kind, (_, solutions) in pair_solution_notebooks(chapter).items():
        if cells := list(insert_captions(get_authored_cells(solutions), labels)):
            for cell in cells:  # the solutions are in a subdirectory
                cell.source = PAGE_LINK.sub("](../", cell.source)
            header_cells = build_header_cells(chapter, solutions, kind)
            solutions.cells = [*header_cells, *cells, *quote_cited_blocks(chapter, solutions)]
    captioned_cells = insert_captions(get_authored_cells(chapter.text), labels)
    title_cell, *other_cells = insert_solution_links(captioned_cells, chapter)
    chapter.text.cells = [title_cell, create_derived_cell(USAGE_NOTE), *other_cells]
    for notebook in chapter.get_notebooks().values():
        notebook.metadata, notebook.nbformat_minor = nbformat.from_dict(METADATA), 5
        for cell in notebook.cells:
            normalize_cell_metadata(cell)
    assign_cell_ids(chapter)
    return chapter


def number_figures(chapter: Chapter) -> dict[str, str]:
    """Map each figure's name to the label that Sphinx will give it, such as "Figure 2.1"."""
    figures = map(get_figure_metadata, interleave_solutions(chapter))
    names = [figure["name"] for figure in figures if "name" in figure]
    if not (chapter_number := chapter.path.name[:2]).isdigit():
        return dict.fromkeys(names, "Figure")
    return {name: f"Figure {int(chapter_number)}.{i}" for i, name in enumerate(names, start=1)}


def resolve_figure_links(chapter: Chapter, labels: dict[str, str]) -> None:
    """Write each figure link's label and notebook path, since JupyterLab can derive neither."""
    notebooks = chapter.get_notebooks()
    path_by_figure = {
        get_figure_metadata(cell).get("name"): path
        for path, notebook in notebooks.items()
        for cell in notebook.cells
    }
    for path, notebook in notebooks.items():
        for cell in get_authored_cells(notebook):
            for link in FIGURE_LINK.finditer(cell.source):
                name = link[1]
                target = path_by_figure.get(name, path).relative_to(path.parent, walk_up=True)
                text = f"[{labels.get(name, 'Figure')}]({target.as_posix()}#cell-id={name})"
                cell.source = cell.source.replace(link[0], text)


def resolve_citation_links(chapter: Chapter) -> None:
    for notebook in chapter.get_notebooks().values():
        prefix = "" if notebook is chapter.text else "../"
        for cell in get_authored_cells(notebook):
            cell.source = link_citations_to_entries(cell.source, prefix)


def insert_captions(cells: list[NotebookNode], labels: dict[str, str]) -> Iterator[NotebookNode]:
    """Follow each figure with a caption cell, since JupyterLab does not show cell metadata."""
    for cell in cells:
        yield cell
        figure = get_figure_metadata(cell)
        if "caption" in figure and (name := figure.get("name", "")) in labels:
            yield create_derived_cell(f"**{labels[name]}.** {figure['caption'].strip()}")


def insert_solution_links(
    cells: Iterable[NotebookNode], chapter: Chapter
) -> Iterator[NotebookNode]:
    """Precede an exercise's empty cell with a link to its solution, and a problem's with a note."""
    pending_boxes = find_exercise_boxes(chapter)
    solutions_url = get_solutions_path(chapter.path).relative_to(chapter.path.parent).as_posix()
    for cell in cells:
        if is_blank(cell) and pending_boxes:
            box = pending_boxes.pop(0)
            url = f"{solutions_url}#cell-id={box['label']}"
            exercise_note = f"Work in the cell below, and then read [the solution]({url})."
            yield create_derived_cell(PROBLEM_NOTE if is_problem(box) else exercise_note)
        yield cell


def assign_cell_ids(chapter: Chapter) -> None:
    """Give each cell a deterministic id, so that an unchanged chapter is stored with no diff."""
    for notebook in chapter.get_notebooks().values():
        occurrences: Counter[str] = Counter()
        for cell in notebook.cells:
            occurrences[cell.source] += 1
            digest = hashlib.sha256(f"{occurrences[cell.source]}{cell.source}".encode()).hexdigest()
            cell.id = get_figure_metadata(cell).get("name", digest[:8])
    for boxes, solutions in pair_solution_notebooks(chapter).values():
        cells_by_title = split_solutions(solutions)
        for box in boxes:
            if box["title"] in cells_by_title:
                cells_by_title[box["title"]][0].id = box["label"]


def normalize_cell_metadata(cell: NotebookNode) -> None:
    """Hide the code of generated text, and collapse in JupyterLab all code that the site hides."""
    metadata = {key: cell.metadata[key] for key in ("tags", "mystnb") if cell.metadata.get(key)}
    cell.metadata = nbformat.from_dict(metadata)
    if find_calls(cell, "say", "ask") and "remove-input" not in get_tags(cell):
        cell.metadata.tags = [*get_tags(cell), "remove-input"]
    if find_calls(cell, "add_slide"):
        cell.metadata.tags = ["remove-cell"]
    if cell.cell_type == "code" and is_code_hidden(cell):
        cell.metadata.jupyter = {"source_hidden": True}
