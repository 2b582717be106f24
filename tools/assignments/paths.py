"""Paths of the assignments' sources, build outputs and grades."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
SOURCE_DIRECTORY = ROOT / "assignments"
BUILD_DIRECTORY = ROOT / "_build" / "assignments"
GRADES_DIRECTORY = ROOT / "grades"
LEGACY_GRADES_DIRECTORY = ROOT / "_build" / "grades"  # format 1 stored its tables here
SECRET_VARIABLE = "COURSE_SECRET"  # the environment variable that seeds a private mystery


def list_assignments() -> list[str]:
    notebooks = SOURCE_DIRECTORY.glob("*/*.ipynb")
    return sorted(path.stem for path in notebooks if path.stem == path.parent.name)


def get_source_path(name: str) -> Path:
    if name not in (names := list_assignments()):
        raise ValueError(f"There is no assignment {name!r}. Choose from {', '.join(names)}.")
    return SOURCE_DIRECTORY / name / f"{name}.ipynb"


def get_autograder_zip(name: str, build_directory: Path = BUILD_DIRECTORY) -> Path:
    return build_directory / name / "autograder" / f"{name}-autograder.zip"


def get_student_zip(name: str, build_directory: Path = BUILD_DIRECTORY) -> Path:
    return build_directory / name / f"{name}.zip"
