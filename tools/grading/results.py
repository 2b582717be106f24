"""The result of grading one submission."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field

from partialout.course.autograder.written_answers import Block

GRADED, MISSING_PACKAGE = "graded", "missing package"
CRASHED, TIMED_OUT = "crashed", "timed out"
UNREADABLE, WRONG_ASSIGNMENT = "unreadable", "wrong assignment"


@dataclass
class Work:
    """What the marking page and the feedback need from one attempt."""

    answers: dict[str, list[Block]] = field(default_factory=dict)
    results: list[Block] = field(default_factory=list)  # outputs outside the written questions
    hints: dict[str, str] = field(default_factory=dict)  # from public tests, so safe to hand back

    def hash_answers(self) -> dict[str, str]:
        """Return a hash of each written answer's text."""
        return {
            question: hash_source(block for block in blocks if block[0] == "text")
            for question, blocks in self.answers.items()
        }


@dataclass
class GradingResult:
    submission: str
    status: str
    reason: str = ""
    file: str = ""  # the path of the chosen notebook
    modified_time: float = 0
    digest: str = ""  # hash_source of the notebook; "" if it is unreadable
    siblings: frozenset[str] = frozenset()  # the other submissions in the same directory or zip
    scores: dict[str, float] = field(default_factory=dict)
    identifiers: list[str] = field(default_factory=list)
    passed: bool = False  # every test, public or hidden
    report: str = ""  # every test's result, hidden ones included
    work: Work | None = None
    notebook: list[Block] = field(default_factory=list)


def hash_source(blocks: Iterable[Block]) -> str:
    """Hash the code and text in `blocks`, ignoring outputs and the style of line endings."""
    texts = [text for kind, text in blocks if kind in ("code", "text")]
    lines = [line for text in texts for line in text.splitlines()]
    return hashlib.sha256("\n".join(lines).encode(errors="backslashreplace")).hexdigest()[:16]
