"""Search, the glossary and the index lead to the passage that explains a term."""

import re
from urllib.parse import quote, urljoin

import pytest

from tools.site.glossary import normalize_term
from tools.site.pages import SITE, parse_html

pytestmark = pytest.mark.site

IS_TARGET_IN_VIEW = """() => {
    const top = document.querySelector(':target').getBoundingClientRect().top;
    return top > 40 && top < innerHeight / 2;
}"""


def list_glossary_terms():
    """Yield each term, with the other names in its entry and the pages that the entry links to."""
    for headword in parse_html(SITE / "chapters/notation.html").select("#glossary dt"):
        terms = [term.strip() for term in re.split("[,()]", headword.get_text()) if term.strip()]
        links = [link["href"] for link in headword.find_next("dd").select("a")]
        for term in terms:
            yield term, terms, [link.split("#")[0] for link in links]


def run_search(page, site_url, query):
    page.goto(f"{site_url}search.html?q={quote(query)}", wait_until="domcontentloaded")
    return page.locator("#search-results li")


def test_every_terms_first_result_is_its_passage_and_is_in_the_index(open_page, site_url):
    page, pages = open_page("search.html"), {}
    lines = parse_html(SITE / "chapters/terms.html").select(".book-index p")
    index = {line.get_text().split(",")[0].lower(): line.a["href"] for line in lines}
    terms = list(list_glossary_terms())
    assert len(terms) > 50
    for term, names, chapters in terms:
        link = run_search(page, site_url, term.lower()).locator("a").first.get_attribute("href")
        assert link == urljoin("chapters/", index[term.lower()]), term
        name, anchor = link.removeprefix("chapters/").split("#")
        assert name in chapters, term
        if name not in pages:
            pages[name] = parse_html(SITE / "chapters" / name)
        target = pages[name].find(id=anchor)
        leading_stems = set(normalize_term(target.get_text(" ")[:200]).split("-"))
        assert any(set(normalize_term(other).split("-")) <= leading_stems for other in names), term
    assert page.locator("#search-count").inner_text().startswith("Found")


@pytest.mark.parametrize("width", [360, 1280])
@pytest.mark.parametrize("term", ["fixed effects", "standard error", "collider"])
def test_a_result_opens_with_its_passage_in_view(open_page, term, width):
    page = open_page(f"search.html?q={quote(term)}", width)
    page.locator("#search-results a").first.click()
    page.wait_for_url("**/chapters/*")
    page.evaluate("window.pageSettled")
    page.wait_for_function(IS_TARGET_IN_VIEW)
    assert normalize_term(term) in normalize_term(page.locator(":target").inner_text())


def test_other_spellings_and_acronyms_find_the_terms_passage(open_page, site_url):
    page = open_page("search.html")
    for query, term in {
        "heteroscedasticity": "heteroskedasticity",
        "colinearity": "collinearity",
        "OVB": "omitted-variable bias",
        "FWL": "Frisch-Waugh-Lovell theorem",
        "avp": "added-variable plot",
    }.items():
        expected = run_search(page, site_url, term).locator("a").first.get_attribute("href")
        results = run_search(page, site_url, query)
        assert results.locator("a").first.get_attribute("href") == expected, query
        assert results.count() > 1 and results.locator("mark").count() > 0, query


def test_excerpts_show_no_tex_or_buttons(open_page):
    page = open_page("search.html?q=residual")
    page.wait_for_selector("#search-results mjx-container")
    excerpts = page.locator("#search-results").inner_text()
    assert not re.search(r"\\[a-z(]|\$|Show the code|Hide the code", excerpts)
    assert max(map(len, page.locator("#search-results a").all_inner_texts())) < 120
    assert page.errors == []


def test_a_word_that_is_no_term_is_found_and_a_query_stays_text(open_page, site_url):
    page = open_page("search.html")
    assert "penguin" in run_search(page, site_url, "Penguins").first.inner_text().lower()
    for query in ("<b>zzzqqq</b>", "(((", "the"):
        assert run_search(page, site_url, query).count() == 0
        assert page.locator("#search-count").inner_text().startswith("Nothing")
        assert page.locator(".bd-search-container input").input_value() == query
