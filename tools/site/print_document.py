"""The HTML documents from which the PDFs are printed, each with a title page and contents."""

import posixpath
from collections.abc import Container
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bs4 import Tag
from jinja2 import Template

from .pages import LANDING_PAGE, parse_html, read_toc
from .print_content import extract_book_content, extract_solution_content

TEMPLATE_PATH = Path(__file__).with_name("print.html")
SITE_ONLY_PAGES = {"chapters/api.html", "chapters/files.html", "chapters/instructors.html"}
MIN_FINAL_BLOCK_COUNT = 4  # on the last page of a chapter


def build_book_document(site_directory: Path) -> str:
    pages = [page for page in read_toc() if page not in SITE_ONLY_PAGES]
    articles = {page: extract_book_content(site_directory / page) for page in pages}
    return render_document(site_directory, articles, is_solutions=False)


def build_solutions_document(site_directory: Path) -> str:
    contents = {page: extract_solution_content(site_directory / page) for page in read_toc()}
    articles = {page: article for page, article in contents.items() if article}
    return render_document(site_directory, articles, is_solutions=True)


def render_document(site_directory: Path, articles: dict[str, Tag], *, is_solutions: bool) -> str:
    """Join `articles`, which are keyed by page. Printing fills in the contents' page numbers."""
    for page, article in articles.items():
        qualify_ids(article, page)
    ids = {tag["id"] for article in articles.values() for tag in [article, *article.select("[id]")]}
    part_captions, chapters = read_toc(), []
    for page, article in articles.items():
        rewrite_urls(article, page, ids)
        keep_final_blocks_together(article)
        headings = article.select("h2:has(.section-number)")
        chapters.append(
            build_toc_entry(article.select("h1")[0], article)
            | {
                "part": part_captions[page],
                "sections": [build_toc_entry(h, h.find_parents("section")[0]) for h in headings],
                "body": str(article),
            }
        )
    links = parse_html(site_directory / LANDING_PAGE).select("link[rel=stylesheet]")
    stylesheets = [resolve_path(LANDING_PAGE, str(link["href"])) for link in links]
    template = Template(TEMPLATE_PATH.read_text(encoding="utf-8"))
    return template.render(chapters=chapters, stylesheets=stylesheets, is_solutions=is_solutions)


def resolve_path(page: str, path: str) -> str:
    """Return `path`, which is relative to `page`, relative to the site's root."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(page), path)) if path else page


def build_id(page: str, fragment: str = "") -> str:
    """Return an id that is unique in the whole document."""
    return Path(page).stem + (f"--{fragment}" if fragment else "")


def qualify_ids(article: Tag, page: str) -> None:
    for tag in article.select("[id]:not(#proof)"):  # sphinx-proof styles every proof by this id
        tag["id"] = build_id(page, str(tag["id"]))
    article["id"], article["style"] = build_id(page), f"page: page-{build_id(page)}"


def rewrite_urls(article: Tag, page: str, ids: Container[object]) -> None:
    """Point internal links into the document. A link whose target is not in `ids` becomes text."""
    for image in article.select("img[src]"):
        image["src"] = resolve_path(page, str(image["src"]))
    for link in article.select("a[href]"):
        url = urlsplit(str(link["href"]))
        if url.scheme:
            continue
        path = resolve_path(page, url.path)
        target_id = build_id(path, unquote(url.fragment))
        if path.startswith("chapters/") and target_id in ids:  # a deck has its chapter's stem
            link["href"] = f"#{target_id}"
        else:
            link.unwrap()


def keep_final_blocks_together(article: Tag) -> None:
    """Forbid page breaks among the last blocks, so that a chapter's last page is not one line."""
    blocks = article.select("p, dt, pre, table, figure, div.math")[-MIN_FINAL_BLOCK_COUNT:]
    for block in blocks[1:]:
        block["data-keep-with-previous"] = ""


def build_toc_entry(heading: Tag, target: Tag) -> dict[str, object]:
    return {"id": target["id"], "html": heading.decode_contents(), "text": heading.get_text()}
