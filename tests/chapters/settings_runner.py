"""Run chapters and their solutions in a real kernel, with other values for their settings."""

import re
from dataclasses import dataclass

from nbformat.v4 import new_code_cell, new_notebook

from partialout.book.prose import FAILURE_HEADING
from tools.authoring.kernel import execute_notebook
from tools.authoring.notebooks import CHAPTERS, find_notebooks, load_chapter
from tools.authoring.solutions import get_code_sources

# Clear the previous run's variables. Figures are built and summarized, but not rendered.
RESET_KERNEL = (
    "%reset -f\nget_ipython().display_formatter.active_types = ['text/plain', 'text/markdown']"
)


@dataclass(frozen=True)
class ChapterRun:
    """The outputs of one run, in cell order."""

    outputs: list

    @property
    def prose(self):
        """The Markdown that `say` and `ask` displayed."""
        bundles = [output.get("data", {}) for output in self.outputs]
        return "\n".join(bundle.get("text/markdown", "") for bundle in bundles)

    @property
    def plain_text(self):
        """Printed text, the values of cells, and figure summaries."""
        return "\n".join(
            output.get("text") or output.data.get("text/plain", "") for output in self.outputs
        )

    @property
    def warnings(self):
        """The texts written to stderr."""
        return [output.text for output in self.outputs if output.get("name") == "stderr"]

    @property
    def failed_claims(self):
        """One note for each `say` or `ask` that has a false claim."""
        return re.findall(f"{FAILURE_HEADING}.*", self.prose)


def apply_settings(sources, settings):
    """Return `sources` with each line `name = ...` assigning `settings[name]` instead."""
    for name, value in settings.items():
        assignment = re.compile(rf"^{name} = .*$", re.M)
        count = len(assignment.findall("\n".join(sources)))
        assert count == 1, f"Expected one line `{name} = ...`; found {count}."
        sources = [assignment.sub(f"{name} = {value!r}", source) for source in sources]
    return sources


def build_cells(chapter_name, settings, include_solutions):
    (path,) = find_notebooks([chapter_name])
    chapter = load_chapter(path)
    sources = get_code_sources(chapter.text)
    if include_solutions:
        sources += get_code_sources(chapter.solutions)
    return [new_code_cell(source) for source in [RESET_KERNEL, *apply_settings(sources, settings)]]


def run_with_settings(runs, include_solutions=True):
    """Execute `runs` in one kernel, so that libraries are imported once. An exception stops all.

    Args:
        runs: Maps a run's name to the start of a chapter's file name and its new settings, as in
            `{"faster growth": ("14", {"growth": 3})}`.
        include_solutions: Whether the exercises' solutions run after each chapter.

    Returns:
        A `ChapterRun` for each name in `runs`.
    """
    cells_by_run = {name: build_cells(*run, include_solutions) for name, run in runs.items()}
    notebook = new_notebook()
    notebook.cells = [cell for cells in cells_by_run.values() for cell in cells]
    execute_notebook(notebook, CHAPTERS)
    return {
        name: ChapterRun([output for cell in cells for output in cell.outputs])
        for name, cells in cells_by_run.items()
    }
