"""A chapter's deck: the slides that its notebook stores, with their figures and questions."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from partialout.book.slides import MIME_TYPE

from ..authoring.notebooks import CHAPTERS, load_chapter, questions_of
from .figures import Figure, crop_row, read_figures


@dataclass(frozen=True)
class Slide:
    title: str
    steps: list[str]
    notes: str
    figure: Figure | None
    question: NotebookNode | None


@dataclass(frozen=True)
class Deck:
    stem: str
    number: int
    title: str
    slides: list[Slide]
    figures: list[Figure]  # all of the chapter's and its solutions', on a slide or not


def list_chapters() -> list[Path]:
    return sorted(CHAPTERS.glob("[0-9][0-9]-*.ipynb"))


def read_deck(path: Path) -> Deck:
    chapter = load_chapter(path)
    figures = {figure.name: figure for figure in read_figures(chapter)}
    questions = dict(enumerate(questions_of(chapter.text), start=1))
    outputs = [output for cell in chapter.text.cells for output in cell.get("outputs", [])]
    records = [output.data[MIME_TYPE] for output in outputs if MIME_TYPE in output.get("data", {})]
    slides = [resolve_slide(json.loads(record), figures, questions) for record in records]
    title = chapter.text.cells[0].source.splitlines()[0].removeprefix("# ")
    return Deck(path.stem, int(path.name[:2]), title, slides, list(figures.values()))


def resolve_slide(
    record: dict[str, Any], figures: dict[str, Figure], questions: dict[int, NotebookNode]
) -> Slide:
    """Look up the figure and the question that `record`, the output of `add_slide`, names."""
    known_values: dict[str, list[Any]] = {"figure": list(figures), "question": list(questions)}
    for key, known in known_values.items():
        if key in record and record[key] not in known:
            raise ValueError(
                f"Slide {record['title']!r} has {key}={record[key]!r}; expected one of {known}."
            )
    figure = figures[record["figure"]] if "figure" in record else None
    if figure and "row" in record:
        figure = crop_row(figure, record["row"])
    question = questions[record["question"]] if "question" in record else None
    return Slide(record["title"], record["steps"], record.get("notes", ""), figure, question)
