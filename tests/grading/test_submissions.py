"""What learning systems hand over becomes one notebook for each student."""

import io
import json
import os
import zipfile

import nbformat
import pytest

from tools.assignments import paths
from tools.grading import archives
from tools.grading.submissions import find_submissions

NAME = "1-residualize"
EMPTY_NOTEBOOK = json.dumps({"cells": [], "metadata": {}})


def create_notebook(identifier, name=NAME):
    cell = {"cell_type": "code", "source": [f"identifier = {identifier!r}"]}
    return json.dumps({"cells": [cell], "metadata": {"otter": {"assignment_name": name}}})


def create_zip(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return directory


def find_chosen_files(path):
    return {
        each.name: each.chosen.error_message or each.file
        for each in find_submissions(path, NAME)[0]
    }


CLASS = {
    "Ann_1_assignsubmission_file/w.zip": create_zip(
        {"w/a.ipynb": create_notebook("ann"), "w/README.md": ""}
    ),
    "Ann_1_assignsubmission_onlinetext/text.html": "Sorry",
    "bob/work.ipynb": create_notebook("bob"),
    "bob/work (2).ipynb": create_notebook("bob"),
    "bob/work (10).ipynb": create_notebook("bob"),
    "bob/z as handed out.ipynb": create_notebook(...),
    "bob/.ipynb_checkpoints/z.ipynb": create_notebook("bob"),
    "cy.zip": create_zip(
        {"a.ipynb": create_notebook("cy"), "Untitled.ipynb": EMPTY_NOTEBOOK, "__MACOSX/z.ipynb": ""}
    ),
    "di_101_5001_work.ipynb": create_notebook("di"),
    "di_LATE_101_5002_work-1.ipynb": create_notebook("di"),
    "A1_ed_attempt_2027-01-04-10-00-00.txt": "Name: Ed",
    "A1_ed_attempt_2027-01-04-10-00-00_work.ipynb": create_notebook("ed"),
    "1001-555 - Jo Li-Wu - Jan 5, 2027 959 PM/z.ipynb": create_notebook("jo"),
    "1001-555 - Jo Li-Wu - Jan 5, 2027 1001 PM/a.ipynb": create_notebook("jo"),
    "anon_aB3xZ_5003_work.ipynb": create_notebook("typo"),
    "LATE_anon_aB3xZ_5004_work.ipynb": create_notebook("kim"),
    "flo.ipynb.txt": create_notebook("flo"),
    "gus.docx": "Dear lecturer",
    "hal/essay.pdf": "",
    "ida.zip": "not a zip",
    "index.html": "",
}
EXPECTED = {
    "Ann_1_assignsubmission_file": "Ann_1_assignsubmission_file/w.zip/w/a.ipynb",
    "bob": "bob/work (10).ipynb (of 4)",
    "cy.zip": "cy.zip/a.ipynb (of 2)",
    "di_LATE_101_5002_work-1.ipynb": "di_LATE_101_5002_work-1.ipynb (of 2)",
    "A1_ed_attempt_2027-01-04-10-00-00_work.ipynb": "A1_ed_attempt_2027-01-04-10-00-00_work.ipynb",
    "1001-555 - Jo Li-Wu - Jan 5, 2027 1001 PM": (
        "1001-555 - Jo Li-Wu - Jan 5, 2027 1001 PM/a.ipynb (of 2)"
    ),
    "LATE_anon_aB3xZ_5004_work.ipynb": "LATE_anon_aB3xZ_5004_work.ipynb (of 2)",
    "flo.ipynb.txt": "flo.ipynb.txt",
    "gus.docx": "it is not a Jupyter notebook",
    "hal": "it holds no notebook",
    "ida.zip": "the zip cannot be opened: File is not a zip file",
}


def test_class_directory_gives_one_submission_per_student(tmp_path):
    assert find_chosen_files(write_files(tmp_path, CLASS)) == EXPECTED
    assert find_submissions(tmp_path, NAME)[1] == [
        "A1_ed_attempt_2027-01-04-10-00-00.txt",
        "index.html",
    ]


@pytest.mark.parametrize("wrapper", ["", "Assignment 1/"])
@pytest.mark.parametrize("argument", ["class.zip", "."])
def test_class_zip_gives_the_same_submissions(tmp_path, wrapper, argument):
    write_files(
        tmp_path, {"class.zip": create_zip({wrapper + name: c for name, c in CLASS.items()})}
    )
    actual = find_chosen_files(tmp_path / argument)
    assert actual.keys() == EXPECTED.keys() and actual["bob"].endswith(EXPECTED["bob"])


def test_late_notebook_beside_the_class_zip_does_not_rename_the_class(tmp_path):
    write_files(tmp_path, {"class.zip": create_zip(CLASS), "late.ipynb": create_notebook("bob")})
    submissions = {each.name: each for each in find_submissions(tmp_path, NAME)[0]}
    assert submissions.keys() == {*EXPECTED, "late.ipynb"}
    assert not submissions["late.ipynb"].siblings and "cy.zip" in submissions["bob"].siblings


def test_newest_notebook_is_chosen_regardless_of_name(tmp_path):
    write_files(
        tmp_path, {"ann/a.ipynb": create_notebook("ann"), "ann/final.ipynb": create_notebook("ann")}
    )
    os.utime(tmp_path / "ann" / "final.ipynb", (1e9, 1e9))
    assert find_chosen_files(tmp_path) == {"ann": "ann/a.ipynb (of 2)"}


def test_directory_with_two_identifiers_is_split(tmp_path):
    files = {
        "group/a.ipynb": create_notebook("ann"),
        "group/b.ipynb": create_notebook("bob"),
        "cy.ipynb": create_notebook("cy"),
    }
    actual = find_chosen_files(write_files(tmp_path, files))
    assert sorted(actual.values()) == ["cy.ipynb", "group/a.ipynb", "group/b.ipynb"]


def test_one_students_zip_or_directory_is_one_submission(tmp_path):
    files = {"w.ipynb": create_notebook("ann"), "partialout/__init__.py": "", "README.md": ""}
    write_files(tmp_path / "ann", files)
    write_files(tmp_path, {"ann.zip": create_zip({f"w/{name}": c for name, c in files.items()})})
    assert find_chosen_files(tmp_path / "ann") == {"ann": "w.ipynb"}
    assert find_chosen_files(tmp_path / "ann.zip") == {"ann.zip": "w/w.ipynb"}


@pytest.mark.parametrize("name", paths.list_assignments())
def test_assignment_is_detected_from_headings_without_metadata(tmp_path, name):
    cells = nbformat.read(paths.get_source_path(name), 4).cells[3:]
    write_files(tmp_path, {"a.ipynb": json.dumps({"cells": cells})})
    assert find_submissions(tmp_path, NAME)[0][0].chosen.assignment == name


@pytest.mark.parametrize("data", [b"", b"\xff\xfe\x00", b"[]", b'{"cells": 1}', b'{"cells": [{}]}'])
def test_invalid_notebook_is_unreadable(tmp_path, data):
    assert find_chosen_files(write_files(tmp_path, {"a.ipynb": data})) == {
        "a.ipynb": "it is not a Jupyter notebook"
    }


def test_zip_limits_are_enforced_and_nothing_is_extracted(tmp_path):
    nested = create_zip({"a.ipynb": create_notebook("a")})
    for _ in range(archives.MAX_ZIP_DEPTH):
        nested = create_zip({"inner.zip": nested})
    spaces = " " * (archives.MAX_FILE_SIZE + 1)
    files = {
        "climbs.zip": create_zip(
            {"../out.ipynb": create_notebook("b"), "in.ipynb": create_notebook("b")}
        ),
        "deep.zip": nested,
        "large.zip": create_zip({"a.ipynb": spaces}),
        "many.zip": create_zip({f"{k}.ipynb": spaces for k in range(4)}),
    }
    assert find_chosen_files(write_files(tmp_path / "class", files)) == {
        "climbs.zip": "climbs.zip/in.ipynb",
        "deep.zip": "the zip cannot be opened: it lies within 3 other zips",
        "large.zip": "it is larger than 50 MB",
        "many.zip": "the zip cannot be opened: it would unpack to more than 200 MB",
    }
    assert {path.name for path in tmp_path.rglob("*")} == {"class", *files}
