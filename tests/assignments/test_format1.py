"""What commit dda5ba9 handed out and stored still works. That commit made all that is pinned here.

In format1/, notebooks.zip holds its five notebooks with right answers, and the CSV is its table.
"""

import hashlib
import zipfile
from pathlib import Path

import nbformat
import numpy as np
import pytest

from tests.assignments.answers import FULL_MARKS
from tests.assignments.notebooks import (
    get_scores,
    grade_notebooks,
)
from tools.assignments import mystery

FORMAT_1 = Path(__file__).parent / "format1"


@pytest.mark.parametrize(
    "secret, label, digest",
    [
        ("", "253ed6", "ba1d4cb0fa38207f"),
        ("a phrase of my own", "f8089c", "14315d07d12ea26a"),
        ("Zoë's 2nd year", "99a851", "bfcf3b3b113f8a92"),
        ("x", "a537cf", "b6fb6c763b1f8bc5"),
        (" spaced  out ", "65f395", "648d0fc0517eb5a1"),
    ],
)
def test_secret_gives_the_same_cases_and_key(tmp_path, secret, label, digest):
    assert mystery.write_cases(secret, tmp_path) == label
    with np.load(tmp_path / "cases.npz") as dealt, np.load(tmp_path / mystery.KEY) as key:
        numbers = dealt["cases"].tobytes() + key["unseen"].tobytes()
        forms = " ".join([*key["forms"].flat, *key["unseen_forms"].flat])
    assert hashlib.sha256(numbers + forms.encode()).hexdigest()[:16] == digest


@pytest.mark.course
@pytest.mark.parametrize("name", list(FULL_MARKS)[:5])
def test_correct_format1_notebooks_get_full_marks(tmp_path, name):
    with zipfile.ZipFile(FORMAT_1 / "notebooks.zip") as archive:
        notebook = nbformat.reads(archive.read(f"{name}.ipynb").decode(), 4)
    result = grade_notebooks(name, {"old": notebook}, tmp_path)["old"]
    assert get_scores(result) == FULL_MARKS[name] and result.reason == ""
    assert all(result.work.answers.values()) and len(result.work.answers) >= 2
