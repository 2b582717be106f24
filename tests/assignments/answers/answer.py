"""A stored student answer: its code, its expected marks, and a substring of its expected hint."""

from typing import NamedTuple


class Answer(NamedTuple):
    """`code` replaces the solution of `question`; `reference` holds the solution's variables."""

    question: str
    label: str
    marks: int
    code: str
    hint: str = ""
    passes_check: bool = False  # True if the public check cannot detect the error


def create_copied_answer(question):
    """Return an answer whose values are correct for another identifier's data."""
    return Answer(question, "copied", 0, 'identifier = "a classmate"')
