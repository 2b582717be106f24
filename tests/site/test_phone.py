"""The book on a screen 360 pixels wide."""

import json

import pytest
from PIL import Image

from tools.site.pages import SITE, read_toc

pytestmark = pytest.mark.site

PHONE_WIDTH = 360
EXPAND_ALL = """document.querySelectorAll('article :is(button.toggle-button, .skip-question)')
    .forEach(button => button.click())"""
LIST_FIGURES = """() => [...document.querySelectorAll('article .cell figure:not(.has-slider) img')]
    .map(image => [image.currentSrc.split('/').pop(), image.clientWidth])"""
FIND_UNMARKED_OVERFLOW = """() => [...document.querySelectorAll('article *')]
    .filter(box => /auto|scroll/.test(getComputedStyle(box).overflowX))
    .filter(box => box.checkVisibility() && box.scrollWidth > box.clientWidth + 2)
    .filter(box => getComputedStyle(box).maskImage === 'none')
    .map(box => box.outerHTML.slice(0, 100))"""


def measure_smallest_label(name, display_width):
    """Return the figure's smallest font size, in screen pixels."""
    with Image.open(SITE / "_images" / name) as image:
        points = json.loads(image.info["Description"])["min_font_size"]
        inches = image.width / image.info["dpi"][0]
    return points / 72 * display_width / inches if points else float("inf")


@pytest.mark.parametrize("name", read_toc())
def test_labels_are_legible_and_overflow_is_marked(open_page, name):
    page = open_page(name, PHONE_WIDTH)
    page.evaluate(EXPAND_ALL)
    page.wait_for_timeout(700)
    assert [
        figure for figure in page.evaluate(LIST_FIGURES) if measure_smallest_label(*figure) < 10
    ] == []
    assert page.evaluate(FIND_UNMARKED_OVERFLOW) == []


def test_tap_opens_the_full_size_figure(open_page):
    name, figure = "chapters/01-adjusting.html", "figure:has(source.stacked) img"
    full_size_url = open_page(name).locator(figure).first.evaluate("image => image.currentSrc")
    page = open_page(name, PHONE_WIDTH)
    assert page.locator(figure).first.evaluate("image => image.currentSrc") != full_size_url
    page.locator(figure).first.click()
    page.wait_for_url(full_size_url)


def test_the_contents_drawer_closes_on_the_section_tapped(open_page):
    page = open_page("chapters/02-theorem.html", PHONE_WIDTH)
    page.locator(".bd-header-article .secondary-toggle").click()
    link = page.locator("dialog[open] .toc-h2 > a").nth(2)
    heading = page.locator(f"{link.get_attribute('href')} > h2").element_handle()
    link.click()
    page.wait_for_selector("dialog[open]", state="detached")
    is_in_view = "h => h.getBoundingClientRect().top > 0 && h.getBoundingClientRect().top < 300"
    page.wait_for_function(is_in_view, arg=heading)


@pytest.fixture
def open_with_content(browser, site_url):
    """Open a real chapter with `html` inserted at its top."""
    from tools.site.browser import load_page

    def open_with_content(html, width=PHONE_WIDTH):
        page = browser.new_page(viewport={"width": width, "height": 800})
        name, start = "chapters/02-theorem.html", '<article class="bd-article">'
        text = (SITE / name).read_text(encoding="utf-8")
        body = text.replace(start, f'{start}<div id="added">{html}</div>')
        page.route(
            site_url + name, lambda route: route.fulfill(body=body, content_type="text/html")
        )
        load_page(page, site_url + name)
        return page.locator("#added")

    yield open_with_content
    for context in browser.contexts:
        context.close()


SUM = " + ".join(f"b_{j} (x_{j} - m_{j})" for j in range(1, 6))


@pytest.mark.parametrize(
    "tex",
    [
        f"y = {SUM}",
        r"\sum (u - d)^2 = \sum u^2 - 2 \sum u d + \sum d^2 + \sum [a + c]_i + \sum w^2",
        r"a = b_1 x_1 + b_2 x_2, \qquad c = d_1 x_1 + d_2 x_2, \qquad e = f_1 x_1",
        rf"\begin{{split}}\begin{{aligned}} y &= {SUM} \\ &= 0 \end{{aligned}}\end{{split}}",
    ],
)
def test_a_long_equation_breaks_only_where_it_must(open_with_content, tex):
    heights = []
    for width in (PHONE_WIDTH, 1280):
        box = open_with_content(rf'<div class="math">\[{tex}\]</div>', width).locator(
            "mjx-container"
        )
        assert box.evaluate("box => box.scrollWidth <= box.clientWidth + 1")
        heights.append(box.bounding_box()["height"])
    assert heights[0] > heights[1] + 15


def test_no_equation_in_the_proofs_of_chapter_2_scrolls(open_page):
    boxes = open_page("chapters/02-theorem.html", PHONE_WIDTH).locator(
        ".proof div.math > mjx-container"
    )
    assert set(boxes.evaluate_all("all => all.map(b => b.scrollWidth > b.clientWidth + 1)")) == {
        False
    }


def test_a_broken_equations_left_side_stays_on_its_first_line(open_with_content):
    added = open_with_content(
        rf'<div class="math">\[\begin{{aligned}} y &= {SUM} \end{{aligned}}\]</div>'
    )
    left, first = added.locator("mjx-mi").first, added.locator("mjx-mo").first
    assert abs(left.bounding_box()["y"] - first.bounding_box()["y"]) < 15


UNBREAKABLE_BLOCKS = {
    "fraction": (rf'<div class="math">\[\frac{{{SUM}}}{{2}}\]</div>', "mjx-container"),
    "table": (f'<div class="text_html"><table>{"<td>34.5678" * 12}</table></div>', ".text_html"),
}


@pytest.mark.parametrize("kind", UNBREAKABLE_BLOCKS)
def test_unbreakable_block_shows_a_scroll_hint(open_with_content, kind):
    html, selector = UNBREAKABLE_BLOCKS[kind]
    added = open_with_content(html)
    added.locator(".scroll-hint[data-text*=more]").wait_for()
    added.locator(selector).evaluate("box => box.scrollTo(9999, 0)")
    added.locator(".scroll-hint[data-text*=back]").wait_for()
    assert added.locator(".has-more").count() == 0
