"""Questions that ask the reader to predict a result, with a reply to each choice."""

from collections.abc import Mapping
from string import ascii_lowercase

from IPython.display import Markdown, display

from ..errors import InvalidArgumentError
from .prose import format_failure_note

METADATA_KEY = "question"  # of the output's metadata, which holds the question as data


def ask(
    question: str, *choices: tuple[str, str], answer: str, claims: Mapping[str, object]
) -> None:
    """Show a multiple-choice question. Each choice expands to show its reply.

    Args:
        question: Markdown, as are the choices and replies. Use f-strings for numbers.
        *choices: Each a choice and its reply. A wrong choice's reply names the misconception.
        answer: The letter of the right choice, where the first is "a".
        claims: What the answer and the replies assume, each with whether it holds.
    """
    choices_by_letter = dict(zip(ascii_lowercase, choices, strict=False))
    if len(choices) < 2:
        raise InvalidArgumentError(f"A question needs at least 2 choices; got {len(choices)}.")
    if answer not in choices_by_letter:
        raise InvalidArgumentError(f"answer must be in {list(choices_by_letter)}; got {answer!r}.")
    if not claims:
        raise InvalidArgumentError("claims must hold at least one claim that checks the answer.")
    lines = ["::::{admonition} Predict first", ":class: note question", "", question]
    for letter, (text, reply) in choices_by_letter.items():
        verdict = "Right." if letter == answer else "Not quite."
        lines += ["", f":::{{dropdown}} ({letter}) {text}", "", f"**{verdict}** {reply}", ":::"]
    are_distinct = len({text for text, _ in choices}) == len(choices)
    note = format_failure_note({**claims, "the choices differ": are_distinct})
    choice_records = [
        {"letter": k, "text": text, "reply": reply}
        for k, (text, reply) in choices_by_letter.items()
    ]
    record = {"text": question, "choices": choice_records, "answer": answer}
    display(Markdown("\n".join([*lines, "::::"]) + note), metadata={METADATA_KEY: record})
