"""A sample chapter that uses every kind of slide."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tools.authoring.notebooks import Chapter
from tools.authoring.refresh import execute_chapter

SETUP = """
import matplotlib.pyplot as plt
import pandas as pd
from partialout.book import add_slide, ask, setup
setup()
slope = 2 / 3
"""
GRID = """
fig, axes = plt.subplots(3, 2, sharex=True)
for row, colour in zip(axes, ["#ff0000", "#00ff00", "#0000ff"]):
    row[0].set_facecolor(colour)
axes[0, 0].set_title("title", color="#ff00ff", size=20)
axes[2, 0].set_xlabel("label", color="#00ffff", size=20)
plt.show()
"""
QUESTION = 'ask("Which?", ("One", "No."), ("Two", "Yes."), answer="b", claims={"it holds": True})'
SLIDES = r"""
add_slide("Steps", "Is $a<b$? See [this](a.ipynb).", f"It is {slope:.3f}.", notes="Secret $x$.")
add_slide("Table", pd.DataFrame({"name": ["<b>"]}), r"So $$\sum e = 0$$")
add_slide("Second row", figure="fig-07-grid", row=2)
add_slide("Vote", "The setting.", question=1)
"""


@pytest.fixture(scope="session")
def sample_path(tmp_path_factory):
    """The path of the executed and stored sample chapter."""
    figure = {"name": "fig-07-grid", "caption": "A grid."}
    image = {"alt": "Three rows of two panels, each row in its own colour."}
    cells = [
        new_markdown_cell("# Sample"),
        new_code_cell(SETUP),
        new_code_cell(GRID, metadata={"mystnb": {"figure": figure, "image": image}}),
        new_code_cell(QUESTION),
        new_code_cell(SLIDES),
    ]
    path = tmp_path_factory.mktemp("chapters") / "07-sample.ipynb"
    nbformat.write(
        execute_chapter(Chapter(path, new_notebook(cells=cells), new_notebook())).text, path
    )
    return path
