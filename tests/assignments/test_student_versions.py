"""No solution, hidden test or key reaches a student's folder or the built book."""

import html
import json
import re
import zipfile

import nbformat
import pytest

from partialout.course.autograder.scheme import Scheme
from partialout.course.packages import GRADER_PACKAGES, PACKAGE_NOTICE
from tests.assignments.notebooks import (
    get_autograder_zip,
    get_build_directory,
    load_student_notebook,
)
from tools.assignments import paths
from tools.assignments.mystery import KEY

pytestmark = pytest.mark.course

SITE = paths.ROOT / "_build" / "html"
SOLUTION = re.compile(r"# BEGIN SOLUTION.*?# END SOLUTION|^[^\n]*# SOLUTION$", re.S | re.M)


def remove_whitespace(text):
    return "".join(text.split())


def extract_secrets(name):
    """Read from the source: solutions' code, model answers, and hidden tests' names."""
    found, is_in_solution = [], False
    for cell in nbformat.read(paths.get_source_path(name), 4).cells:
        if cell.cell_type == "raw":
            is_in_solution = cell.source == "# BEGIN SOLUTION"
        elif cell.cell_type == "markdown":
            found += cell.source.split("\n\n") if is_in_solution else []
        elif "hidden: true" in cell.source:
            found += re.findall(r"def (\w+\()", cell.source)
        else:
            found += SOLUTION.findall(cell.source)
    return {remove_whitespace(re.sub(r"#.*|^\*\*[^*]*\*\*", "", text)) for text in found}


def extract_text(name, data):
    """A file's text, without the markup or the escapes that would hide a match."""
    text = data.decode(errors="ignore")
    if name.endswith(".ipynb"):
        text = "\n".join("".join(cell["source"]) for cell in json.loads(text)["cells"]) + text
    if name.endswith(".html"):
        text = html.unescape(re.sub("<[^>]*>", "", text))
    return remove_whitespace(re.sub("#.*", "", text)) + remove_whitespace(text)


def iterate_files(directory):
    for path in filter(lambda path: path.is_file(), directory.rglob("*")):
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                yield from ((name, archive.read(name)) for name in archive.namelist())
        elif path.suffix not in {".png", ".woff", ".woff2", ".ttf", ".pdf"}:
            yield str(path), path.read_bytes()


def find_leaks(directory, expected):
    found = set()
    for name, data in iterate_files(directory):
        text = extract_text(name, data)
        found |= {secret for secret in expected if secret in text}
        found |= {KEY} if name.endswith(KEY) else set()
    return found


@pytest.mark.parametrize("name", paths.list_assignments())
def test_student_version_holds_no_secret(name):
    expected = extract_secrets(name)
    assert find_leaks(get_build_directory(name) / "student", expected) == set()
    # The same search finds every one of them where they belong.
    assert (
        len(expected) > 20
        and find_leaks(get_build_directory(name) / "autograder", expected) >= expected
    )


@pytest.mark.parametrize("name", paths.list_assignments())
def test_student_zip_matches_student_directory(name):
    directory = get_build_directory(name) / "student"
    expected = {
        path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file()
    }
    with zipfile.ZipFile(paths.get_student_zip(name, get_build_directory(name).parent)) as archive:
        assert set(archive.namelist()) == {f"{name}/{file}" for file in expected}
    assert {f"{name}.ipynb", "requirements.txt", "partialout/course/data.py"} <= expected


def test_built_book_offers_the_student_versions_and_no_secret():
    page = (SITE / "chapters" / "instructors.html").read_text(encoding="utf-8")
    links = re.findall(r'href="(\.\./_downloads/[^"]+\.zip)"', page)
    downloads = [(SITE / "chapters" / link).resolve(strict=True) for link in links]
    assert sorted(path.stem for path in downloads) == paths.list_assignments()
    assert find_leaks(SITE, set().union(*map(extract_secrets, paths.list_assignments()))) == set()


@pytest.mark.parametrize("name", paths.list_assignments())
def test_stated_packages_and_python_version_match_the_autograder(name):
    with zipfile.ZipFile(get_autograder_zip(name)) as archive:
        environment = archive.read("environment.yml").decode()
    assert all(f"- {each}==" in environment for each in GRADER_PACKAGES if each != "partialout")
    assert any(PACKAGE_NOTICE in cell.source for cell in load_student_notebook(name).cells)
    assert "python=3.14" in environment
    assert (get_build_directory(name) / "student" / "runtime.txt").read_text() == "python-3.14\n"


@pytest.mark.parametrize("name", paths.list_assignments())
def test_scheme_has_a_distinct_title_for_each_question(name):
    scheme = Scheme.from_autograder(get_autograder_zip(name))
    assert scheme.title.startswith(f"Assignment {name[0]}: ")
    assert len(set(scheme.question_titles.values())) == len(scheme.points)
