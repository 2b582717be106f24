"""The page "The package" covers every public name, and says what the docstrings say."""

import inspect
import re
from operator import attrgetter

import pytest

import partialout as po
from partialout.book.reference import (
    format_docstring,
    format_entry,
    format_members,
    format_signature,
)
from tools.authoring.notebooks import CHAPTERS, get_tags, read_notebook

DATA_SETS = sorted(path.stem for path in po.datasets.FOLDER.glob("*.csv"))
NAMES = [
    *po.__all__,
    *(f"scenarios.{name}" for name in po.scenarios.__all__),
    *(f"datasets.{name}" for name in DATA_SETS),
]
PLOTS = [name for name in po.__all__ if name.startswith("plot_")]
MEMBERS = {  # whatever is on the page must keep working, so a change here is a decision
    "Fit": "n df_residual sigma r_squared coefficients residuals fitted leverage cooks_distance "
    "is_exact cov table test_terms predict",
    "Diagnosis": "table verdicts slopes formula get_curve plot",
    "scenarios.Scenario": "replace predictors formula effects population_slopes population_sigma "
    "simulate samples study diagram",
    "scenarios.Variable": "",
    "scenarios.Normal": "",
}


@pytest.fixture(scope="module")
def cells():
    return read_notebook(CHAPTERS / "api.ipynb").cells


def test_the_five_data_sets_are_among_the_names():
    assert DATA_SETS == ["auto_mpg", "bikes", "concrete", "penguins", "state_crime"]


@pytest.mark.parametrize("name", NAMES)
def test_each_name_has_a_heading_and_then_its_current_entry(cells, name):
    (index,) = [i for i, cell in enumerate(cells) if cell.source == f'document("{name}")']
    assert cells[index - 1].cell_type == "markdown"
    assert f"# `po.{name}`" in cells[index - 1].source
    assert "remove-input" in get_tags(cells[index])
    assert [output.data["text/markdown"] for output in cells[index].outputs] == [format_entry(name)]


@pytest.mark.parametrize("call", [*(f"po.{name}(" for name in PLOTS), "report.plot(", ".diagram("])
def test_each_plot_has_a_visible_example_that_drew_a_figure(cells, call):
    examples = [c for c in cells if c.cell_type == "code" and call in c.source and not get_tags(c)]
    assert any("image/png" in output.data for cell in examples for output in cell.outputs)


@pytest.mark.parametrize("name", NAMES)
def test_entry_contains_every_word_of_its_docstring(name):
    value, text = attrgetter(name)(po), format_entry(name)
    if isinstance(value, po.scenarios.Scenario):
        words = [variable._format_effect(x) for x, variable in value.variables.items()]
    else:
        words = [w.rstrip(":.") for w in inspect.getdoc(value).split() if w not in ("Args:", ">>>")]
    assert words
    assert [word for word in words if word not in text] == []


@pytest.mark.parametrize("name", MEMBERS)
def test_class_entry_lists_exactly_its_public_members(name):
    member_names = [
        re.match(r"\*\*`\.(\w+)", text)[1] for text in format_members(attrgetter(name)(po))
    ]
    assert sorted(member_names) == sorted(MEMBERS[name].split())


@pytest.mark.parametrize("name", ["fit", "diagnose"])
def test_the_example_in_an_entry_runs(name):
    (code,) = re.findall(r"\*Example:\*\n\n```python\n(.*?)```", format_entry(name), re.DOTALL)
    variables = {"po": po}
    exec(code, variables)
    assert isinstance(variables["model"], po.Fit)


def documented_function(self, x: int, how: str = "plain", *, scale: float | None = None) -> int:
    """Do a thing.

    Args:
        x: The first line,
            then: the second.
        how: A choice.

    Returns:
        A number,
        at last.
    """


def test_a_signature_keeps_defaults_and_the_star_and_drops_annotations():
    assert format_signature("f", documented_function) == 'f(x, how="plain", *, scale=None)'


def test_a_long_signature_has_a_line_for_each_argument():
    expected = 'f(\n    x,\n    how="plain",\n    *,\n    scale=None,\n)'
    assert format_signature("f", documented_function, max_width=20) == expected


def test_sections_become_lists_with_their_continuation_lines_joined():
    assert format_docstring(documented_function) == (
        "Do a thing.\n\n*Arguments:*\n\n- `x`: The first line, then: the second.\n"
        "- `how`: A choice.\n\n*Returns:* A number, at last."
    )
