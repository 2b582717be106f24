"""The stored chapters pass the checks that nbval cannot make."""

import pytest

from tools.authoring.notebooks import (
    README_FIGURE,
    ROOT,
    get_authored_cells,
    get_tags,
    list_notebooks,
    load_chapter,
    read_landing_figure,
)
from tools.authoring.solutions import find_exercises, find_problems
from tools.authoring.validation import validate_chapter

MAX_LINE_LENGTH = 80  # tests/site checks that this many characters fit a laptop's screen
NUMBERED = [path for path in list_notebooks() if path.name[:2].isdigit()]


@pytest.mark.parametrize("path", list_notebooks(), ids=lambda path: path.stem)
def test_notebook_is_valid_and_in_the_toc(path):
    assert validate_chapter(load_chapter(path)) == []
    assert f"chapters/{path.stem}\n" in (ROOT / "_toc.yml").read_text()


@pytest.mark.parametrize("path", NUMBERED, ids=lambda path: path.stem)
def test_each_chapter_has_exercises(path):
    assert 3 <= len(find_exercises(load_chapter(path))) <= 5


@pytest.mark.parametrize("path", NUMBERED, ids=lambda path: path.stem)
def test_each_chapter_has_two_problems(path):
    assert len(find_problems(load_chapter(path))) == 2


@pytest.mark.parametrize("path", list_notebooks(), ids=lambda path: path.stem)
def test_published_code_has_no_long_line(path):
    chapter = load_chapter(path)
    cells = get_authored_cells(chapter.text) + get_authored_cells(chapter.solutions)
    sources = [
        cell.source
        for cell in cells
        if cell.cell_type == "code" and not {"remove-input", "remove-cell"} & set(get_tags(cell))
    ]
    assert [line for line in "\n".join(sources).splitlines() if len(line) > MAX_LINE_LENGTH] == []


def test_readme_figure_matches_the_landing_page():
    assert README_FIGURE.read_bytes() == read_landing_figure()
