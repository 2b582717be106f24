"""The site's own rules, on a book of one chapter that each test writes."""

import io

import pytest
from sphinx.application import Sphinx

from tools.site.pages import PDF, ROOT, parse_html
from tools.site.printed_code import select_printed_cells

CONFIG = f"""
extensions = ["myst_parser", "tools.site.glossary", "tools.site.questions"]
myst_enable_extensions = ["deflist"]
templates_path = [{str(ROOT / "_templates")!r}]
html_additional_pages = {{"link": "whole-book.html"}}

def setup(app):
    from tools.site.extension import set_pdf_flag
    app.connect("html-page-context", set_pdf_flag)
"""


def build_book(directory, term="Collider", chapter="A **collider** is.", link="[1](01-one.md)"):
    """Return the build's warnings."""
    files = {
        "conf.py": CONFIG,
        "index.md": "# Book\n```{toctree}\n:numbered:\n:glob:\nchapters/*\n```",
        "chapters/01-one.md": f"# One\n## First\nWords.\n## Second\n{chapter}",
        "chapters/notation.md": f"# Glossary\n{term}\n: Its meaning. {link}",
        "chapters/terms.md": "# Index",
    }
    (directory / "chapters").mkdir(exist_ok=True)
    for name, text in files.items():
        (directory / name).write_text(text, encoding="utf-8")
    warnings = io.StringIO()
    directories = directory, directory, directory / "html", directory / "trees"
    Sphinx(*directories, "html", status=None, warning=warnings, freshenv=True).build(force_all=True)
    return [line for line in warnings.getvalue().splitlines() if "registered" not in line]


@pytest.mark.parametrize(
    ("term", "bold"),
    [
        ("Collider", "colliders"),
        ("Residualize, partial out", "partialled out"),
        ("Cook's distance", "Cook's\ndistance"),
        ("Generalized linear model (GLM)", "GLM"),
    ],
)
def test_term_links_to_its_bold_occurrence(tmp_path, term, bold):
    assert build_book(tmp_path, term, f"Some **other words**, then **{bold}**.") == []
    link = parse_html(tmp_path / "html/chapters/terms.html").select(".book-index a")[0]
    assert link.get_text() == "§1.2"
    passage = parse_html(tmp_path / "html/chapters/01-one.html").find(id=link["href"].split("#")[1])
    assert passage.get_text() == bold.replace("'", "’")


@pytest.mark.parametrize(
    "change",
    [{"chapter": "A collider is."}, {"chapter": "A **collider bias** is."}, {"link": ""}],
)
def test_a_term_with_no_passage_is_a_warning(tmp_path, change):
    (warning,) = build_book(tmp_path, **change)
    assert "'Collider' in bold" in warning


QUESTION = "```{admonition} Predict first\n:class: question\nWhich?\n```"


@pytest.mark.parametrize(
    ("boundary", "expected"),
    [
        ("", ["First. Second."]),
        ("## Heading", ["First."]),
        ("### Subheading", ["First."]),
        ("% end of answer", ["First."]),
        ("```{admonition} Task\n:class: exercise\nDo it.\n```", ["First."]),
        (QUESTION, ["First.", "Second."]),
    ],
)
def test_spoiler_runs_from_a_question_to_the_next_boundary(tmp_path, boundary, expected):
    build_book(tmp_path, chapter=f"**Collider**\n\n{QUESTION}\n\nFirst.\n\n{boundary}\n\nSecond.")
    spoilers = parse_html(tmp_path / "html/chapters/01-one.html").select(".spoiler")
    assert [spoiler.get_text(" ", strip=True) for spoiler in spoilers] == expected


def test_a_later_build_keeps_the_link_to_the_pdf(tmp_path):
    build_book(tmp_path)
    assert parse_html(tmp_path / "html/link.html").template.a
    (tmp_path / "html" / PDF.name).touch()
    build_book(tmp_path)
    page = parse_html(tmp_path / "html/link.html")
    assert page.a["href"] == PDF.name and not page.template


@pytest.mark.parametrize(
    ("collapsed", "later", "expected"),
    [
        ("import numpy as np", "np.ones(2)", True),
        ("def f(): pass", "[f() for _ in range(2)]", True),
        ("total = 0", "for i in range(2): total += i", True),
        ("data['x'] = 1", "data.x", True),
        ("x = 1", "x = x + 1", True),
        ("fig, ax = draw()", "ax = 1\nax", False),
        ("x = 1", "def f(x): return x", False),
        ("x = 1", "for x in range(2): print(x)", False),
    ],
)
def test_collapsed_cell_is_printed_if_later_code_needs_it(collapsed, later, expected):
    assert select_printed_cells([(collapsed, True), (later, False)]) == [expected, True]


def test_transitive_dependencies_are_printed():
    cells = [("a = 1", True), ("b = 2", True), ("c = a", True), ("b", True), ("c", False)]
    assert select_printed_cells(cells) == [True, False, True, False, True]
