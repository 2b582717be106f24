import os

import pytest

from tests.grading.gradebooks import create_gradebook


@pytest.fixture
def gradebook(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)  # it dominates the tests' time
    return create_gradebook(tmp_path / "marks.csv")
