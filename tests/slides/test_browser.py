"""The decks in Chromium: unpacked from their zip and offline, and linked from the built site."""

import io
import zipfile

import pytest

from tools.site.pages import PDF, SITE, SOLUTIONS_PDF, parse_html
from tools.slides.build import publish_decks, write_decks
from tools.slides.deck import Deck, Slide, list_chapters, read_deck

pytest.importorskip("playwright")  # `make test` runs without these
pytest.importorskip("pypdf")

from pypdf import PdfReader  # noqa: E402

from tools.site.browser import launch_chromium, load_page  # noqa: E402
from tools.slides.preview import check_slide, iterate_slides  # noqa: E402

pytestmark = pytest.mark.site
each_chapter = pytest.mark.parametrize("path", list_chapters(), ids=lambda path: path.stem)


@pytest.fixture(scope="module")
def deck_directory(tmp_path_factory, sample_path):
    site_directory, output_directory = map(tmp_path_factory.mktemp, ["site", "unpacked"])
    publish_decks([read_deck(path) for path in [*list_chapters(), sample_path]], site_directory)
    with zipfile.ZipFile(site_directory / "slides.zip") as archive:
        archive.extractall(output_directory)
    return output_directory / "slides"


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """An offline page. A script error or a failed request fails the test."""
    errors = []
    with browser.new_context(viewport={"width": 1400, "height": 800}, offline=True) as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", errors.append)
        page.on("requestfailed", errors.append)
        yield page
    assert errors == []


def check_deck(page, path):
    load_page(page, path.as_uri())
    return [error for number in iterate_slides(page) for error in check_slide(page, number)]


def get_slide_number(page):
    return page.evaluate("Reveal.getIndices().h + 1")


@each_chapter
def test_every_slide_fits_and_is_typeset(page, deck_directory, path):
    assert check_deck(page, deck_directory / f"{path.stem}.html") == []


def test_each_kind_of_error_is_detected(page, tmp_path):
    steps = ["Too long. " * 300, f"$${'x' * 200}$$", r"$\nosuchmacro$", "{eq}`eq-gone`"]
    slides = [Slide("Title", ["Fine.", step], "", None, None) for step in steps]
    write_decks([Deck("faulty", 7, "Title", slides, [])], tmp_path)
    actual = [error.split(": ")[:2] for error in check_deck(page, tmp_path / "faulty.html")]
    kinds = ["overflow", "overflow", "math error", "raw markup"]
    assert actual == [[f"slide {number}", kind] for number, kind in enumerate(kinds, start=2)]


def test_keys_reveal_steps_and_then_advance(page, deck_directory):
    load_page(page, (deck_directory / "07-sample.html").as_uri())
    step = page.locator(".slides").get_by_text("It is 0.667.")
    for key, expected in [("ArrowRight", (2, False)), ("Space", (2, True))]:
        page.keyboard.press(key)
        assert (get_slide_number(page), step.is_visible()) == expected
    for key, expected in [("PageDown", 3), ("ArrowLeft", 2), ("End", 6), ("Home", 1)]:
        page.keyboard.press(key)
        assert get_slide_number(page) == expected


def test_notes_show_only_in_the_speakers_window(page, deck_directory):
    load_page(page, (deck_directory / "07-sample.html").as_uri() + "#/2")
    with page.expect_popup() as popup:
        page.keyboard.press("s")
    notes = popup.value.locator(".speaker-controls-notes")
    notes.get_by_text("Secret").wait_for()
    assert notes.locator("svg path").count() > 0
    assert not page.locator(".present .notes").is_visible()


def test_arrow_keys_advance_after_a_slider_is_used(page, deck_directory):
    load_page(page, (deck_directory / "01-adjusting.html").as_uri())
    number = next(n for n in iterate_slides(page) if page.locator(".present input").count())
    pictures = [page.inner_html(".present .panels")]
    page.click(".present input")
    pictures.append(page.inner_html(".present .panels"))
    page.keyboard.press("ArrowUp")
    pictures.append(page.inner_html(".present .panels"))
    assert len(set(pictures)) == 3 and get_slide_number(page) == number
    page.keyboard.press("ArrowRight")
    assert get_slide_number(page) == number + 1


def test_print_view_has_a_page_for_each_slide(page, deck_directory):
    load_page(page, (deck_directory / "07-sample.html").as_uri() + "?print-pdf")
    page.locator(".pdf-page").last.wait_for()
    pages = PdfReader(io.BytesIO(page.pdf(prefer_css_page_size=True))).pages
    assert len(pages) == 6
    assert "0.667" in pages[1].extract_text() and "Secret" not in pages[1].extract_text()


@each_chapter
def test_chapter_and_deck_link_to_each_other(path):
    chapter_path = SITE / "chapters" / f"{path.stem}.html"
    chapter = parse_html(chapter_path)
    deck_path = chapter_path.parent / chapter.select_one(".deck-link a")["href"]
    link = parse_html(deck_path).select("nav a")[-1]
    assert (deck_path.parent / link["href"]).resolve() == chapter_path.resolve()
    assert "add_slide(" not in chapter.text and '"steps"' not in chapter.text


def test_instructors_page_links_the_decks_the_figures_and_the_pdf():
    links = parse_html(SITE / "chapters/instructors.html").select("article a[href]")
    linked = {(SITE / "chapters" / link["href"]).resolve() for link in links}
    decks = [SITE / "slides" / f"{path.stem}.html" for path in list_chapters()]
    figures = list(SITE.glob("slides/figures/*"))
    assert figures and linked >= {path.resolve() for path in [*decks, *figures, PDF, SOLUTIONS_PDF]}
