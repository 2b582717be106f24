"""Run the autograder on students' notebooks. Their code has the current user's permissions."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from partialout.course.autograder.scheme import Scheme, get_assignment_name, strip_variant
from partialout.course.autograder.written_answers import (
    extract_answers,
    extract_blocks,
    extract_outputs,
)
from partialout.course.identifiers import IDENTIFIER_LOG_VARIABLE

from ..assignments import paths
from .notebooks import read_notebook
from .results import (
    CRASHED,
    TIMED_OUT,
    UNREADABLE,
    WRONG_ASSIGNMENT,
    GradingResult,
    Work,
    hash_source,
)
from .submissions import Submission


class Grader:
    """Runs an autograder zip on submissions, each in its own process and temporary directory."""

    def __init__(self, autograder: Path, timeout: float = 300) -> None:
        self.autograder, self.timeout = autograder.resolve(), timeout
        self.scheme = Scheme.from_autograder(autograder)

    def grade_all(self, submissions: list[Submission], jobs: int = 2) -> Generator[GradingResult]:
        pool = ThreadPoolExecutor(jobs)
        try:
            yield from pool.map(self.grade, submissions)
        finally:
            pool.shutdown(cancel_futures=True)

    def grade(self, submission: Submission) -> GradingResult:
        chosen = submission.chosen
        result = GradingResult(
            submission.name,
            UNREADABLE,
            chosen.error_message,
            file=submission.file,
            modified_time=chosen.file.modified_time,
            siblings=submission.siblings,
            identifiers=[chosen.identifier] if chosen.identifier else [],
        )
        if chosen.error_message:
            return result
        notebook = read_notebook(chosen.file)
        result.digest = hash_source(extract_blocks(notebook.cells))
        is_inferred = not get_assignment_name(notebook) and chosen.assignment == strip_variant(
            self.scheme.name
        )
        if not is_inferred and (mismatch := self.scheme.describe_mismatch(chosen.assignment)):
            return replace(result, status=WRONG_ASSIGNMENT, reason=mismatch)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
            directory = Path(temporary)
            (directory / "submission.ipynb").write_text(json.dumps(notebook))
            (log := directory / "identifiers").touch()
            outcome = self.run_worker(directory)
            logged = log.read_text(encoding="utf-8", errors="replace").splitlines()
        if is_inferred and chosen.assignment != self.scheme.name:
            outcome["reason"] = f"it has no metadata to confirm its secret. {outcome['reason']}"
        # If the notebook did not finish, its written answers come from the saved cells.
        cells, questions = outcome.pop("cells", notebook.cells), self.scheme.written
        hints = outcome.pop("hints", {})
        result.work = Work(
            extract_answers(cells, questions), extract_outputs(cells, questions), hints
        )
        result.identifiers = list(filter(None, dict.fromkeys(logged or result.identifiers)))
        return replace(result, **outcome, notebook=extract_blocks(cells))

    def run_worker(self, directory: Path) -> dict:
        files = [
            directory / "submission.ipynb",
            self.autograder,
            outcome := directory / "outcome.json",
        ]
        with subprocess.Popen(
            [sys.executable, "-m", "tools.grading.worker", *files],
            cwd=paths.ROOT,
            env=create_environment(directory),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as worker:
            try:
                worker.wait(self.timeout)
            except subprocess.TimeoutExpired:
                kill_process_tree(psutil.Process(worker.pid))
                reason = f"still running after {self.timeout:g} seconds"
                return {"status": TIMED_OUT, "reason": reason}
        if worker.returncode:
            return {"status": CRASHED, "reason": "the grading process stopped"}
        return json.loads(outcome.read_text())


def kill_process_tree(worker: psutil.Process) -> None:
    """Kill the worker and all that it started: Jupyter puts a kernel outside its process group."""
    for process in [worker, *worker.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def create_environment(directory: Path) -> dict[str, str]:
    """Return the worker's environment: one thread, scratch files in `directory`, no secret."""
    scratch_variables = ["TMPDIR", "IPYTHONDIR", "JUPYTER_RUNTIME_DIR"]
    return {
        **{name: value for name, value in os.environ.items() if name != paths.SECRET_VARIABLE},
        **dict.fromkeys(scratch_variables, str(directory)),
        "JUPYTER_PATH": str(Path(sys.prefix, "share", "jupyter")),
        "OPENBLAS_NUM_THREADS": "1",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        IDENTIFIER_LOG_VARIABLE: str(directory / "identifiers"),
    }
