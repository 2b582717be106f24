"""An edited source either builds with all its points, or stops the build."""

import nbformat
import pytest

from tests.assignments.notebooks import (
    replace_source,
)
from tools.assignments import paths

pytestmark = pytest.mark.course

NAME = "1-residualize"
Q1_POINTS = 'points: 3\nhidden: true\n"""  # END TEST CONFIG\n\n\ndef mark_residuals'


@pytest.fixture
def build_modified_source(tmp_path, monkeypatch):
    from tools.assignments.build import build_assignment

    def build_modified(*changes, check=False):
        notebook = nbformat.read(paths.get_source_path(NAME), 4)
        for old, new in changes:
            replace_source(notebook, old, new)
        (directory := tmp_path / "source").mkdir()
        nbformat.write(notebook, directory / f"{NAME}.ipynb")
        monkeypatch.setattr(paths, "get_source_path", lambda name: directory / f"{name}.ipynb")
        return build_assignment(NAME, tmp_path / "built", check=check)

    return build_modified


def test_header_points_are_assigned_to_hidden_tests(build_modified_source, tmp_path):
    moved = [("name: q1", "name: q1\npoints: 3"), (Q1_POINTS, Q1_POINTS.replace("points: 3\n", ""))]
    scheme = build_modified_source(*moved)
    assert scheme.code["q1"] == 3 and sum(scheme.points.values()) == 20
    tests = (tmp_path / "built" / NAME / "autograder" / "tests" / "q1.py").read_text()
    assert "@test_case(points=0, hidden=False)" in tests


@pytest.mark.parametrize(
    "change, message",
    [
        (("name: w1\nmanual: true", "name: w1"), "w1 has no tests"),
        (("name: w1\nmanual: true\npoints: 2", "name: w1\nmanual: true"), "needs points"),
        (("name: w2", "name: w1"), "two questions are named w1"),
        (("name: q1", "name: q1\npoints: 5"), "q1 has 5 points, but its tests carry 3"),
    ],
)
def test_inconsistent_points_fail_the_build(build_modified_source, change, message):
    from tools.assignments.questions import SourceError

    with pytest.raises(SourceError, match=message):
        build_modified_source(change)


def test_failing_solution_fails_the_build(build_modified_source, tmp_path):
    from tools.assignments.questions import SourceError

    with pytest.raises(
        SourceError, match=r"(?s)the model solution fails.*q1 - 2 result:\s+Expected"
    ):
        build_modified_source(("right = v - Q @ (Q.T @ v)", "right = v"), check=True)
    assert not (tmp_path / "built").exists()
