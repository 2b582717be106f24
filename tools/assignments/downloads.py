"""A Sphinx extension: build the student versions that the instructors' page offers for download."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from . import paths
from .build import build_assignment


def write_downloads(app: Sphinx) -> None:
    """Build in a temporary directory and copy only the student zips, which hold no solution."""
    directory = Path(app.srcdir, "_build", "downloads")
    directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as build_directory:
        for name in paths.list_assignments():
            build_assignment(name, Path(build_directory), os.environ.get(paths.SECRET_VARIABLE, ""))
            shutil.copy(paths.get_student_zip(name, Path(build_directory)), directory)


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("builder-inited", write_downloads)
    return {"parallel_read_safe": True}
