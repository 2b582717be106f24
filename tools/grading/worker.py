"""Run Otter on one notebook, in a process of its own, and write the outcome as JSON."""

import json
import sys
from pathlib import Path
from typing import Any

from nbclient.exceptions import DeadKernelError
from otter.api import grade_submission

from partialout.course.autograder.plugin import (
    STUDENT_CELL_KEY,
    find_missing_modules,
    iterate_cell_errors,
)

from ..authoring.kernel import use_socket_files
from .results import CRASHED, GRADED, MISSING_PACKAGE


def get_public_hints(test: Any) -> str:
    failed = [case for case in test.test_case_results if not case.passed]
    return "\n".join(case.message for case in failed if not case.test_case.hidden)


def run_autograder(notebook_path: str, autograder_zip: str) -> dict[str, Any]:
    try:
        results = grade_submission(notebook_path, autograder_zip, quiet=True)
    except DeadKernelError:
        return {"status": CRASHED, "reason": "Python stopped while running the notebook"}
    except Exception as error:  # student code can make Otter fail in any way
        return {"status": CRASHED, "reason": f"{type(error).__name__}: {error}"}
    status = GRADED
    reason = next((f"a cell raised {error}" for error in iterate_cell_errors(results.notebook)), "")
    if results.has_catastrophic_failure():
        reason = reason or "the notebook did not run to its end"
        return {"status": CRASHED, "reason": f"no results: {reason}"}
    scores = {name: test.score for name, test in sorted(results.results.items())}
    if modules := find_missing_modules(results):
        status = MISSING_PACKAGE
        reason = (
            f"the grader cannot import {', '.join(modules)}. Install it and grade again, or type "
            f"the marks; without it: {', '.join(f'{q} {score:g}' for q, score in scores.items())}"
        )
    return {
        "status": status,
        "reason": reason,
        "scores": scores,
        "passed": all(test.passed_all for test in results.results.values()),
        "report": results.summary(),
        "hints": {name: get_public_hints(test) for name, test in results.results.items()},
        "cells": [cell for cell in results.notebook.cells if cell.metadata.get(STUDENT_CELL_KEY)],
    }


if __name__ == "__main__":
    notebook_path, autograder_zip, outcome_path = sys.argv[1:]
    use_socket_files()
    Path(outcome_path).write_text(json.dumps(run_autograder(notebook_path, autograder_zip)))
