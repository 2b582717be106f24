"""The two PDFs that Chromium prints: the book, and the solutions."""

import re
import subprocess
import sys
from dataclasses import dataclass
from urllib.parse import unquote

import pytest

from tools.site.pages import PDF, SITE, SOLUTIONS_PDF, parse_html, read_toc
from tools.site.print_content import extract_book_content, extract_solution_content
from tools.site.print_document import SITE_ONLY_PAGES

pytestmark = pytest.mark.site

CHAPTER_PAGES = [page for page in read_toc() if re.search(r"/\d\d-", page)]
MAX_PAGE_COUNT = 280
MIN_LINE_COUNT = 3
MAX_IMAGE_DPI = 180  # a figure at its full size prints at 150


def normalize_text(text):
    """Remove whitespace and ligatures, which differ between a page and its print."""
    text = text.replace("ʼ", "’")
    return re.sub(r"\s", "", text.replace("ﬁ", "fi").replace("ﬂ", "fl").replace("ﬀ", "ff"))


@dataclass
class PrintedPage:
    lines: list[str]  # normalized; the running title and the page number come first
    image_dpis: list[float]

    @property
    def margins(self):
        return self.lines[:2]

    @property
    def text(self):
        return "".join(self.lines)


def read_page(page):
    dpis = []

    def record_image(operator, operands, matrix, _):
        if operator == b"Do" and (
            pixels := page["/Resources"]["/XObject"][operands[0]].get("/Width")
        ):
            dpis.append(72 * pixels / matrix[0])

    lines = page.extract_text(visitor_operand_before=record_image).splitlines()
    return PrintedPage(list(filter(None, map(normalize_text, lines))), dpis)


def read_pages(path):
    from pypdf import PdfReader  # `make test` runs without it

    return [read_page(page) for page in PdfReader(path).pages]


def check_contents(pages, articles):
    contents = "|".join(line for page in pages[1:9] for line in page.lines)
    for article in articles:
        title = normalize_text(article.h1.get_text())
        number = int(re.search(re.escape(title) + r"\|?(\d+)\|", contents)[1])
        assert title in pages[number - 1].margins
        assert title not in pages[number - 2].margins


def check_pages(pages):
    assert any(page.image_dpis for page in pages)
    for number, page in enumerate(pages[1:], start=2):
        assert str(number) in page.margins, f"page {number} has no number"
        assert not re.search(r"\\\(|\\\[|\\frac|\\sum", page.text), f"raw TeX on page {number}"
        assert page.image_dpis or len(page.lines[2:]) >= MIN_LINE_COUNT, f"page {number} is bare"
        assert max(page.image_dpis, default=0) <= MAX_IMAGE_DPI, f"small figure on page {number}"


def check_code_is_not_wrapped(pages, articles):
    code = "\n".join(
        pre.get_text() for article in articles for pre in article.select(".cell_input pre")
    )
    long_lines = [line for line in code.splitlines() if len(line) > 70]
    printed_lines = {line for page in pages for line in page.lines}
    assert long_lines
    assert [line for line in long_lines if normalize_text(line) not in printed_lines] == []


def check_index(pages, articles_by_page):
    index = "|".join(line for page in pages if "Index" in page.margins for line in page.lines)
    for entry in articles_by_page["chapters/terms.html"].select(".book-index p"):
        term = entry.contents[0].split(",")[0]
        number = int(re.search(rf"\|{re.escape(normalize_text(term))},(\d+)", index)[1])
        name, anchor = unquote(entry.a["href"]).split("#")
        target = articles_by_page[f"chapters/{name}"].find(id=anchor)
        assert normalize_text(target.get_text()[:12]) in pages[number - 1].text, term


def test_book_pdf():
    """One test for each file, since reading it is slow and tests are spread over processes."""
    pages = read_pages(PDF)
    articles = {p: extract_book_content(SITE / p) for p in read_toc() if p not in SITE_ONLY_PAGES}
    assert len(pages) <= MAX_PAGE_COUNT
    check_contents(pages, list(articles.values())[1:])
    check_pages(pages)
    check_code_is_not_wrapped(pages, articles.values())
    check_index(pages, articles)
    text = "".join(page.text for page in pages)
    assert "Exercise2.1(" in text and "SolutiontoExercise" not in text
    for name in SITE_ONLY_PAGES:
        title = normalize_text(parse_html(SITE / name).article.h1.get_text().removesuffix("#"))
        assert not any(title in page.margins for page in pages)


def test_solutions_pdf():
    pages = read_pages(SOLUTIONS_PDF)
    articles = [extract_solution_content(SITE / page) for page in CHAPTER_PAGES]
    check_contents(pages, articles)
    check_pages(pages)
    check_code_is_not_wrapped(pages, articles)
    text = "".join(page.text for page in pages)
    solution_count = sum(len(parse_html(SITE / page).select(".solution")) for page in CHAPTER_PAGES)
    assert text.count("SolutiontoExercise") == solution_count > 0
    assert not re.search(r"Problem\d+\.\d\(", text)


def find_undefined_names(*articles):
    code = "\n".join(
        pre.get_text() for article in articles for pre in article.select(".cell_input pre")
    )
    assert code
    command = [sys.executable, "-m", "ruff", "check", "-q", "--isolated", "--select", "F821", "-"]
    result = subprocess.run(command, input=code, capture_output=True, text=True)
    return result.stdout + result.stderr


@pytest.mark.parametrize("page", CHAPTER_PAGES)
def test_printed_code_defines_its_names_and_reveals_no_answer(page):
    book = extract_book_content(SITE / page)
    assert find_undefined_names(book) == ""
    assert find_undefined_names(book, extract_solution_content(SITE / page)) == ""
    assert book.select(".exercise ~ .tag_hide-input pre") == []
