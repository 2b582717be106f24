"""A Sphinx extension for the "predict first" questions.

It numbers them, wraps the passage that reveals each answer for _static/questions.js to collapse,
and repeats the replies at the end of the chapter for print.
"""

from itertools import takewhile
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

END_MARKER = "end of answer"  # a MyST comment with this text ends a spoiler early


def is_question(node: nodes.Node) -> bool:
    return isinstance(node, nodes.admonition) and "question" in node["classes"]


def ends_spoiler(node: nodes.Node) -> bool:
    """Return whether `node` is a subsection, an exercise, another question or the end marker."""
    if isinstance(node, nodes.comment):
        return node.astext().strip() == END_MARKER
    is_exercise = isinstance(node, nodes.Element) and "exercise" in node["classes"]
    return isinstance(node, nodes.section) or is_exercise or any(node.findall(is_question))


def wrap_spoiler(question: nodes.Element) -> None:
    """Move the rest of the section after the cell of `question` into a "spoiler" container."""
    cell = question
    while not isinstance(cell.parent, nodes.section):
        cell = cell.parent
    section = cell.parent
    start = section.index(cell) + 1
    blocks = list(takewhile(lambda node: not ends_spoiler(node), section[start:]))
    if any(not isinstance(block, nodes.Invisible) for block in blocks):
        section[start : start + len(blocks)] = [nodes.container("", *blocks, classes=["spoiler"])]


def copy_replies(question: nodes.Element) -> list[nodes.Node]:
    """Return the paragraphs of the replies to `question`, each reply prefixed with its letter."""
    replies = []
    for choice in question.findall(nodes.container):
        if choice.get("design_component") == "dropdown":
            title, *paragraphs = choice.deepcopy().children
            assert isinstance(paragraphs[0], nodes.Element)
            paragraphs[0].insert(0, nodes.Text(title.astext().split()[0] + " "))
            replies += paragraphs
    return replies


def process_questions(app: Sphinx, doctree: nodes.document) -> None:
    questions = list(filter(is_question, doctree.findall(nodes.admonition)))
    if not questions:
        return
    chapter_number = Path(app.env.docname).name[:2]
    prefix = f"{int(chapter_number)}." if chapter_number.isdigit() else ""
    answers = nodes.container(classes=["answers", "no-search"])
    answers += nodes.rubric(text="Answers to the questions")
    for number, question in enumerate(questions, start=1):
        name = f"Question {prefix}{number}"
        question["classes"].append("no-search")  # its wrong choices would mislead in an excerpt
        next(question.findall(nodes.title)).insert(0, nodes.Text(f"{name}: "))
        answers += nodes.paragraph("", "", nodes.strong(text=name), classes=["answer-title"])
        answers += copy_replies(question)
        wrap_spoiler(question)
    next(doctree.findall(nodes.section)).append(answers)


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("doctree-read", process_questions)
    return {"parallel_read_safe": True}
