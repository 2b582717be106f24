"""The Otter plugin: validates the assignment name, retests the final state, and reports answers."""

import re
from collections.abc import Iterator
from html import escape
from typing import Any

import nbformat
from otter.plugins import AbstractOtterPlugin
from otter.run.run_autograder.utils import OtterRuntimeError

from ..packages import PACKAGE_NOTICE
from .scheme import Scheme, get_assignment_name
from .written_answers import extract_answers, render_blocks

FINAL_CELL = "from partialout.course import grader\ngrader.grade_final_state()"
STUDENT_CELL_KEY = "student"  # cell metadata that distinguishes the student's cells from Otter's
MISSING_MODULE = re.compile(r"No module named '([\w.]+)'|Missing optional dependency '([\w.]+)'")


class CoursePlugin(AbstractOtterPlugin):
    def before_execution(self, notebook: Any) -> Any:
        scheme = Scheme(**self.plugin_config)
        if mismatch := scheme.describe_mismatch(get_assignment_name(notebook) or scheme.name):
            raise OtterRuntimeError(mismatch)
        # Students see this output, so use the saved cells: an executed cell could print the key.
        answers = extract_answers(notebook.cells, scheme.written)
        self.answers_html = "".join(
            f"<h3>{escape(question['title'])} ({question['points']:g} marks)</h3>"
            + (render_blocks(answers.get(name, [])) or "<p>No answer was found.</p>")
            for name, question in scheme.written.items()
        )
        for cell in notebook.cells:
            cell.metadata[STUDENT_CELL_KEY] = True
        notebook.cells.append(nbformat.v4.new_code_cell(FINAL_CELL))
        return notebook

    def after_grading(self, results: Any) -> None:
        warning = ""
        if find_missing_modules(results):  # names are omitted: a test's message could leak in one
            warning = (
                "<p><b>This notebook imports a package that the grader lacks, so its score may be "
                f"too low.</b> {escape(PACKAGE_NOTICE)}</p>"
            )
        results.set_output(warning + self.answers_html)


def iterate_cell_errors(notebook: Any) -> Iterator[str]:
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if output.output_type == "error":
                yield f"{output.ename}: {output.evalue}"


def find_missing_modules(results: Any) -> list[str]:
    """Return the modules whose import failed in a cell, or in a function that a test called."""
    cases = [case for test in results.results.values() for case in test.test_case_results]
    messages = [*iterate_cell_errors(results.notebook), *(case.message or "" for case in cases)]
    return sorted({match[1] or match[2] for match in MISSING_MODULE.finditer("\n".join(messages))})
