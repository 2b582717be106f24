"""Students' data, hints and the sources."""

import hashlib
import re

import nbformat
import numpy as np
import pandas as pd
import pytest

from partialout import course
from tools.assignments import paths


def generate_data(identifier):
    tables = [make(identifier) for make in (course.flats, course.tutoring, course.pilot)]
    return [*tables, course.cars(identifier)[0], pd.DataFrame(course.settings(identifier))]


def test_data_are_the_same_on_every_machine():
    text = "".join(table.to_csv(lineterminator="\n") for table in generate_data("ab1234"))
    assert hashlib.sha256(text.encode()).hexdigest()[:12] == "9ef41690fc03"


def test_data_depend_on_the_normalized_identifier():
    for own, same, other in zip(
        *map(generate_data, ["Zoë 1", " zoe\u0308  1", "zoë 2"]), strict=True
    ):
        assert own.equals(same) and not own.equals(other)


@pytest.mark.parametrize("identifier", [..., None, "", "  "])
def test_missing_identifier_is_rejected(identifier):
    with pytest.raises(ValueError, match="Type your identifier"):
        course.flats(identifier)


def test_mystery_reports_missing_cases_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="cases.npz is missing"):
        course.mystery("ab1234")


@pytest.mark.parametrize(
    "answer, message",
    [
        (..., "no answer yet"),
        (None, "no answer yet"),
        (-2, "the sign"),
        (2.01, "Expected 2,"),
        (np.nan, "but got nan"),
        ([2, 2], "Expected one number"),
        ("two", "got a str"),
    ],
)
def test_incorrect_answer_gets_a_specific_message(answer, message):
    with pytest.raises(AssertionError, match=message):
        course.compare(answer, 2, [(-2, "Mind the sign.")])


def test_mistake_is_named_only_if_it_explains_every_example():
    mistakes = [([5, 6], "You divided by n - 2.")]
    with pytest.raises(AssertionError, match="You divided"):
        course.compare_each({"two controls": 5, "one control": 6}, [1, 2], mistakes)
    with pytest.raises(AssertionError, match="^Not right with two controls. Expected 1,"):
        course.compare_each({"two controls": 5, "one control": 7}, [1, 2], mistakes)


@pytest.mark.parametrize("name", paths.list_assignments())
def test_source_is_stored_without_outputs(name):
    assert not any(
        cell.get("outputs") for cell in nbformat.read(paths.get_source_path(name), 4).cells
    )


@pytest.mark.course
@pytest.mark.parametrize("name", paths.list_assignments())
def test_section_that_a_hint_cites_is_in_its_chapter(name):
    code = "\n".join(cell.source for cell in nbformat.read(paths.get_source_path(name), 4).cells)
    joined = re.sub(r'"\n *f?"', "", code)
    for number, title in re.findall(r"Chapter (\d+), '([^']+)'", joined):
        (chapter,) = (paths.ROOT / "chapters").glob(f"{int(number):02}-*.ipynb")
        assert title in "\n".join(cell.source for cell in nbformat.read(chapter, 4).cells)
