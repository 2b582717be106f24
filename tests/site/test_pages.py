"""Every page, at phone and desktop widths, light and dark."""

import pytest

from tools.site.pages import LANDING_PAGE, ROOT, read_toc

pytestmark = pytest.mark.site

AXE_PATH = ROOT / ".venv/axe/node_modules/axe-core/axe.min.js"
WIDTHS = {"phone": 360, "desktop": 1280}

EXPAND_ALL = """() => {
    for (const button of document.querySelectorAll('.skip-question')) button.click();
    for (const details of document.querySelectorAll('article details')) details.open = true;
    for (const button of document.querySelectorAll('article button.toggle-button')) button.click();
    window.dispatchEvent(new Event('resize'));  // the theme then makes scrolling boxes focusable
}"""
FIND_LAYOUT_ERRORS = """() => {
    const errors = [], article = document.querySelector('article');
    const addError = (kind, element) => errors.push(`${kind}: ${element.textContent.slice(0, 80)}`);
    const page = document.documentElement;
    if (page.scrollWidth > page.clientWidth) errors.push('sideways scrolling: the page');
    if (article.scrollWidth > article.clientWidth) errors.push('sideways scrolling: the article');
    for (const box of article.querySelectorAll('.admonition, .cell'))
        if (box.scrollWidth > box.clientWidth + 1) addError('clipped', box);
    for (const code of innerWidth >= 1280 ? article.querySelectorAll('.cell_input pre') : [])
        if (code.scrollWidth > code.clientWidth) addError('scrolling code', code);
    for (const math of article.querySelectorAll('.math')) {
        const isBad = math.querySelector('mjx-merror, [mathcolor=red]');
        if (isBad || !math.querySelector('mjx-container')) addError('math error', math);
    }
    const prose = article.cloneNode(true);
    const notProse = 'pre, code, .math, style, script, .dataframe th';  // a term may be x ** 2
    for (const other of prose.querySelectorAll(notProse)) other.remove();
    const markupPattern = /.{0,30}(:::|\\$\\$|\\*\\*|\\]\\(|`).{0,30}/g;
    for (const [markup] of prose.textContent.matchAll(markupPattern))
        errors.push(`raw markup: ${markup}`);
    return errors;
}"""
FIND_ACCESSIBILITY_ERRORS = """async () => {
    const options = { resultTypes: ['violations'], preload: false };
    const { violations } = await axe.run('article', options);
    return violations.filter(v => ['serious', 'critical'].includes(v.impact))
        .flatMap(v => v.nodes.map(node => `${v.id}: ${node.html.slice(0, 120)}`));
}"""


def find_errors(page):
    page.add_style_tag(content="* { transition: none !important; }")
    page.add_script_tag(path=AXE_PATH)
    page.evaluate(EXPAND_ALL)
    errors = []
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        page.wait_for_selector(f"html[data-theme={scheme}]")
        page.wait_for_timeout(500)  # the theme handles a resize after 300 ms
        errors += [
            f"{error} ({scheme})"
            for error in page.evaluate(FIND_LAYOUT_ERRORS)
            + page.evaluate(FIND_ACCESSIBILITY_ERRORS)
        ]
    return errors + page.errors


@pytest.mark.parametrize("screen", WIDTHS)
@pytest.mark.parametrize("name", read_toc())
def test_page_has_no_error(open_page, name, screen):
    assert find_errors(open_page(name, WIDTHS[screen])) == []


def test_each_kind_of_error_is_detected(open_page):
    page = open_page(LANDING_PAGE, WIDTHS["phone"])
    invalid_html = r"""
        <p style="width: 900px; color: #eee">Too wide, too **pale**.</p>
        <span class="math">\(\frac{1\)</span> <span class="math">\(\nosuchmacro\)</span>
        <img src="absent.png"> <img src="/outside-the-book.png" alt="">
    """
    page.locator("article").evaluate(
        "(a, html) => a.insertAdjacentHTML('beforeend', html)", invalid_html
    )
    page.evaluate("MathJax.typesetPromise()")
    errors = find_errors(page)
    assert {error.split(":")[0] for error in errors} >= {
        "sideways scrolling",
        "math error",
        "raw markup",
        "color-contrast",
        "image-alt",
        "missing file",
        "external request",
    }
    assert any("nosuchmacro" in error for error in errors)


def test_80_characters_fit_every_code_block_on_a_laptop(open_page):
    page = open_page("chapters/02-theorem.html", WIDTHS["desktop"])
    page.evaluate(EXPAND_ALL)
    blocks = page.locator(".cell_input pre")
    for length, expected in {80: {False}, 100: {True}}.items():
        blocks.evaluate_all("(all, text) => all.forEach(b => b.textContent = text)", "x" * length)
        is_scrolling = blocks.evaluate_all("all => all.map(b => b.scrollWidth > b.clientWidth)")
        assert set(is_scrolling) == expected
    assert any(error.startswith("scrolling code") for error in page.evaluate(FIND_LAYOUT_ERRORS))
