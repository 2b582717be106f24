"""The mystery differs between students, hides its forms, and can always be solved."""

from collections import Counter
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest

import partialout as po
from partialout import course
from partialout.course.data import deal
from tests.assignments.answers import ANSWERS
from tests.assignments.notebooks import (
    assert_answer_outcome,
    format_answer_id,
    get_build_directory,
    grade_notebooks,
    iterate_checks,
    load_solution,
    run_tests,
)
from tools.assignments import mystery
from tools.assignments.mystery import KEY

pytestmark = pytest.mark.course

NAME = "3-mystery"
STUDENTS = [f"student{number}" for number in range(200)]
SECRET = "a phrase of my own"


@pytest.mark.parametrize("answer", ANSWERS[NAME], ids=format_answer_id)
def test_stored_answer_gets_expected_score_and_hint(answer):
    assert_answer_outcome(NAME, answer)


def run_solution(identifier, secret=""):
    score = 0
    for question, variables in iterate_checks(NAME, identifier, secret):
        if question in ("q4", "q5"):  # only these depend on the identifier
            marks, hints = run_tests(question, variables)
            assert hints == "", identifier
            score += marks
    return score, tuple(variables["forms"].values())


def test_the_solution_earns_full_marks_for_200_identifiers():
    scores, theories = zip(*(run_solution(student) for student in STUDENTS), strict=True)
    assert scores == (7,) * 200
    # Copying a classmate's forms, or guessing the commonest, should almost never pay.
    assert len(set(theories)) > 100
    assert max(Counter(theories).values()) <= 10


def test_private_cases_can_be_solved_too():
    assert [run_solution(student, SECRET)[0] for student in STUDENTS[:40]] == [7] * 40


def test_the_real_grader_agrees_and_refuses_another_set_of_cases(tmp_path):
    notebooks = {student: load_solution(NAME, student, SECRET) for student in ["Zoë Ng", "00123"]}
    marks = grade_notebooks(NAME, notebooks | {"public": load_solution(NAME)}, tmp_path, SECRET)
    assert [sum(marks[student].scores.values()) for student in notebooks] == [16, 16]
    assert [marks[student].reason for student in notebooks] == ["", ""]
    assert marks["public"].status == "wrong assignment"
    assert "is from another secret" in marks["public"].reason


def test_a_students_file_holds_only_numbers_in_no_telling_order():
    with np.load(get_build_directory(NAME) / "student" / "cases.npz") as file:
        assert file.files == ["cases"] and file["cases"].dtype == np.int16
    keys = [
        np.load(get_build_directory(NAME, secret) / "autograder" / KEY)["forms"]
        for secret in ("", SECRET)
    ]
    assert np.mean(keys[0] == keys[1]) < 0.5
    bent = np.mean(np.vstack(keys) != "straight", axis=0)
    assert np.all((bent > 0.25) & (bent < 0.75))


@pytest.mark.parametrize("secret", ["", "a phrase of my own"])
def test_an_answer_from_diagnose_keeps_its_marks_in_every_case(secret):
    """Its first suggestion among the mystery's forms was a right answer to questions 3 and 4."""
    students = {
        deal(f"student{k}", mystery.ASSIGNED_CASE_COUNT)[0]: f"student{k}" for k in range(400)
    }
    assert len(students) == mystery.ASSIGNED_CASE_COUNT
    with chdir(get_build_directory(NAME, secret) / "autograder"):
        assert run_tests("q3", {"choose_forms": choose_forms_by_diagnose})[0] == 4
        for student in students.values():
            answer = {
                "identifier": student,
                "forms": choose_forms_by_diagnose(course.mystery(student)),
            }
            assert run_tests("q4", answer)[0] == 4


@pytest.mark.parametrize("secret", ["", "a phrase of my own"])
def test_diagnose_agrees_with_the_key(secret):
    """A miss would also be accepted as an answer, and so would change a stored notebook's mark."""
    for table, forms in mystery.generate_cases(secret):
        data = pd.DataFrame(table / 100, columns=["x1", "x2", "x3", "x4", "x5", "y"])
        chosen = choose_forms_by_diagnose(data)
        assert [chosen[name] for name in data.columns[:-1]] == forms


def choose_forms_by_diagnose(data):
    suggested = po.diagnose(po.fit("y ~ x1 + x2 + x3 + x4 + x5", data)).table.forms
    offered = {
        x: [form for form in each if form in mystery.CURVED_FORMS] for x, each in suggested.items()
    }
    return {x: [*each, "straight"][0] for x, each in offered.items()}
