"""Lecture slides, written in a chapter's notebook and rendered by `tools.slides`."""

import json
from collections.abc import Mapping

import pandas as pd
from IPython.display import Markdown, display

from .prose import format_failure_note

# nbval compares every MIME type that it does not know, and JupyterLab shows none of them.
MIME_TYPE = "text/vnd.partialout.slide"


def add_slide(
    title: str,
    *steps: str | pd.DataFrame,
    figure: str | None = None,
    row: int | None = None,
    question: int | None = None,
    notes: str = "",
    claims: Mapping[str, object] | None = None,
) -> None:
    """Append a slide to the chapter's deck. The notebook shows nothing unless a claim is false.

    Args:
        title: The slide's heading. All text is Markdown; use f-strings for numbers.
        *steps: Paragraphs or tables. The first shows at once, and each other on a key press.
        figure: The name of a figure of the chapter or its solutions, such as "fig-02-valley".
        row: The only row of the figure's panels to show, counting from 1.
        question: The number of a question in the chapter, counting from 1. It gives two slides:
            the steps with the question, and then the answer.
        notes: Speaker notes.
        claims: Each verbal claim of the slide, with whether it holds.
    """
    if row is not None and figure is None:
        raise ValueError(f"row={row} requires figure, the name of a figure.")
    if figure is not None and question is not None:
        raise ValueError(f"figure={figure!r} and question={question} need a slide each.")
    texts = [step.to_html(border=0) if isinstance(step, pd.DataFrame) else step for step in steps]
    options = {"figure": figure, "row": row, "question": question, "notes": notes or None}
    fields = {name: value for name, value in options.items() if value is not None}
    text = json.dumps({"title": title, "steps": texts, **fields}, indent=1, ensure_ascii=False)
    display({MIME_TYPE: text, "text/plain": ""}, raw=True)
    if note := format_failure_note(claims or {}):
        display(Markdown(note))
