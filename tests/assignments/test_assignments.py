"""Solutions, untouched notebooks and typical answers, against the built tests."""

import re

import nbformat
import pytest

from partialout.course import grader
from partialout.course.packages import PACKAGE_NOTICE
from tests.assignments.answers import ANSWERS, FULL_MARKS
from tests.assignments.notebooks import (
    assert_answer_outcome,
    get_build_directory,
    get_scores,
    grade_notebooks,
    iterate_checks,
    load_solution,
    load_student_notebook,
    remove_figures,
    replace_source,
    run_tests,
)
from tools.assignments import paths

pytestmark = pytest.mark.course

CASES = [
    pytest.param(name, answer, id=f"{name}-{answer.question}-{answer.label}")
    for name, answers in ANSWERS.items()
    if name not in ("3-mystery", "5-report")  # these have test files of their own
    for answer in answers
]


@pytest.mark.parametrize("name", paths.list_assignments())
def test_solution_earns_full_marks_and_an_untouched_notebook_none(tmp_path, name):
    notebooks = {"solution": load_solution(name), "untouched": load_student_notebook(name)}
    full, none = grade_notebooks(name, notebooks, tmp_path).values()
    assert get_scores(full) == FULL_MARKS[name] and full.passed and full.reason == ""
    assert full.identifiers == ["instructor"]
    assert get_scores(none) == [0] * len(FULL_MARKS[name]) and "Type your identifier" in none.reason
    assert none.work.answers == {question: [] for question in full.work.answers}


@pytest.mark.parametrize("name", sorted(set(paths.list_assignments()) - {"3-mystery"}))
def test_solution_passes_for_other_identifiers(name):
    for student in range(10):
        for question, variables in iterate_checks(name, f"student{student}"):
            assert run_tests(question, variables) == (FULL_MARKS[name][int(question[1:]) - 1], "")


@pytest.mark.parametrize("name, answer", CASES)
def test_stored_answer_gets_expected_score_and_hint(name, answer):
    assert_answer_outcome(name, answer)


@pytest.mark.parametrize("name", paths.list_assignments())
def test_check_reports_undefined_names(monkeypatch, name):
    monkeypatch.chdir(get_build_directory(name) / "student")
    cells = [
        cell.source for cell in load_student_notebook(name).cells if "grader.check(" in cell.source
    ]
    assert len(cells) == len(FULL_MARKS[name])
    for cell in cells:
        variables = {}
        exec(cell.replace("grader.check", "report = grader.check"), variables)
        assert re.match(
            r"q\d: It is too early for this check: there is no `", repr(variables["report"])
        )


def test_check_reports_an_unfinished_dependency(monkeypatch):
    monkeypatch.chdir(get_build_directory("1-residualize") / "student")
    variables = {"grader": grader}
    exec("residualize = lambda v, Z: None", variables)
    exec("adjusted_slope = lambda y, x, Z: residualize(x, Z) @ residualize(y, Z)", variables)
    assert "q1: There is no answer yet" in repr(eval('grader.check("q1")', variables))
    assert "q2: It may be too early" in repr(eval('grader.check("q2")', variables))


def test_check_fails_after_importing_a_package_that_the_grader_lacks():
    checks = iterate_checks("1-residualize")
    _, variables = next(checks)
    variables["_ih"] = ["import itertools, numpy.linalg, never_loaded", "def unfinished("]
    assert (
        repr(eval('grader.check("q1")', variables | {"grader": grader})) == "q1: the check passed."
    )
    variables["_ih"].append("def fit():\n    from pytest import approx")
    report = repr(eval('grader.check("q1")', variables | {"grader": grader}))
    checks.close()
    assert "has imported pytest" in report and PACKAGE_NOTICE in report


def test_answer_counts_below_its_check_and_after_rebinding(tmp_path):
    notebook = remove_figures(load_solution("1-residualize"))
    (answer,) = [cell for cell in notebook.cells if "def slope_from_sums" in cell.source]
    notebook.cells.remove(answer)
    notebook.cells += [answer, nbformat.v4.new_code_cell("weights = 'something else'")]
    result = grade_notebooks("1-residualize", {"moved": notebook}, tmp_path)["moved"]
    assert get_scores(result) == FULL_MARKS["1-residualize"]


def test_residualizing_only_y_fails_only_dependent_questions(tmp_path):
    correct, incorrect = "return (r_x @ r_y) / (r_x @ r_x)", "return np.polyfit(x, r_y, 1)[0]"
    notebook = replace_source(load_solution("1-residualize"), correct, incorrect)
    result = grade_notebooks("1-residualize", {"only y": notebook}, tmp_path)["only y"]
    assert get_scores(result) == [3, 0, 3, 0, 1, 2]
    assert "as when only y is residualized" in result.work.hints["q2"]


@pytest.mark.parametrize("name", paths.list_assignments())
def test_instructors_page_states_the_marks(name):
    text = "\n".join(cell.source for cell in load_student_notebook(name).cells)
    assert sum(map(int, re.findall(r"_Points:_ (\d+)", text))) == 20
    page = (paths.ROOT / "chapters" / "instructors.md").read_text(encoding="utf-8")
    code = sum(FULL_MARKS[name])
    assert re.search(rf"^\| {name[0]}\. .*\| {code} \+ {20 - code} \|$", page, re.MULTILINE)
