"""A Sphinx extension: nest each solution under its exercise, and fail on a false claim."""

import json
import re
from pathlib import Path

import nbformat
from docutils import nodes
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.errors import ExtensionError
from sphinx.util.typing import ExtensionMetadata
from sphinx_exercise.nodes import solution_node

from partialout.book.prose import FAILURE_HEADING

from ..authoring.citations import link_citations_to_page
from ..authoring.notebooks import Chapter, get_authored_cells, get_tags, load_chapter
from ..authoring.solutions import SOLUTION_END_MARKER, interleave_solutions

CELL_LINK = re.compile(r"\]\([\w./-]+#cell-id=")


def load_with_solutions(path: Path) -> NotebookNode:
    """Return a chapter followed by its exercises' solutions, to be run in one kernel."""
    chapter = load_chapter(path)
    for cell in get_authored_cells(chapter.solutions):
        cell.metadata.tags, cell.id = [*get_tags(cell), "solution"], f"solution-{cell.id}"
        chapter.text.cells.append(cell)
    return chapter.text


def insert_solutions(app: Sphinx, docname: str, source: list[str]) -> None:
    """Move each solution to its exercise, and convert JupyterLab's links to Sphinx's."""
    if (path := Path(app.env.doc2path(docname))).suffix != ".ipynb":
        return
    notebook = nbformat.reads(source[0], as_version=4)
    executed_cells = [cell for cell in notebook.cells if "solution" in get_tags(cell)]
    notebook.cells = [cell for cell in notebook.cells if "solution" not in get_tags(cell)]
    solutions_json = json.dumps({"cells": executed_cells or load_chapter(path).solutions.cells})
    solutions = nbformat.from_dict(json.loads(solutions_json.replace("](../", "](")))
    notebook.cells = interleave_solutions(Chapter(path, notebook, solutions))
    source[0] = CELL_LINK.sub("](#", link_citations_to_page(nbformat.writes(notebook)))


def nest_solution_cells(app: Sphinx, doctree: nodes.document) -> None:
    """Move the nodes between a solution and its end marker into the solution."""
    for solution in list(doctree.findall(solution_node)):
        siblings = solution.parent.children
        for node in siblings[siblings.index(solution) + 1 :]:
            solution.parent.remove(node)
            if isinstance(node, nodes.comment) and node.astext().strip() == SOLUTION_END_MARKER:
                break
            solution[-1].append(node)


def validate_claims(app: Sphinx, doctree: nodes.document) -> None:
    for quote in doctree.findall(nodes.block_quote):
        if FAILURE_HEADING in quote.astext():
            raise ExtensionError(f"{app.env.docname}: {quote.astext()}")


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("source-read", insert_solutions, priority=200)
    app.connect("doctree-read", nest_solution_cells, priority=100)
    app.connect("doctree-read", validate_claims)
    return {"parallel_read_safe": True}
