"""Extract a student's written answers from a notebook, as blocks of text and images.

Student content is always escaped, and never interpreted as HTML or Markdown.
"""

import re
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from html import escape
from typing import Any

from .scheme import WrittenQuestion

BEGIN_MARKER, END_MARKER = "<!-- BEGIN QUESTION -->", "<!-- END QUESTION -->"  # Otter puts these in
PLACEHOLDERS = {"", "...", "Ellipsis", "_Type your answer here, replacing this text._"}
MAX_OUTPUT_LENGTH = 5000  # characters
Block = tuple[str, str]  # "text", "code", "output" or "picture", and the content
Cell = Mapping[str, Any]


def find_sections(cells: list[Cell], questions: Mapping[str, WrittenQuestion]) -> dict[str, range]:
    """Return each located question's cell indices, from its prompt up to its end marker."""
    texts = [cell["source"] if cell["cell_type"] == "markdown" else "" for cell in cells]
    marker_indices = [i for i, text in enumerate(texts) if BEGIN_MARKER in text]
    if len(marker_indices) == len(questions):
        starts = dict(zip(questions, marker_indices, strict=True))
    else:  # a prompt cell was deleted or duplicated, so match the titles
        titles = {name: f"# {question['title']}" for name, question in questions.items()}
        starts = {name: i for name in titles for i, t in enumerate(texts) if titles[name] in t}
    ends = sorted({*starts.values(), *(i for i, text in enumerate(texts) if END_MARKER in text)})
    return {
        name: range(start, next((end for end in ends if end > start), len(cells)))
        for name, start in starts.items()
    }


def extract_answers(
    cells: list[Cell], questions: Mapping[str, WrittenQuestion]
) -> dict[str, list[Block]]:
    """Return each question's blocks, including any text typed at the end of its prompt cell."""
    answers = {}
    for name, section in find_sections(cells, questions).items():
        question, *answer_cells = cells[section.start : section.stop]
        below = re.split(r"_Points:_ [\d.]+", question["source"], maxsplit=1)[1:]
        answers[name] = extract_blocks(
            [*({"cell_type": "markdown", "source": text} for text in below), *answer_cells]
        )
    return answers


def extract_outputs(cells: list[Cell], questions: Mapping[str, WrittenQuestion]) -> list[Block]:
    """Return the text outputs and figures of the cells outside the written questions."""
    inside = {i for section in find_sections(cells, questions).values() for i in section}
    others = [c for i, c in enumerate(cells) if i not in inside and ".check(" not in c["source"]]
    return [block for block in extract_blocks(others) if block[0] in ("output", "picture")]


def extract_blocks(cells: list[Cell]) -> list[Block]:
    return [
        block
        for cell in cells
        for block in iterate_cell_blocks(cell)
        if block[1] not in PLACEHOLDERS
    ]


def iterate_cell_blocks(cell: Cell) -> Iterator[Block]:
    source = cell["source"].replace(BEGIN_MARKER, "").replace(END_MARKER, "").strip()
    yield "code" if cell["cell_type"] == "code" else "text", source
    yield from map(convert_output, cell.get("attachments", {}).values())
    for output in cell.get("outputs", []):
        if output["output_type"] == "error":
            yield convert_output({"text/plain": f"{output['ename']}: {output['evalue']}"})
        else:
            yield convert_output(output.get("data") or {"text/plain": output.get("text", "")})


def convert_output(mime_bundle: Mapping[str, str]) -> Block:
    """Return the image in `mime_bundle` if there is one, or else its plain text."""
    for kind in ("image/png", "image/jpeg"):
        if kind in mime_bundle:
            return "picture", f"data:{kind};base64,{''.join(mime_bundle[kind].split())}"
    if svg := mime_bundle.get("image/svg+xml"):  # scripts do not run in an <img>
        return "picture", f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
    text = (mime_bundle.get("text/markdown") or mime_bundle.get("text/plain", "")).rstrip()
    return "output", text if len(
        text
    ) <= MAX_OUTPUT_LENGTH else f"{text[:MAX_OUTPUT_LENGTH]} [cut short]"


def render_blocks(blocks: list[Block], render_text: Callable[[str], str] = escape) -> str:
    """Return HTML for `blocks`. `render_text` converts a "text" block, and must escape it."""
    templates = {
        "text": '<div class="text" dir="auto">{}</div>',
        "code": "<details><summary>Code</summary><pre>{}</pre></details>",
        "output": "<pre>{}</pre>",
        "picture": '<img alt="The student’s figure" src="{}">',
    }
    return "".join(
        templates[kind].format((render_text if kind == "text" else escape)(text))
        for kind, text in blocks
    )
