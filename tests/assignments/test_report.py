"""Assignment 5: the stored answers against its built tests."""

import pytest

from tests.assignments.answers import ANSWERS
from tests.assignments.notebooks import (
    assert_answer_outcome,
    format_answer_id,
)

pytestmark = pytest.mark.course

NAME = "5-report"


@pytest.mark.parametrize("answer", ANSWERS[NAME], ids=format_answer_id)
def test_stored_answer_gets_expected_score_and_hint(answer):
    assert_answer_outcome(NAME, answer)
