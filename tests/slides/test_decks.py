"""What `add_slide` stores, and the HTML that is built from it."""

import io
import subprocess
import sys
import zipfile

import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_notebook
from PIL import Image

from partialout.book import add_slide
from tools.authoring.kernel import execute_notebook
from tools.authoring.notebooks import load_chapter, questions_of
from tools.authoring.validation import validate_chapter
from tools.slides.build import publish_decks, render_template
from tools.slides.deck import list_chapters, read_deck, resolve_slide


@pytest.fixture(scope="module")
def html(sample_path):
    return BeautifulSoup(render_template("deck.html", deck=read_deck(sample_path)), "html.parser")


def test_slides_follow_notebook_order(html):
    expected = ["Sample", "Steps", "Table", "Second row", "Vote", "The answer is (b)"]
    assert [heading.text for heading in html.select("h1, h2")] == expected


def test_steps_after_the_first_are_fragments(html):
    first, second = html.select("section")[1].select(".step")
    assert first.text.strip() == r"Is \(a<b\)? See this." and "fragment" not in first["class"]
    assert second.text.strip() == "It is 0.667." and "fragment" in second["class"]


def test_table_text_is_escaped(html):
    assert html.select_one("td").text == "<b>"


def test_question_slide_omits_the_answer(html):
    assert "The setting." in html.select_one(".question").text
    assert not html.select(".question .correct, .question .reply")
    assert html.select_one(".question + .answer .correct .reply").text.strip() == "Right. Yes."


def test_row_has_its_own_panels_and_the_shared_labels(sample_path):
    image = Image.open(io.BytesIO(read_deck(sample_path).slides[2].figure.png)).convert("RGB")
    colours = {colour for _, colour in image.getcolors(image.width * image.height)}
    assert {(0, 255, 0), (255, 0, 255), (0, 255, 255)} <= colours  # row 2, title and x label
    assert not {(255, 0, 0), (0, 0, 255)} & colours  # rows 1 and 3


def test_returned_package_plot_is_shown_once_with_its_rows(tmp_path):
    source = (
        "import partialout as po\nfrom partialout.book import setup\nsetup()\n"
        "model = po.fit('murder ~ hs_grad + poverty + single + urban', po.datasets.state_crime())\n"
        "po.plot_added_variable(model)"
    )
    execute_notebook(notebook := new_notebook(cells=[new_code_cell(source)]), tmp_path)
    (output,) = notebook.cells[0].outputs
    assert len(output.metadata.panel_rows) == 2


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"figure": "fig-gone"}, "figure='fig-gone'"),
        ({"question": 0}, "question=0"),
        ({"figure": "fig-07-grid", "row": 0}, "row count is 3"),
        ({"figure": "fig-07-grid", "row": 4}, "row count is 3"),
    ],
)
def test_unknown_reference_is_rejected(sample_path, fields, message):
    figures = {figure.name: figure for figure in read_deck(sample_path).figures}
    with pytest.raises(ValueError, match=message):
        resolve_slide({"title": "Title", "steps": [], **fields}, figures, {1: {}})


@pytest.mark.parametrize("options", [{"row": 1}, {"figure": "fig-a", "question": 1}])
def test_conflicting_options_are_rejected(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        add_slide("Title", **options)


def test_slide_cell_is_hidden(sample_path):
    cell = load_chapter(sample_path).text.cells[-1]
    assert cell.metadata.tags == ["remove-cell"] and cell.metadata.jupyter.source_hidden
    assert {output.data["text/plain"] for output in cell.outputs} == {""}


@pytest.mark.parametrize("text", ["The setting.", "Secret"])
def test_typed_result_in_step_or_notes_is_rejected(sample_path, text):
    chapter = load_chapter(sample_path)
    assert validate_chapter(chapter) == []
    chapter.text.cells[-1].source = chapter.text.cells[-1].source.replace(text, "It is 0.25")
    assert any("0.25 is typed" in error for error in validate_chapter(chapter))


def test_nbval_detects_a_stale_number_on_a_slide(sample_path, tmp_path):
    (tmp_path / "stale.ipynb").write_text(sample_path.read_text().replace("2 / 3", "1 / 3"))
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "stale.ipynb"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "1 failed, 3 passed" in result.stdout and "It is 0.333" in result.stdout


def test_only_the_sites_deck_links_to_its_chapter(sample_path, tmp_path):
    deck_path = publish_decks([read_deck(sample_path)], tmp_path).with_name("07-sample.html")
    assert 'href="../chapters/07-sample.html"' in deck_path.read_text(encoding="utf-8")
    with zipfile.ZipFile(tmp_path / "slides.zip") as archive:
        assert b'href="../' not in archive.read("slides/07-sample.html")
        assert "slides/figures/7.1-grid.png" in archive.namelist()


@pytest.mark.parametrize("path", list_chapters(), ids=lambda path: path.stem)
def test_chapter_has_a_complete_deck(path):
    slides = read_deck(path).slides
    assert len(slides) >= 10
    assert any(slide.figure for slide in slides) and any(slide.notes for slide in slides)
    questions = [slide.question for slide in slides if slide.question]
    assert questions == questions_of(load_chapter(path).text)
