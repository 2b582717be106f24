"""A question is stored as data as well as text, and reports a claim that no longer holds."""

import pytest

from partialout.book import ask, questions
from partialout.book.prose import FAILURE_HEADING
from tools.authoring.notebooks import CHAPTERS, questions_of, read_notebook

CHOICES = ("Up", "No."), ("Down", "Yes.")


@pytest.fixture
def displayed(monkeypatch):
    texts = []
    monkeypatch.setattr(questions, "display", lambda text, metadata: texts.append(text.data))
    return texts


def test_a_stored_notebook_gives_its_questions_as_data():
    records = questions_of(read_notebook(CHAPTERS / "02-theorem.ipynb"))
    assert 3 <= len(records) <= 4
    for question in records:
        assert question["text"] and all(choice["reply"] for choice in question["choices"])
        assert question["answer"] in [choice["letter"] for choice in question["choices"]]


def test_only_the_answer_is_marked_right(displayed):
    ask("Which?", *CHOICES, answer="b", claims={"it falls": True})
    assert "**Not quite.** No." in displayed[0] and "**Right.** Yes." in displayed[0]
    assert FAILURE_HEADING not in displayed[0]


@pytest.mark.parametrize("choices, holds", [(CHOICES, False), ([*CHOICES, ("Down", "No.")], True)])
def test_a_false_claim_or_two_equal_choices_is_a_failure(displayed, choices, holds):
    ask("Which?", *choices, answer="b", claims={"it falls": holds})
    assert FAILURE_HEADING in displayed[0]


@pytest.mark.parametrize(
    "choices, answer, claims, message",
    [
        (CHOICES[:1], "a", {"it falls": True}, "at least 2 choices; got 1"),
        (CHOICES, "c", {"it falls": True}, "answer must be in .*; got 'c'"),
        (CHOICES, "b", {}, "at least one claim"),
    ],
)
def test_invalid_question_is_rejected(choices, answer, claims, message):
    with pytest.raises(ValueError, match=message):
        ask("Which?", *choices, answer=answer, claims=claims)
