"""Solutions run apart from their chapter, and a chapter can be written and edited as text."""

import pytest

from tools.authoring.normalization import normalize_chapter
from tools.authoring.notebooks import (
    get_authored_cells,
    get_solutions_path,
    list_chapter_paths,
    load_chapter,
)
from tools.authoring.solutions import interleave_solutions, is_blank
from tools.authoring.validation import validate_chapter

pytest.importorskip("ruff")  # `make test` runs without an author's tools
drafts = pytest.importorskip("tools.authoring.drafts")

HEADER = "---\nkernelspec: {name: python3, display_name: Python 3, language: python}\n---\n"
CHAPTER = """
# A new chapter

```{code-cell}
rows, unused = [1, 2], 3
total = sum(rows)
```

```{code-cell}
slow = [total]
```

$$
a = b
$$ (eq-same)

:::{exercise} Double it
:label: ex-13-double
Double the total.
:::

```{code-cell}
```

:::{exercise} Scale it
:label: pr-13-scale
Multiply the total by 250.
:::

```{code-cell}
```
"""
PROBLEM_SOLUTIONS = """
## Scale it

Use [Chapter 2](02-theorem.ipynb).

```{code-cell}
250*slow[0]
```
"""
SOLUTIONS = """
## Double it

Use {eq}`eq-same` and [Chapter 2](02-theorem.ipynb).

```{code-cell}
2*total
```
"""


def write_new_drafts(directory):
    draft = directory / "drafts" / "13-new.md"
    texts = [HEADER + CHAPTER, HEADER + SOLUTIONS, PROBLEM_SOLUTIONS]  # the header is optional
    for path, text in zip(drafts.list_draft_paths(draft), texts, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return draft


@pytest.fixture(scope="module")
def chapter_path(tmp_path_factory):
    directory = tmp_path_factory.mktemp("book")
    assert drafts.store_drafts(write_new_drafts(directory), directory) == []
    return directory / "13-new.ipynb"


def test_solutions_run_alone_on_what_they_need(chapter_path):
    chapter = load_chapter(chapter_path)
    _, dependencies, text, code, quoted = chapter.solutions.cells
    assert "total = sum(rows)" in dependencies.source and "slow" not in dependencies.source
    assert (code.source, code.outputs[0].data["text/plain"]) == ("2 * total", "6")
    assert "(../02-theorem.ipynb)" in text.source and "$$ (eq-same)" in quoted.source
    link, blank = chapter.text.cells[-5:-3]
    assert f"(solutions/solutions-13-new.ipynb#cell-id={text.id})" in link.source and is_blank(
        blank
    )


def test_problem_solutions_run_alone_and_are_not_published(chapter_path):
    chapter = load_chapter(chapter_path)
    _, dependencies, text, code = chapter.problem_solutions.cells
    assert "slow = [total]" in dependencies.source and "(../02-theorem.ipynb)" in text.source
    assert code.outputs[0].data["text/plain"] == "750"
    page = "\n".join(cell.source for cell in interleave_solutions(chapter))
    assert "Multiply the total" in page and "2 * total" in page
    for published in (page, chapter_path.read_text(), get_solutions_path(chapter_path).read_text()):
        assert code.source not in published and "problems/" not in published


@pytest.mark.parametrize(
    "corrupt, message",
    [
        (lambda c: c.text.cells.pop(), "one empty code cell"),
        (lambda c: get_authored_cells(c.solutions)[0].update(source="## Halve it"), "headings are"),
        (
            lambda c: get_authored_cells(c.solutions)[0].update(source="## Double it\nIt is 7.4."),
            "typed",
        ),
        (lambda c: c.problem_solutions.cells.clear(), "the problems are ['Scale it']"),
        (
            lambda c: get_authored_cells(c.problem_solutions)[0].update(source="## Scale it\n7.4"),
            "typed",
        ),
        (
            lambda c: get_authored_cells(c.text)[0].update(source="# Title\nIt is 250."),
            "250 is typed",
        ),
        (lambda c: get_authored_cells(c.text)[1].update(source="total = 4"), "has not been run"),
    ],
)
def test_validation_covers_solutions(chapter_path, corrupt, message):
    chapter = load_chapter(chapter_path)
    corrupt(chapter)
    assert message in "\n".join(validate_chapter(normalize_chapter(chapter)))


def test_the_preview_shows_the_solutions_output(chapter_path):
    assert (chapter_path.parent / "drafts/preview/13-new.md").read_text().split().count("6") == 1


def test_drafts_never_overwrite_newer_work(chapter_path, tmp_path):
    draft = write_new_drafts(tmp_path)  # not drafted from the stored notebook
    before = chapter_path.read_bytes()
    assert "changed after it was drafted" in drafts.store_drafts(draft, chapter_path.parent)[0]
    with pytest.raises(SystemExit, match="differs from its notebook"):
        drafts.write_drafts(chapter_path, draft.parent)
    assert chapter_path.read_bytes() == before and draft.read_text() == HEADER + CHAPTER


def test_a_round_trip_through_text_changes_nothing(chapter_path, tmp_path):
    before = [path.read_bytes() for path in list_chapter_paths(chapter_path)]
    drafts.write_drafts(chapter_path, tmp_path)
    assert "Work in the cell" not in drafts.convert_to_text(load_chapter(chapter_path).text)
    assert drafts.store_drafts(tmp_path / "13-new.md", chapter_path.parent) == []
    assert [path.read_bytes() for path in list_chapter_paths(chapter_path)] == before
