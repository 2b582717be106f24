"""Each kind of drift between text and results fails, and a change of font or dpi does not."""

import copy
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import partialout as po
from partialout.book import SMOOTHER
from partialout.book.prose import FAILURE_HEADING
from partialout.book.summary import format_rounded, summarize_figure
from tools.authoring.normalization import normalize_chapter
from tools.authoring.notebooks import ROOT, get_authored_cells, load_chapter, read_notebook
from tools.authoring.refresh import refresh_chapters
from tools.authoring.validation import validate_chapter

FILE_NAME = "01-sample.ipynb"
FIGURE_METADATA = {
    "figure": {"name": "fig-sample", "caption": "Partial residuals."},
    "image": {"alt": "Grey points that curve upwards around a straight blue line."},
}
SETUP_CODE = """import matplotlib.pyplot as plt
import partialout as po
from partialout.book import say, setup
setup()
data = po.scenarios.quadratic.simulate(seed=0)
model = po.fit("y ~ x1 + x2 + x3", data)
b = model.coefficients["x1"]"""
SENTENCE_CODE = 'say(f"The slope is {b:.3f}.", {"the slope is positive": b > 0})'
FIGURE_CODE = 'plt.scatter(data.x1, data.y)\nplt.xlabel("x1")\nplt.show()'


@pytest.fixture(scope="module")
def chapter_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("book") / FILE_NAME
    cells = [new_markdown_cell("# Sample\n\nSee [Figure](#fig-sample)."), new_code_cell(SETUP_CODE)]
    cells += [
        new_code_cell(SENTENCE_CODE),
        new_code_cell(FIGURE_CODE, metadata={"mystnb": FIGURE_METADATA}),
    ]
    other = FIGURE_METADATA | {"figure": {"name": "fig-second", "caption": "Another predictor."}}
    cells += [new_code_cell(FIGURE_CODE.replace("x1", "x2"), metadata={"mystnb": other})]
    nbformat.write(new_notebook(cells=cells), path)
    assert refresh_chapters([path]) == []
    return path


def test_nbval_fails_on_drift_and_only_on_drift(chapter_path, tmp_path):
    """One kernel runs copies of the stored cells, each with one edit and its old output."""
    notebook = read_notebook(chapter_path)
    start, sentence, figure = get_authored_cells(notebook)[1:4]
    edits = {
        "the sentence, unchanged": (sentence, "", True),
        "the figure, unchanged": (figure, "", True),
        "another font": (figure, 'plt.rc("font", family="serif", size=17)\n', True),
        "another dpi": (figure, 'plt.rc("figure", dpi=61)\n', True),
        "a changed coefficient": (sentence, "b += 0.002\n", False),
        "another colour": (figure, 'plt.rc("scatter", edgecolors="red")\n', False),
        "the colour put back": (figure, 'plt.rc("scatter", edgecolors="face")\n', True),
        "one moved point": (figure, 'data.loc[600, "y"] += 1\n', False),
    }
    notebook.cells = [start]
    for i, (cell, edit, _) in enumerate(edits.values()):
        notebook.cells.append(copy.deepcopy(cell))
        notebook.cells[-1].update(source=edit + cell.source, id=f"edit-{i}")
    nbformat.write(notebook, tmp_path / FILE_NAME)
    options = ["-p", "conftest", "--nbval", "--nbval-current-env", f"--junitxml={tmp_path}/out.xml"]
    subprocess.run([sys.executable, "-m", "pytest", *options, tmp_path], cwd=ROOT)
    cases = list(ElementTree.parse(tmp_path / "out.xml").iter("testcase"))[1:]
    passed = dict(zip(edits, (case.find("failure") is None for case in cases), strict=True))
    assert passed == {name: should_pass for name, (_, _, should_pass) in edits.items()}


def test_a_second_refresh_changes_nothing(chapter_path):
    before = chapter_path.read_bytes()
    assert refresh_chapters([chapter_path]) == [] and chapter_path.read_bytes() == before
    assert (
        f"[Figure 1.1]({FILE_NAME}#cell-id=fig-sample)"
        in read_notebook(chapter_path).cells[0].source
    )


def test_a_false_claim_is_a_note_to_the_reader_and_stops_the_refresh(chapter_path, tmp_path):
    notebook = read_notebook(chapter_path)
    get_authored_cells(notebook)[1].source += "\nb = -b"
    nbformat.write(notebook, tmp_path / FILE_NAME)
    before = (tmp_path / FILE_NAME).read_bytes()
    (error,) = refresh_chapters([tmp_path / FILE_NAME])  # the cells after it still ran
    assert FAILURE_HEADING in error and "the slope is positive" in error
    assert (tmp_path / FILE_NAME).read_bytes() == before


def test_a_false_claim_stops_the_build(chapter_path, tmp_path):
    notebook = read_notebook(chapter_path)
    get_authored_cells(notebook)[2].outputs[0].data["text/markdown"] += (
        f"\n\n> **{FAILURE_HEADING}.**"
    )
    nbformat.write(notebook, tmp_path / "index.ipynb")
    settings = ["extensions=myst_nb,tools.site.cells", "nb_execution_mode=off"]
    command = [sys.executable, "-m", "sphinx", "-C", "-bdummy", *(f"-D{s}" for s in settings)]
    build = subprocess.run([*command, tmp_path, tmp_path / "out"], capture_output=True, text=True)
    assert build.returncode != 0 and FAILURE_HEADING in build.stderr


def set_markdown(text):
    return lambda cells: cells[0].update(source=f"# Sample\n\n{text}")


def swap_images(cells):
    first, second = cells[3].outputs[0].data, cells[4].outputs[0].data
    first["image/png"], second["image/png"] = second["image/png"], first["image/png"]


def set_computed_text(text):
    return lambda cells: cells[2].outputs[0].data.update({"text/markdown": text})


@pytest.mark.parametrize(
    "corrupt, message",
    [
        (set_markdown("The slope is 7.404."), "7.404 is typed"),
        (set_markdown("So $b_1 = -7.4$."), "7.4 is typed"),
        (set_markdown(r"So $R^2\approx0.37$."), "0.37 is typed"),
        (set_markdown(r"It is $b\pm2.75$."), "2.75 is typed"),
        (set_markdown("We find p = .003."), ".003 is typed"),
        (set_markdown("It is _0.37_."), "0.37 is typed"),
        (set_markdown("We find p = 3e-4."), "3e-4 is typed"),
        (set_markdown(r"We find $p = 3 \times 10^{-4}$."), "3e-4 is typed"),
        (set_markdown("There are $1{,}002$ rows."), "1,002 is typed"),
        (set_markdown(r"It rejects in $8\,\%$ of samples."), "8% is typed"),
        (set_markdown("It rejects in 8 per cent of samples."), "8% is typed"),
        (lambda cells: cells[2].update(source='ask("Is it?", ("1", "7.4"))'), "7.4 is typed"),
        (swap_images, "checksum of the image"),
        (set_computed_text("$$b = 1$$"), "numbers every computed $$ equation"),
        (set_markdown("There are 1,200 rows."), "1,200 is typed"),
        (set_markdown("It rejects in 8% of samples."), "8% is typed"),
        (lambda cells: cells[2].update(source='say(f"{b} is near 7.4.")'), "7.4 is typed"),
        (lambda cells: cells[2].update(source='say(f"It is {7.4:.1f}.")'), "7.4 is typed"),
        (lambda cells: cells[3].metadata.mystnb.figure.update(caption="Slope 7.4"), "7.4 is typed"),
        (lambda cells: cells[3].metadata.mystnb.pop("image"), "needs alt text"),
        (lambda cells: cells[3].metadata.pop("mystnb"), "needs a caption"),
        (lambda cells: cells[3].outputs[0].data.update({"text/plain": "<Figure size"}), "summary"),
        (lambda cells: cells[1].metadata.update(tags=["nbval-skip"]), "hidden from nbval"),
        (lambda cells: cells[1].update(source="# NBVAL_IGNORE_OUTPUT"), "hidden from nbval"),
        (set_markdown("See [Figure 1.1](#fig-other)."), "no figure fig-other"),
    ],
)
def test_validation_detects_errors_that_nbval_cannot(chapter_path, corrupt, message):
    chapter = load_chapter(chapter_path)
    corrupt(get_authored_cells(chapter.text))
    assert message in "\n".join(validate_chapter(normalize_chapter(chapter)))


def test_names_and_chapter_numbers_are_not_results(chapter_path):
    chapter = load_chapter(chapter_path)
    set_markdown(r"Chapters 13 and 14 use $x_13$, reg662 and $\frac{1}{2}$ at the 5% level.")(
        chapter.text.cells
    )
    assert validate_chapter(normalize_chapter(chapter)) == []


def summarize_all_artists(ax, values, label="a", scale="linear"):
    """Draw one artist of each kind, each from its own row of `values`, and return the summary."""
    x = np.arange(1, 31)
    ax.plot(x, values[0], label=label)
    ax.scatter(x, values[1])
    ax.bar(x, values[2])
    ax.fill_between(x, -9, values[3])
    ax.vlines(x, 0, values[4])
    ax.pcolormesh(values[5].reshape(5, 6))
    ax.imshow(values[6].reshape(5, 6), aspect="auto")
    ax.annotate("here", (1, values[7, 7] + 0.3 * values[7, 8]), (2, 2), arrowprops={})
    ax.set(xscale=scale, xlim=(1, 31), ylim=(-10, 10))
    ax.legend()
    return summarize_figure(ax.figure)


def test_summary_covers_every_kind_of_artist():
    values = np.random.default_rng(0).normal(size=(8, 30))
    summaries = [summarize_all_artists(plt.subplots()[1], values)]
    assert summarize_all_artists(plt.subplots()[1], values * (1 + 1e-13)) == summaries[0]
    for row in range(8):
        swapped = values.copy()
        swapped[row, [7, 8]] = values[row, [8, 7]]
        summaries.append(summarize_all_artists(plt.subplots()[1], swapped))
    summaries.append(summarize_all_artists(plt.subplots()[1], values, label="b"))
    summaries.append(summarize_all_artists(plt.subplots()[1], values, scale="log"))
    assert len(set(summaries)) == len(summaries)


@pytest.mark.parametrize(
    "change",
    [
        lambda ax: ax.lines[0].set(visible=False),
        lambda ax: ax.lines[0].set(alpha=0),
        lambda ax: ax.lines[0].set(color="white"),
        lambda ax: ax.lines[0].set(linestyle="none"),
        lambda ax: ax.lines[0].set(linestyle="--"),
        lambda ax: ax.lines[0].set(linewidth=0),
        lambda ax: ax.lines[0].set(marker="o"),
        lambda ax: ax.lines[0].set(color=SMOOTHER["color"], linewidth=SMOOTHER["linewidth"]),
        lambda ax: ax.collections[0].set(sizes=[0]),
        lambda ax: ax.collections[0].set(alpha=0.01),
        lambda ax: ax.collections[1].set(facecolor="red"),
        lambda ax: ax.collections[2].set(linestyle="--"),
        lambda ax: ax.collections[3].set(cmap="gray"),
        lambda ax: ax.patches[3].set(visible=False),
        lambda ax: ax.patches[3].set(facecolor="red"),
        lambda ax: ax.texts[0].set(color="white"),
        lambda ax: ax.get_legend().set(visible=False),
        lambda ax: ax.set(visible=False),
    ],
)
def test_summary_detects_a_hidden_or_restyled_artist(change):
    figure, ax = plt.subplots()
    before = summarize_all_artists(ax, np.random.default_rng(0).normal(size=(8, 30)))
    change(ax)
    assert summarize_figure(figure) != before


def test_drawing_a_figure_does_not_change_its_summary():
    figure, ax = plt.subplots()
    before = summarize_all_artists(ax, np.random.default_rng(0).normal(size=(8, 30)))
    figure.canvas.draw()
    assert summarize_figure(figure) == before


def test_summary_of_a_package_plot_is_independent_of_the_font(data):
    model = po.fit("y ~ x + g", data)
    for plot in (po.plot_added_variable, po.plot_partial_residuals):
        with plt.rc_context({"font.size": 6, "font.family": "serif", "figure.dpi": 50}):
            figure = plot(model)
            figure.draw_without_rendering()
            other = summarize_figure(figure)
        assert summarize_figure(plot(model)) == other


@pytest.mark.parametrize("value", [0, 1, 0.125, 1.00005, -2.5, 1000])
def test_summary_ignores_floating_point_noise(value):
    assert len({format_rounded([value + noise]) for noise in (-1e-13, 0, 1e-13)}) == 1
