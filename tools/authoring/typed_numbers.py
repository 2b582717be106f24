"""Detect numbers that are typed into prose, and so would not follow a change in the results."""

import ast
import re
from collections.abc import Iterator

from nbformat import NotebookNode

from .notebooks import find_calls, get_figure_metadata, get_tags, is_code_hidden

NUMBER = re.compile(
    r"(?<![A-Za-z\d.])(?<![A-Za-z}]_)"  # not the end of a name, such as x13 or x_13
    r"((?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)(?:e-?\d+)?)(\s*(?:%|per ?cent\b))?"
)
MARKUP = re.compile(r"\[[^\]]*\]\([^)]*\)|https?://\S+|^:[\w-]+:.*$|\{\w[\w:]*\}`[^`]*`", re.M)
LABEL = re.compile(r"\((?:eq|fig|sec)-[\w-]+\)=?")
CHAPTER_REFERENCE = re.compile(r"\b[Cc]hapters?\s+\d+(?:(?:,|\s+and|\s+to)\s+\d+)*\b(?!\.\d)")
POWER_OF_TEN = re.compile(r"(?<=\d)\s*(?:\\times|\\cdot|×)\s*10\^\{?(-?\d+)\}?")
TEX_COMMAND = re.compile(r"\\(?:[A-Za-z]+|[,;! ])?")
CONVENTIONAL_PERCENTAGES = {"1%", "5%", "95%"}
MAX_TYPED_INTEGER = 12  # integers up to this are taken to be counts and indices


def find_visible_constants(cells: list[NotebookNode]) -> set[float]:
    """Return the numeric literals in the visible code of `cells`. Prose may repeat those."""
    sources = [c.source for c in cells if c.cell_type == "code" and not is_code_hidden(c)]
    nodes = [node for source in sources for node in ast.walk(ast.parse(source))]
    values = [node.value for node in nodes if isinstance(node, ast.Constant)]
    return {value for value in values if isinstance(value, int | float)}


def extract_typed_texts(cell: NotebookNode) -> Iterator[str]:
    """Yield the cell's Markdown, caption and alt text, and the literal parts of generated text."""
    if cell.cell_type == "markdown" and "derived" not in get_tags(cell):
        yield cell.source
    yield from (get_figure_metadata(cell).get(key, "") for key in ("caption", "alt"))
    for call in find_calls(cell, "say"):
        yield extract_literal_text(call.args[0])
    for call in find_calls(cell, "add_slide"):
        notes = [keyword.value for keyword in call.keywords if keyword.arg == "notes"]
        yield from map(extract_literal_text, [*call.args, *notes])
    for call in find_calls(cell, "ask"):
        for argument in call.args:
            yield from map(extract_literal_text, getattr(argument, "elts", [argument]))


def extract_literal_text(node: ast.AST) -> str:
    if isinstance(node, ast.Constant):
        return node.value if isinstance(node.value, str) else ""
    if isinstance(node, ast.FormattedValue):  # computed, unless it is a literal as in f"{7.4}"
        return str(node.value.value) if isinstance(node.value, ast.Constant) else " … "
    return "".join(map(extract_literal_text, ast.iter_child_nodes(node)))


def strip_markup(text: str) -> str:
    """Remove links, labels and chapter numbers, and rewrite TeX numbers as plain ones."""
    for pattern in (MARKUP, LABEL, CHAPTER_REFERENCE):
        text = pattern.sub(" ", text)
    return TEX_COMMAND.sub(" ", POWER_OF_TEN.sub(r"e\1", text.replace("{,}", ",")))


def validate_typed_numbers(cell: NotebookNode, constants: set[float]) -> Iterator[str]:
    """Yield an error for each typed number that is not conventional, small or in `constants`."""
    for text in extract_typed_texts(cell):
        for digits, percent_sign in NUMBER.findall(strip_markup(text)):
            value = float(digits.replace(",", ""))
            if percent_sign:
                is_allowed = f"{digits}%" in CONVENTIONAL_PERCENTAGES or value / 100 in constants
            else:
                is_allowed = value in constants or (digits.isdigit() and value <= MAX_TYPED_INTEGER)
            if not is_allowed:
                yield f"the number {digits}{percent_sign and '%'} is typed; compute it inside say()"
