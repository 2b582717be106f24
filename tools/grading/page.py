"""The marking page: for each written question, the guide and then every student's answer."""

import re
from functools import partial
from importlib import resources
from pathlib import Path

import jinja2
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from partialout.course.autograder.scheme import WrittenQuestion, strip_variant
from partialout.course.autograder.written_answers import render_blocks

from .gradebook import Gradebook
from .marks import get_comment_column
from .rendering import render_math, render_text
from .results import Work
from .table import compute_cells

PAGE_FILES = Path(__file__).with_name("page_files")
MATHJAX = resources.files("sphinx-mathjax-offline") / "static" / "mathjax" / "tex-svg.js"
FIGURE_WORD = re.compile(r"\b(plot|figure|panel)s?\b", re.IGNORECASE)


def needs_earlier_figures(name: str, question: WrittenQuestion, work: Work) -> bool:
    """Return whether the question or its guide mentions a figure and the answer contains none."""
    has_figure = any(kind == "picture" for kind, _ in work.answers.get(name, []))
    return not has_figure and bool(FIGURE_WORD.search(f"{question['prompt']} {question['guide']}"))


def render_page(gradebook: Gradebook) -> str:
    record, scheme = gradebook.read_record(), gradebook.scheme
    markdown = MarkdownIt("commonmark").enable("table")
    markdown.use(
        dollarmath_plugin, renderer=lambda tex, options: render_math(tex, options["display_mode"])
    )
    cells = compute_cells(record, scheme)
    students = [
        {
            "id": student.id,
            "cells": cells[student.id],
            "attempt": student.get_counted_attempt(),
            "work": gradebook.load_work(student),
        }
        for student in record.listed_students
    ]
    template = jinja2.Template((PAGE_FILES / "page.html").read_text("utf-8"), autoescape=True)
    return template.render(
        assignment=strip_variant(scheme.name),
        questions=scheme.written,
        students=students,
        get_comment_column=get_comment_column,
        needs_earlier_figures=needs_earlier_figures,
        render_markdown=markdown.render,
        render_blocks=partial(render_blocks, render_text=render_text),
    )


def write_page(gradebook: Gradebook) -> Path:
    """Write the page and its assets, so that it can be read with no server or network."""
    output_directory = gradebook.paths.marking
    output_directory.mkdir(parents=True, exist_ok=True)
    for file in (PAGE_FILES / "marking.css", PAGE_FILES / "marking.js", MATHJAX):
        (output_directory / file.name).write_bytes(file.read_bytes())
    path = output_directory / "index.html"
    path.write_text(render_page(gradebook), encoding="utf-8", errors="backslashreplace")
    return path
