"""Read a student's notebook, and detect its assignment and identifier without running it."""

import json
import re
from functools import cache
from typing import Any

import nbformat

from partialout.course.autograder.scheme import get_assignment_name
from partialout.course.autograder.written_answers import extract_blocks
from partialout.course.identifiers import normalize_identifier

from ..assignments import paths
from .archives import File, UnreadableError

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
IDENTIFIER_PATTERN = re.compile(r"""^identifier *= *(?:["'](.*?\S.*?)["']|(\d+))""", re.MULTILINE)


def read_notebook(file: File) -> nbformat.NotebookNode:
    """Parse `file`, replacing its kernel specification with this machine's."""
    try:
        stored = json.loads(file.read())
        cells = [add_missing_fields(cell) for cell in stored["cells"]]
        metadata = (stored.get("metadata") or {}) | {"kernelspec": KERNEL}
        notebook = nbformat.v4.to_notebook_json(
            {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
        )
        extract_blocks(notebook.cells)  # validates the cells
    except UnreadableError:
        raise
    except ValueError, KeyError, TypeError, AttributeError:
        raise UnreadableError("it is not a Jupyter notebook") from None
    except Exception as error:  # a damaged zip can fail in many ways
        raise UnreadableError(f"it cannot be opened: {error}") from None
    return notebook


def add_missing_fields(cell: dict[str, Any]) -> dict[str, Any]:
    """Return `cell` with defaults for the fields that some converters drop."""
    if cell["cell_type"] == "code":
        cell = {"outputs": [], "execution_count": None, **cell}
    return {"metadata": {}, "source": "", **cell}


def join_sources(notebook: nbformat.NotebookNode, cell_type: str) -> str:
    return "\n".join(cell.source for cell in notebook.cells if cell.cell_type == cell_type)


def find_headings(notebook: nbformat.NotebookNode) -> set[str]:
    return set(re.findall(r"^#+ (.*\S)", join_sources(notebook, "markdown"), re.MULTILINE))


@cache
def read_source_headings(name: str) -> set[str]:
    return find_headings(nbformat.read(paths.get_source_path(name), 4))


def detect_assignment(notebook: nbformat.NotebookNode) -> str:
    """Return the name in the metadata, or else the source that shares the most headings."""
    if name := get_assignment_name(notebook):
        return name
    shared = {
        name: len(find_headings(notebook) & read_source_headings(name))
        for name in paths.list_assignments()
    }
    best = [name for name, count in shared.items() if count == max(shared.values())]
    return best[0] if len(best) == 1 else ""


def parse_identifier(notebook: nbformat.NotebookNode) -> str:
    """Return the normalized literal assigned to `identifier`, or "" if there is none."""
    match = IDENTIFIER_PATTERN.search(join_sources(notebook, "code"))
    return normalize_identifier(match[1] or match[2]) if match else ""
