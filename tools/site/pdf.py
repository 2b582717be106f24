"""Print the built site as a book and a volume of solutions: `python -m tools.site.pdf`."""

import io
import re
import sys
from pathlib import Path

from playwright.sync_api import Browser
from pypdf import PdfReader

from .browser import launch_chromium, load_page
from .pages import LANDING_PAGE, PDF, SITE, SOLUTIONS_PDF
from .print_document import build_book_document, build_solutions_document

HIDDEN_LINK = re.compile(r'<template class="pdf-link">(.*?)</template>')
TEXT_WIDTH = 597  # pixels between the margins that print.html sets

# Paper cannot scroll, and wrapped code is not valid Python, so whatever is too wide is scaled down.
SHRINK_WIDE_BLOCKS = """() => {
    const selector = 'div.math, .text_html, .pst-scrollable-table-container, pre';
    for (const box of document.querySelectorAll(selector))
        for (let zoom = 0.97; box.scrollWidth > box.clientWidth && zoom > 0.4; zoom -= 0.03)
            box.style.zoom = zoom;
}"""
INSERT_PAGE_NUMBERS = """pageNumbers => {
    for (const link of document.querySelectorAll('.outline a, .book-index a')) {
        const id = decodeURIComponent(link.hash.slice(1));
        link.querySelector('.page').textContent = pageNumbers[id];
    }
}"""


def read_page_numbers(pdf: bytes) -> dict[str, int]:
    """Map the id of each link's target to its page number."""
    reader = PdfReader(io.BytesIO(pdf))
    destinations = reader.named_destinations.items()
    indices = {name: reader.get_destination_page_number(target) for name, target in destinations}
    return {name.lstrip("/"): index + 1 for name, index in indices.items() if index is not None}


def print_pdf(browser: Browser, html: str, output_path: Path) -> None:
    """Print `html` once to find the page numbers, and again with them in the contents and index."""
    html_path = output_path.with_suffix(".html")  # its URLs are relative to the site's root
    html_path.write_text(html, encoding="utf-8")
    try:
        with browser.new_page(viewport={"width": TEXT_WIDTH, "height": 900}) as page:
            page.emulate_media(media="print")
            load_page(page, html_path.as_uri())
            page.evaluate(SHRINK_WIDE_BLOCKS)
            page.evaluate(
                INSERT_PAGE_NUMBERS, read_page_numbers(page.pdf(prefer_css_page_size=True))
            )
            page.pdf(path=output_path, prefer_css_page_size=True, outline=True, tagged=True)
    finally:
        html_path.unlink()
    print(f"{output_path}: {len(PdfReader(output_path).pages)} pages")


def enable_pdf_links(site_directory: Path) -> None:
    """Unwrap the links to the PDFs, which pages keep in a <template> until the files exist."""
    for path in site_directory.rglob("*.html"):
        html, count = HIDDEN_LINK.subn(r"\1", path.read_text(encoding="utf-8"))
        if count:
            path.write_text(html, encoding="utf-8")


def main() -> None:
    if not (SITE / LANDING_PAGE).exists():
        sys.exit(f"There is no built site in {SITE}. Run `make book` first.")
    with launch_chromium() as browser:
        print_pdf(browser, build_solutions_document(SITE), SOLUTIONS_PDF)
        print_pdf(browser, build_book_document(SITE), PDF)  # last, since it is make's target
    enable_pdf_links(SITE)


if __name__ == "__main__":
    main()
