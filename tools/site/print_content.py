"""What each PDF takes from a built page: the book has no solution, and the other has only those."""

import copy
from pathlib import Path

from bs4 import Tag

from .pages import parse_html
from .printed_code import select_printed_cells

SCREEN_ONLY = "script, .headerlink, .slider, .toctree-wrapper, .d-print-none"


def read_article(path: Path) -> Tag:
    article = parse_html(path).select("article.bd-article")[0]
    for tag in article.select(SCREEN_ONLY):
        tag.extract()
    return article


def find_required_toggles(article: Tag, *, include_solutions: bool) -> list[Tag]:
    """Return the <details> of each collapsed cell that the visible code of `article` depends on."""
    blocks = article.select(".cell_input pre" + ("" if include_solutions else ":not(.solution *)"))
    toggles = [block.css.closest("details.hide") for block in blocks]
    cells = [
        (block.get_text(), bool(toggle)) for block, toggle in zip(blocks, toggles, strict=True)
    ]
    selection = zip(toggles, select_printed_cells(cells), strict=True)
    return [toggle for toggle, is_printed in selection if toggle and is_printed]


def expand_toggles(article: Tag, toggles: list[Tag]) -> None:
    """Replace each of `toggles` with its code, and remove the article's other collapsed code."""
    for toggle in toggles:
        toggle.replace_with(toggle.select(".cell_input")[0])
    for toggle in article.select("details.hide"):
        toggle.extract()


def extract_book_content(path: Path) -> Tag:
    """Return the page's article without its solutions, or the code that only they need."""
    article = read_article(path)
    expand_toggles(article, find_required_toggles(article, include_solutions=False))
    for solution in article.select(".solution"):
        solution.extract()
    for choice in article.select("details"):
        choice["open"] = ""
    return article


def extract_solution_content(path: Path) -> Tag | None:
    """Return the page's title, and each exercise with its solution. Return None if it has none.

    They follow any of the chapter's collapsed code that the solutions need and the book omits.
    """
    article = read_article(path)
    blocks = [block for solution in article.select(".solution") for block in get_blocks(solution)]
    if not blocks:
        return None
    # Tags compare equal by content, so membership is tested by identity.
    printed_ids = set(map(id, find_required_toggles(article, include_solutions=False)))
    printed_ids |= {id(toggle) for block in blocks for toggle in block.select("details.hide")}
    toggles = find_required_toggles(article, include_solutions=True)
    omitted_code = [
        copy.copy(t.select(".cell_input")[0]) for t in toggles if id(t) not in printed_ids
    ]
    expand_toggles(article, toggles)
    title = article.select("h1")[0]
    article.clear()
    article.extend([title, *omitted_code, *blocks])
    return article


def get_blocks(solution: Tag) -> list[Tag]:
    """Return the exercise that precedes `solution`, the cells that it supplies, and `solution`."""
    blocks = [solution]
    while not blocks[0].css.match(".exercise"):
        blocks.insert(0, blocks[0].find_previous_siblings(True, limit=1)[0])
    return blocks
