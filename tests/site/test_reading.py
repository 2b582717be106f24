"""What a reader does: arrive, search, open menus and solutions, and move the sliders."""

import io
from pathlib import Path

import pytest

from tools.site.pages import LANDING_PAGE, PDF, ROOT, SITE

pytestmark = pytest.mark.site

SKIP_QUESTIONS = "document.querySelectorAll('.skip-question').forEach(button => button.click())"
SLIDER_CHAPTERS = [
    "01-adjusting",
    "05-partial-residuals",
    "08-omitted-variables",
    "13-confounding",
    "14-panels",
    "19-additive-models",
]


@pytest.fixture(params=["http", "file"])
def base_url(request, site_url):
    return site_url if request.param == "http" else SITE.as_uri() + "/"


def test_the_root_leads_to_the_landing_page(browser, base_url):
    with browser.new_page() as page:
        page.goto(base_url + "index.html")
        page.wait_for_url(base_url + LANDING_PAGE)
        assert page.locator("article h1").inner_text().startswith("Partialling Out")


def test_search_finds_frisch(open_page, base_url):
    page = open_page("search.html?q=Frisch", base_url=base_url)
    page.locator("#search-results a").first.click()
    page.wait_for_url("**/02-theorem.html*")
    assert "Frisch" in page.locator("article h1").inner_text()


def test_chapter_works_from_a_file_url(open_page):
    page = open_page("chapters/01-adjusting.html", base_url=SITE.as_uri() + "/")
    assert page.locator("mjx-container").count() == page.locator("article .math").count() > 0
    assert page.locator(".slider input").count() == 1
    assert page.errors == []


@pytest.mark.parametrize(
    ("button", "link"), [("primary", "Your own data"), ("secondary", "Three ways in")]
)
def test_the_menus_open_on_a_phone(open_page, button, link):
    page = open_page(LANDING_PAGE, width=360)
    page.locator(f".bd-header-article .{button}-toggle").click()
    page.locator("dialog[open]").get_by_role("link", name=link).click()
    page.wait_for_url(lambda url: not url.endswith(LANDING_PAGE))


def test_solution_expands_by_keyboard(open_page):
    solution = open_page("chapters/01-adjusting.html").locator(".solution").first
    assert not solution.locator("pre").first.is_visible()
    solution.locator("button.toggle-button").press("Enter")
    assert solution.locator("pre").first.is_visible()


@pytest.mark.parametrize("name", SLIDER_CHAPTERS)
def test_slider_moves_by_keyboard_and_prints_as_a_static_image(open_page, name):
    page = open_page(f"chapters/{name}.html")
    page.evaluate(SKIP_QUESTIONS)
    figure = page.locator("figure:has(.slider)")
    slider, states = figure.get_by_role("slider"), []
    for key in ("Home", "ArrowRight", "End", "Home"):
        slider.press(key)
        points = figure.locator(".points").first.get_attribute("d")
        states.append((points, slider.get_attribute("aria-valuetext")))
    assert states[0] == states[3]
    assert all(len(set(values)) == 3 for values in zip(*states, strict=True))
    assert "NaN" not in figure.locator(".picture").inner_html()
    assert not figure.locator("img").is_visible()
    page.emulate_media(media="print")
    assert figure.locator("img").is_visible() and not slider.is_visible()
    assert page.errors == []


@pytest.mark.parametrize("name", SLIDER_CHAPTERS)
def test_slider_figure_is_under_300_kb(open_page, name):
    figure = open_page(f"chapters/{name}.html").locator(".has-slider")
    frames = figure.locator(".slider").get_attribute("data-frames").encode()
    files = [SITE / "chapters" / figure.locator("img").get_attribute("src")]
    files.append(SITE / "_static/sliders.js")
    assert len(frames) + sum(file.stat().st_size for file in files) < 300_000


def test_slider_matches_its_frame_after_history_navigation(open_page, base_url):
    page = open_page(f"chapters/{SLIDER_CHAPTERS[0]}.html", base_url=base_url)
    slider, setting = page.get_by_role("slider"), page.locator(".slider .setting")
    page.evaluate(SKIP_QUESTIONS)
    first = setting.inner_text()
    slider.press("End")
    settings = {"0": first, slider.input_value(): setting.inner_text()}
    page.goto(base_url + LANDING_PAGE)
    page.go_back()
    page.evaluate("window.pageSettled")
    page.evaluate(SKIP_QUESTIONS)
    assert setting.inner_text() == settings[slider.input_value()]


def test_a_dark_page_prints_as_a_light_one_does(open_page):
    from pypdf import PdfReader  # `make test` runs without it

    page, colours = open_page(LANDING_PAGE), {}
    page.add_style_tag(content="* { transition: none !important; }")
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        page.wait_for_selector(f"html[data-theme={scheme}]")
        contents = PdfReader(io.BytesIO(page.pdf())).pages[0].get_contents()
        colours[scheme] = {str(colour) for colour, name in contents.operations if name == b"rg"}
    assert colours["dark"] == colours["light"] != set()
    page.wait_for_selector("html[data-theme=dark]")


def test_download_saves_the_notebook(open_page, base_url):
    page = open_page("chapters/02-theorem.html", base_url=base_url)
    page.locator(".dropdown-download-buttons > button").click()
    with page.expect_download() as download:
        page.locator("a.btn-download-source-button").click()
    assert download.value.suggested_filename == "02-theorem.ipynb"
    source = ROOT / "chapters/02-theorem.ipynb"
    assert Path(download.value.path()).read_bytes() == source.read_bytes()


@pytest.mark.parametrize("width", [360, 1280])
def test_the_link_to_the_pdf_is_on_the_first_screen(open_page, width):
    link = open_page(LANDING_PAGE, width).locator(".bd-header-article a.whole-book")
    box = link.bounding_box()
    assert 0 < box["x"] < width - box["width"] and 0 <= box["y"] < 24
    assert link.get_attribute("href").endswith(PDF.name)
