"""Running a question's tests with Otter, and showing the hint without the test's code."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

from .packages import PACKAGE_NOTICE, find_unsupported_imports

TEST_DIRECTORY = Path("tests")
UNDEFINED_NAME_HINT = (
    "It is too early for this check: there is no {} yet. Run the cells above it first. "
    "If you have, see that you kept the name that the question gives."
)
UNFINISHED_ANSWER_HINT = (
    "It may be too early for this check. Has every answer that this one uses been written, "
    "with a `return` if it is a function, and has its cell been run?"
)
UNSUPPORTED_IMPORT_HINT = (
    "This notebook has imported {}, so the grader could not run it. {} Remove the import and the "
    "code that needs it, then restart the kernel and run the cells again."
)


@dataclass
class CheckReport:
    """The hints from a check, with text and HTML representations for a notebook."""

    question: str
    hints: list[str]

    def __repr__(self) -> str:
        if not self.hints:
            return f"{self.question}: the check passed."
        return "\n\n".join(f"{self.question}: {format_hint}" for format_hint in self.hints)

    def _repr_html_(self) -> str:
        colour = "#d55e00" if self.hints else "#009e73"
        style = f"border-left: 3px solid {colour}; padding-left: 1em; white-space: pre-wrap"
        return f'<div style="{style}">{escape(repr(self))}</div>'


def check(question: str) -> CheckReport:
    """Try the notebook's answer to a question on the public examples."""
    file = TEST_DIRECTORY / f"{question}.py"
    if not file.is_file():
        return CheckReport(
            question, [f"{file} is missing. Keep the notebook in the folder it came in."]
        )
    variables = inspect.stack(0)[1].frame.f_globals
    test = run_test_file(file, variables)
    failed = [case for case in test.test_case_results if not (case.passed or case.test_case.hidden)]
    hints = list(dict.fromkeys(case.message for case in failed))
    # IPython stores the source of every executed cell in `_ih`.
    if packages := find_unsupported_imports(variables.get("_ih", [])):
        hints.insert(0, UNSUPPORTED_IMPORT_HINT.format(" and ".join(packages), PACKAGE_NOTICE))
    return CheckReport(question, hints)


def grade_final_state() -> None:
    """Rerun the tests of each failed question at the notebook's end, keeping the higher score.

    An answer can therefore follow its check cell, and a later cell can rebind its name.
    """
    from otter.execute import Checker

    variables, results = inspect.stack(0)[1].frame.f_globals, Checker.get_results()
    results_by_question = {test.name: test for test in results}
    for file in sorted(TEST_DIRECTORY.glob("*.py")):
        earlier = results_by_question.get(file.stem)
        if earlier is None or not earlier.passed_all:
            final = run_test_file(file, variables)
            if earlier is not None and earlier.score > final.score:
                results.append(earlier)  # Otter counts a question's last result


def run_test_file(file: Path, variables: Mapping[str, Any]) -> Any:
    from otter.execute import Checker  # the rest of the package does without Otter
    from otter.nbmeta_config import NBMetadataConfig

    test = Checker.check(f"./{file.as_posix()}", NBMetadataConfig(), global_env=variables)
    for case in test.test_case_results:
        if not case.passed:
            parameters = inspect.signature(case.test_case.body.test_func).parameters
            case.message = format_hint(
                case.message, [name for name in parameters if name not in variables]
            )
    return test


def format_hint(message: str, missing: list[str]) -> str:
    """Return the error in Otter's `message`, without its first three lines of test source."""
    if missing:
        return UNDEFINED_NAME_HINT.format(" or ".join(f"`{name}`" for name in missing))
    error = message.split("\n", 3)[-1]
    kind, _, text = error.partition(": ")
    if text and (kind == "AssertionError" or text.startswith("Type your identifier")):
        return text
    if kind == "NameError" or "NoneType" in text or "ellipsis" in text:
        return f"{UNFINISHED_ANSWER_HINT}\n{error}"
    return f"Your answer led to an error on this check's example.\n{error}"
