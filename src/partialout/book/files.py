"""Locate a reader's data file: beside the notebook, or one level up, where JupyterLab opens."""

from pathlib import Path


def find_file(name: str | Path) -> Path:
    """Return the path of `name` in the working directory, or else in its parent."""
    working_directory = Path.cwd()
    for directory in (working_directory, working_directory.parent):
        if (path := directory / Path(name).expanduser()).is_file():
            return path
    raise FileNotFoundError(
        f"There is no file {str(name)!r} in {working_directory} or in {working_directory.parent}. "
        "Check its name and extension, or drag it into JupyterLab's file browser, beside this "
        "notebook."
    )
