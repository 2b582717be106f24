"""Every link within the built book leads to a file, and to an id in it."""

from functools import cache
from urllib.parse import unquote, urlsplit

import pytest

from tools.site.pages import PDF, SITE, SOLUTIONS_PDF, parse_html, read_toc

parse_cached = cache(parse_html)


def find_broken_links(page, site_directory):
    for link in parse_cached(page).select("a[href]"):
        url = urlsplit(link["href"])
        if url.scheme:
            continue
        target = (page.parent / unquote(url.path)).resolve() if url.path else page
        exists = target.is_file() and target.is_relative_to(site_directory.resolve())
        if not exists or (url.fragment and not parse_cached(target).find(id=unquote(url.fragment))):
            yield link["href"]


@pytest.mark.site
def test_no_internal_link_is_broken():
    pages = [*read_toc(), "search.html"]
    assert [(name, link) for name in pages for link in find_broken_links(SITE / name, SITE)] == []


@pytest.mark.site
def test_every_page_links_to_the_pdfs():
    for name in read_toc():
        in_sidebar, in_header = parse_cached(SITE / name).select("div > a.whole-book")
        assert in_sidebar["href"] == in_header["href"] == f"../{PDF.name}"
        (solutions,) = parse_cached(SITE / name).select("div > a.solutions-pdf")
        assert solutions["href"] == f"../{SOLUTIONS_PDF.name}"


def test_missing_file_or_fragment_is_detected(tmp_path):
    valid, broken = ["#here", "a.html#here", "a.html"], ["#gone", "b.html", "/a.html"]
    page = tmp_path / "a.html"
    page.write_text("<p id='here'>" + "".join(f"<a href='{url}'></a>" for url in valid + broken))
    assert list(find_broken_links(page, tmp_path)) == broken
