"""The site states each problem, and nothing that it serves holds a problem's solution."""

import json
import re
import zipfile

import pytest

from tools.authoring.notebooks import get_authored_cells, list_notebooks, load_chapter
from tools.authoring.solutions import find_problems
from tools.site.pages import SITE, parse_html

pytestmark = pytest.mark.site

TEXT_SUFFIXES = (".html", ".js", ".ipynb", ".md", ".json")
PLAIN_PHRASE = re.compile(r"(?:[a-z]+ ){7}[a-z]+")  # which no markup or escaping would alter


@pytest.fixture(scope="module")
def chapters():
    return [chapter for chapter in map(load_chapter, list_notebooks()) if find_problems(chapter)]


def read_site_texts():
    for path in SITE.rglob("*"):
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                names = [name for name in archive.namelist() if name.endswith(TEXT_SUFFIXES)]
                yield from (archive.read(name).decode() for name in names if "assets/" not in name)
        elif path.suffix in TEXT_SUFFIXES and not {"_static", "assets"} & set(path.parts):
            yield path.read_text(encoding="utf-8")


def find_phrases(cells):
    return {phrase for cell in cells for phrase in PLAIN_PHRASE.findall(cell.source)}


def test_problems_are_numbered_apart_from_exercises(chapters, open_page):
    for chapter in chapters:
        boxes = parse_html(SITE / "chapters" / f"{chapter.path.stem}.html").select(".problem")
        numbers = [box.select(".caption-number")[0].get_text().strip() for box in boxes]
        assert numbers == [f"Problem {int(chapter.path.name[:2])}.{i}" for i in (1, 2)]
    page = open_page(f"chapters/{chapters[0].path.stem}.html")
    assert page.locator(".problem").first.is_visible()
    assert page.locator(".problem ~ .solution").count() == 0


def test_no_file_of_the_site_holds_a_problems_solution(chapters):
    site_text = "\n".join(read_site_texts())
    published = json.dumps(
        [[c.source for c in ch.text.cells + ch.solutions.cells] for ch in chapters]
    )
    for chapter in chapters:
        assert any(phrase in site_text for phrase in find_phrases(chapter.solutions.cells))
        phrases = find_phrases(get_authored_cells(chapter.problem_solutions))
        phrases = [phrase for phrase in phrases if phrase not in published]
        # A solution may happen to share a phrase with another page; a leak would share them all.
        assert not phrases or not all(phrase in site_text for phrase in phrases), chapter.path.name
    assert not list(SITE.rglob("problems"))
