"""A Sphinx extension: execute the notebooks concurrently, where MyST-NB would do so serially."""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.errors import ExtensionError
from sphinx.util.typing import ExtensionMetadata

from ..authoring.kernel import execute_notebook
from .cells import load_with_solutions
from .figures import get_phone_directory
from .pages import ROOT

MAX_KERNEL_COUNT = 4
STARTUP_CODE = """import sys
sys.path.append({root!r})
from tools.site.phone_layout import install_display_hook
install_display_hook(get_ipython(), {phone_directory!r})"""


def execute_page(path: Path, startup_code: str, timeout: int) -> str:
    """Run `startup_code` and then the notebook at `path`. Return the notebook as JSON."""
    notebook = load_with_solutions(path)
    notebook.cells.insert(0, new_code_cell(startup_code))
    execute_notebook(notebook, path.parent, timeout)
    del notebook.cells[0]
    for cell in notebook.cells:  # an error while displaying a figure does not stop the notebook
        errors = [output for output in cell.get("outputs", []) if output.output_type == "error"]
        if errors and "raises-exception" not in cell.metadata.get("tags", []):
            raise RuntimeError("\n".join([cell.source, *errors[0].traceback]))
    return nbformat.writes(notebook)


class NotebookExecutor:
    """Submits every notebook before Sphinx reads the first, and supplies each one's result."""

    def __init__(self) -> None:
        self.pool = ThreadPoolExecutor(min(MAX_KERNEL_COUNT, os.process_cpu_count() or 1))
        self.futures: dict[str, Future[str]] = {}

    def submit_notebooks(self, app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
        phone_directory = str(get_phone_directory(app))
        startup_code = STARTUP_CODE.format(root=str(ROOT), phone_directory=phone_directory)
        timeout = app.config.nb_execution_timeout
        for docname in sorted(docnames):
            if (path := Path(env.doc2path(docname))).suffix == ".ipynb":
                self.futures[docname] = self.pool.submit(execute_page, path, startup_code, timeout)

    def replace_source(self, app: Sphinx, docname: str, source: list[str]) -> None:
        if future := self.futures.pop(docname, None):
            if error := future.exception():
                raise ExtensionError(f"{docname} failed to run: {error}")
            source[0] = future.result()

    def shut_down_pool(self, app: Sphinx, error: Exception | None) -> None:
        self.pool.shutdown(cancel_futures=True)


def install_executor(app: Sphinx, config: Config) -> None:
    if config.nb_execution_mode == "force":
        config.nb_execution_mode, executor = "off", NotebookExecutor()
        app.connect("env-before-read-docs", executor.submit_notebooks)
        app.connect("source-read", executor.replace_source, priority=100)
        app.connect("build-finished", executor.shut_down_pool)


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("config-inited", install_executor)
    return {"parallel_read_safe": False}
