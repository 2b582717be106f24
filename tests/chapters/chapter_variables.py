"""Compute a stored chapter's variables in this process, without a kernel."""

from types import SimpleNamespace

from tools.authoring.dependencies import extract_dependencies
from tools.authoring.notebooks import find_notebooks, read_notebook


def compute_variables(chapter_name, names):
    """Run the statements of a chapter that the comma-separated `names` depend on."""
    (path,) = find_notebooks([chapter_name])
    sources = [cell.source for cell in read_notebook(path).cells if cell.cell_type == "code"]
    namespace = {}
    exec(extract_dependencies(sources, [names]).replace("\nsetup()", ""), namespace)
    return SimpleNamespace(**namespace)
