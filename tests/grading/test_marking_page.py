"""The marking page shows each student's answers as text, and saves marks in the table."""

import re
import threading
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import nbformat
import pytest

from partialout.course.autograder.scheme import Scheme
from partialout.course.autograder.written_answers import (
    BEGIN_MARKER,
    END_MARKER,
    extract_answers,
    extract_blocks,
    extract_outputs,
)
from tests.grading.gradebooks import read_cells
from tools.grading.gradebook import Gradebook
from tools.grading.rendering import render_text
from tools.grading.results import GradingResult, Work
from tools.grading.server import create_server

MARKUP = '</div><img src=x onerror="document.title=1"><script>alert(1)</script> **b**'
TEX = (
    r"$\frac{a}{b} < 1$ $$\begin{pmatrix}1\end{pmatrix}$$ $\href{javascript:alert(1)}{a}$ "
    r'$\mmlToken{mi}[href="javascript:alert(1)"]{a}$ $\def\frac{0}$ $\require{html}$ $\oops{$'
)
QUESTIONS = {
    name: {
        "title": title,
        "prompt": "What does the plot show?",
        "guide": "It is $b_1$.",
        "points": 2,
    }
    for name, title in [("w1", "7. First"), ("w2", "8. Second")]
}
SCHEME = Scheme("1-residualize", {"q1": 16}, QUESTIONS)
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # noqa: E501


def create_cells():
    text, code = nbformat.v4.new_markdown_cell, nbformat.v4.new_code_cell
    figure = nbformat.v4.new_output("display_data", {"image/png": PIXEL, "text/html": MARKUP})
    return [
        code("print(slope)", outputs=[nbformat.v4.new_output("stream", text="12.6"), figure]),
        text(f"{BEGIN_MARKER}\n\n## 7. First\n\n_Points:_ 2"),
        code("plot()", outputs=[figure]),
        text(MARKUP),
        text(f"{END_MARKER}\n\n{BEGIN_MARKER}\n\n## 8. Second\n\n_Points:_ 2\nTyped here."),
        text("_Type your answer here, replacing this text._"),
        text(f"{END_MARKER}\n\n## Hand in"),
    ]


def test_answer_includes_every_cell_of_its_section():
    picture = ("picture", f"data:image/png;base64,{PIXEL}")
    assert extract_answers(create_cells(), QUESTIONS) == {
        "w1": [("code", "plot()"), picture, ("text", MARKUP)],
        "w2": [("text", "Typed here.")],
    }
    assert extract_outputs(create_cells(), QUESTIONS) == [("output", "12.6"), picture]


def test_deleted_question_does_not_shift_the_others():
    assert extract_answers(create_cells()[2:], QUESTIONS) == {"w2": [("text", "Typed here.")]}


@pytest.mark.parametrize(
    "text, formulas",
    [
        (r"$b_1$, $ x $, \(y\), $$z$$ and \[w\]", ["b_1", " x ", "y", "z", "w"]),
        (r"\begin{align*}a\end{align*}", [r"\begin{align*}a\end{align*}"]),
        ("from $5 to $7", []),
        ("5$ or 7$", []),
        ("$7 an hour, as $$x$$ and $y$ show", ["x", "y"]),
        (r"\$x\$", []),
        ('$"><b>$', ["&quot;&gt;&lt;b&gt;"]),
    ],
)
def test_only_delimited_tex_is_marked_for_typesetting(text, formulas):
    assert re.findall('data-tex="([^"]*)"', render_text(text)) == formulas


@pytest.fixture
def served(tmp_path):
    gradebook, cells = Gradebook(tmp_path / "marks.csv", SCHEME), create_cells()
    for name in (MARKUP, "bob"):
        work = Work(extract_answers(cells, QUESTIONS), extract_outputs(cells, QUESTIONS))
        work.answers["w2"].append(("text", TEX))
        gradebook.add_result(
            GradingResult(name, "graded", MARKUP, name, work=work, notebook=extract_blocks(cells))
        )
    server, url = create_server(gradebook)
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield gradebook, url
        server.shutdown()


def test_server_responds_only_under_its_root(served):
    _, url = served
    fetch = build_opener(ProxyHandler({})).open
    assert b"Typed here." in fetch(url).read()
    for other in (url.rsplit("/", 2)[0] + "/index.html", url + "../marks.csv"):
        with pytest.raises(HTTPError, match="404"):
            fetch(other)


@pytest.mark.course
def test_marking_in_a_browser(served):
    from playwright.sync_api import expect

    from tools.site.browser import launch_chromium, load_page

    gradebook, url = served
    expect.set_options(timeout=30_000)
    with launch_chromium() as browser:
        page = browser.new_page()
        load_page(page, url)
        first, second = page.locator("#w1 article").all()
        assert first.locator(".text").inner_text() == MARKUP
        assert first.locator("img").evaluate("picture => picture.naturalWidth") == 1
        expect(page.locator(".guide mjx-container")).to_have_count(2)
        # The second answer has no figure of its own, so it shows the notebook's earlier one.
        answer = page.locator("#w2 article").last
        expect(answer.locator("img")).to_be_visible()
        expect(answer.locator("mjx-container")).to_have_count(2)
        assert page.locator("article script, .math a").count() == 0
        assert r"$\def\frac{0}$" in answer.inner_text()

        first.locator("textarea").fill("=Good, but\nlong")
        first.locator("input").fill("1.5")
        first.locator("input").press("Enter")
        page.keyboard.type("15", delay=100)
        page.keyboard.press("Enter")
        expect(second).to_contain_text("Not saved: '15' is not a mark from 0 to 2")
        expect(page.locator("nav")).to_contain_text("w1 1/2")
        saved = read_cells(gradebook, "w1", "w1_comment")
        assert saved == {MARKUP: ["1.5", "=Good, but\nlong"], "bob": ["", ""]}
        reopened = browser.new_page()
        load_page(reopened, url)
        assert reopened.locator("textarea").first.input_value() == "=Good, but\nlong"
        reopened.goto(url + first.get_by_role("link").get_attribute("href"))
        assert reopened.locator("h1").inner_text() == MARKUP
