"""Build assignments on demand, and create and grade submissions from the built notebooks."""

import re
import tempfile
from contextlib import chdir
from functools import cache
from pathlib import Path

import nbformat

from partialout.course import grader
from tests.assignments.answers import ANSWERS, FULL_MARKS
from tools.assignments import paths
from tools.grading import submissions
from tools.grading.runner import Grader

BUILD_ROOT = tempfile.TemporaryDirectory()  # removed when the test process exits


@cache
def get_build_directory(name, secret=""):
    """Build `name` once per process; return the directory of its student/ and autograder/."""
    from tools.assignments.build import build_assignment  # Otter is slow to import

    build_directory = Path(tempfile.mkdtemp(dir=BUILD_ROOT.name))
    build_assignment(name, build_directory, secret)
    return build_directory / name


def get_autograder_zip(name, secret=""):
    return paths.get_autograder_zip(name, get_build_directory(name, secret).parent)


def load_solution(name, identifier="instructor", secret=""):
    notebook = nbformat.read(get_build_directory(name, secret) / "autograder" / f"{name}.ipynb", 4)
    return replace_source(notebook, '"instructor"', f'"{identifier}"')


def load_student_notebook(name):
    return nbformat.read(get_build_directory(name) / "student" / f"{name}.ipynb", 4)


def replace_source(notebook, old, new):
    (cell,) = [cell for cell in notebook.cells if old in cell.source]
    cell.source = cell.source.replace(old, new)
    return notebook


def remove_figures(notebook):
    """Drop the plotting cells, which are slow and affect no code mark."""
    notebook.cells = [cell for cell in notebook.cells if "plt.show()" not in cell.source]
    return notebook


def grade_notebooks(name, notebooks, directory, secret=""):
    """Run the real grader on a dictionary of notebooks; return its results under the same keys."""
    found = []
    for key, notebook in notebooks.items():
        nbformat.write(notebook, path := directory / f"{key}.ipynb")
        found += submissions.find_submissions(path, name)[0]
    results = Grader(get_autograder_zip(name, secret)).grade_all(found)
    return dict(zip(notebooks, results, strict=True))


def get_scores(result):
    assert result.status == "graded", result.reason
    return [score for _, score in sorted(result.scores.items())]


def iterate_checks(name, identifier="instructor", secret=""):
    """Run the solution in this process, yielding (question, variables) at each check cell."""
    variables = {}
    with chdir(get_build_directory(name, secret) / "autograder"):
        for cell in remove_figures(load_solution(name, identifier, secret)).cells:
            if cell.cell_type == "markdown" and "BEGIN QUESTION" in cell.source:
                return  # only written questions follow
            if cell.cell_type == "code" and "grader.check(" in cell.source:
                yield cell.source.split('"')[1], variables
            elif cell.cell_type == "code":
                exec(cell.source, variables)


def run_tests(question, variables):
    """Return the score from a question's hidden tests and the hints from its public tests."""
    test = grader.run_test_file(Path("tests", f"{question}.py"), variables)
    failed = [case for case in test.test_case_results if not case.passed]
    return test.score, "\n".join(case.message for case in failed if not case.test_case.hidden)


@cache
def run_stored_answers(name):
    """Map each stored answer to its (score, hints), restoring the solution after each."""
    outcomes = {}
    for question, variables in iterate_checks(name):
        reference = dict(variables)
        for answer in (answer for answer in ANSWERS[name] if answer.question == question):
            variables["reference"] = reference
            exec(answer.code, variables)
            outcomes[answer] = run_tests(question, variables)
            variables.update(reference)
    return outcomes


def assert_answer_outcome(name, answer):
    """Assert the answer's score and hint, and that its check fails if and only if it is wrong."""
    score, hints = run_stored_answers(name)[answer]
    assert score == answer.marks, (score, hints)
    assert answer.hint in hints, hints
    assert not re.search("NameError|SyntaxError|TypeError|AttributeError|course[.]compare", hints)
    is_correct = score == FULL_MARKS[name][int(answer.question[1:]) - 1]
    assert (hints == "") == (is_correct or answer.passes_check), hints


def format_answer_id(answer):
    return f"{answer.question}-{answer.label}"
