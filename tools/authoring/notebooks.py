"""The paths of the book's notebooks, and accessors for their cells."""

import ast
import base64
from dataclasses import dataclass, field
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_notebook

from partialout.book import questions

ROOT = Path(__file__).parents[2]
CHAPTERS = ROOT / "chapters"
README_FIGURE = ROOT / "docs" / "idea.png"
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


@dataclass
class Chapter:
    """A page's notebook and its two solution notebooks, which have no cells if they are absent."""

    path: Path
    text: NotebookNode
    solutions: NotebookNode  # of the exercises; published
    problem_solutions: NotebookNode = field(default_factory=new_notebook)

    def get_notebooks(self) -> dict[Path, NotebookNode]:
        """Return the notebooks that have cells, by path."""
        notebooks = [self.text, self.solutions, self.problem_solutions]
        pairs = zip(list_chapter_paths(self.path), notebooks, strict=True)
        return {path: notebook for path, notebook in pairs if notebook.cells}


def list_notebooks() -> list[Path]:
    """Return the notebooks that are pages of the book."""
    return sorted(CHAPTERS.glob("*.ipynb"))


def find_notebooks(
    prefixes: list[str], directory: Path = CHAPTERS, suffix: str = ".ipynb"
) -> list[Path]:
    """Return the files whose names start with one of `prefixes`, or every page if there is none."""
    paths = []
    for prefix in prefixes:
        if not (matches := sorted(directory.glob(f"{Path(prefix).stem}*{suffix}"))):
            raise SystemExit(f"No file in {directory} has a name that starts with {prefix}.")
        paths += matches
    return paths or list_notebooks()


def get_solutions_path(path: Path) -> Path:
    """The file's name differs from its chapter's, because a JupyterLab tab shows only the name."""
    return path.parent / "solutions" / f"solutions-{path.name}"


def list_chapter_paths(path: Path) -> list[Path]:
    """Return `path`, and the paths of its exercises' solutions and its problems' solutions."""
    return [path, get_solutions_path(path), path.parent / "problems" / f"problems-{path.name}"]


def read_notebook(path: Path) -> NotebookNode:
    return nbformat.read(path, as_version=4)


def load_chapter(path: Path) -> Chapter:
    _, *solution_paths = list_chapter_paths(path)
    solutions = [read_notebook(p) if p.exists() else new_notebook() for p in solution_paths]
    return Chapter(path, read_notebook(path), *solutions)


def get_tags(cell: NotebookNode) -> list[str]:
    return cell.metadata.get("tags", [])


def is_code_hidden(cell: NotebookNode) -> bool:
    """Return whether the site collapses or removes the cell's code."""
    return bool({"remove-cell", "remove-input", "hide-input"} & set(get_tags(cell)))


def get_authored_cells(notebook: NotebookNode) -> list[NotebookNode]:
    """Return the author's cells, without those that normalization derives from them."""
    return [cell for cell in notebook.cells if "derived" not in get_tags(cell)]


def create_derived_cell(source: str) -> NotebookNode:
    """Return a Markdown cell that only JupyterLab shows."""
    return new_markdown_cell(source, metadata={"tags": ["derived", "remove-cell"]})


def get_figure_metadata(cell: NotebookNode) -> dict[str, str]:
    """Return the `name`, `caption` and `alt` that the cell gives its figure, if it has one."""
    options = cell.metadata.get("mystnb", {})
    return {**options.get("figure", {}), **options.get("image", {})}


def questions_of(notebook: NotebookNode) -> list[NotebookNode]:
    """Return the questions: each has `text`, `choices` (`letter`, `text`, `reply`) and `answer`."""
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    key = questions.METADATA_KEY
    return [output.metadata[key] for output in outputs if key in output.get("metadata", {})]


def read_landing_figure() -> bytes:
    """Return the landing page's stored PNG, which the README shows too."""
    (cell,) = filter(get_figure_metadata, read_notebook(CHAPTERS / "index.ipynb").cells)
    return base64.b64decode(cell.outputs[0].data["image/png"])


def find_calls(cell: NotebookNode, *function_names: str) -> list[ast.Call]:
    nodes = ast.walk(ast.parse(cell.source)) if cell.cell_type == "code" else ()
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    return [call for call in calls if ast.unparse(call.func) in function_names]
