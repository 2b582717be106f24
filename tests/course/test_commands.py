"""The instructor's commands and Otter's own, on the real grader."""

import csv
import json
import re
import signal
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import nbformat
import psutil
import pytest

from tests.assignments.notebooks import (
    get_autograder_zip,
    grade_notebooks,
    load_solution,
    load_student_notebook,
    remove_figures,
    replace_source,
)
from tools.assignments import paths
from tools.grading.runner import create_environment

pytestmark = pytest.mark.course

NAME = "1-residualize"


def create_command(*options):
    autograder = ["--autograder", get_autograder_zip(NAME)]
    return [sys.executable, "-m", "tools.course.grade", NAME, *options, *autograder]


def run_grade(*options):
    return subprocess.run(create_command(*options), cwd=paths.ROOT, capture_output=True, text=True)


def test_every_submission_gets_a_row(tmp_path):
    def create_solution_text(code):
        notebook = remove_figures(load_solution(NAME))
        return nbformat.writes(replace_source(notebook, 'identifier = "instructor"', code))

    (directory := tmp_path / "handed in").mkdir()
    texts = {
        "=1+1.ipynb": create_solution_text('identifier = "007"'),
        "crash.ipynb": create_solution_text("import os; os._exit(1)"),
        "error.ipynb": create_solution_text('identifier = "Zoë"; 1 / 0'),
        "essay.docx": "Dear lecturer",
        "import.ipynb": create_solution_text('identifier = "imp"; import not_installed'),
        "other.ipynb": nbformat.writes(load_solution("2-controls", "other")),
    }
    bare = json.loads(create_solution_text('identifier = "bare"'))
    texts["no metadata.ipynb"] = json.dumps({"cells": bare["cells"]})
    for name, text in texts.items():
        (directory / name).write_text(text, encoding="utf-8")
    with zipfile.ZipFile(directory / "twin.zip", "w") as archive:
        archive.writestr("work/renamed.ipynb", create_solution_text('identifier = " 007"'))

    result = run_grade(directory, "--csv", tmp_path / "marks.csv")
    assert result.returncode == 0, result.stderr
    with open(tmp_path / "marks.csv", encoding="utf-8-sig", newline="") as file:
        rows = {row["submission"]: row for row in csv.DictReader(file)}

    assert {name: (row["status"], row["total"]) for name, row in rows.items()} == {
        "'=1+1.ipynb": ("graded", "16"),
        "crash.ipynb": ("crashed", ""),
        "error.ipynb": ("graded", "16"),
        "essay.docx": ("unreadable", ""),
        "import.ipynb": ("missing package", ""),
        "no metadata.ipynb": ("graded", "16"),
        "other.ipynb": ("wrong assignment", ""),
        "twin.zip": ("graded", "16"),
    }
    assert all(row["reason"] for row in rows.values() if row["status"] != "graded")
    assert "ZeroDivisionError" in rows["error.ipynb"]["reason"]
    assert "cannot import not_installed" in rows["import.ipynb"]["reason"]
    assert rows["error.ipynb"]["identifier"] == "zoë"
    assert rows["twin.zip"]["identifier"] == "'007"
    assert rows["twin.zip"]["same_identifier_as"] == "'=1+1.ipynb"
    assert rows["twin.zip"]["graded_file"] == "twin.zip/work/renamed.ipynb"
    page = (tmp_path / "marks-marking" / "index.html").read_text(encoding="utf-8")
    assert (
        page.count("Between flats equally far out") == 1 + 6
    )  # the guide, and all six that opened


def test_timeout_option_gives_a_row_without_marks(tmp_path):
    nbformat.write(load_solution(NAME), notebook := tmp_path / "slow.ipynb")
    run_grade(notebook, "--csv", tmp_path / "marks.csv", "--timeout", "0.01")
    with open(tmp_path / "marks.csv", encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["status"], row["total"]) == ("timed out", "")


def test_timeout_kills_the_kernel(tmp_path, monkeypatch):
    """The timeout expires when the kernel starts to hang, however long its startup takes."""
    pid_path, wait = tmp_path / "pid", subprocess.Popen.wait
    hang = f"import os, time; print(os.getpid(), file=open({str(pid_path)!r}, 'w'), flush=True)"
    notebook = replace_source(
        load_solution(NAME), 'identifier = "instructor"', f"{hang}; time.sleep(3600)"
    )

    def wait_until_hung(process, timeout=None):
        while timeout and process.poll() is None:
            if pid_path.exists() and pid_path.read_text():
                raise subprocess.TimeoutExpired(process.args, timeout)
            time.sleep(0.1)
        return wait(process)

    monkeypatch.setattr(subprocess.Popen, "wait", wait_until_hung)
    result = grade_notebooks(NAME, {"hang": notebook}, tmp_path)["hang"]
    assert result.status == "timed out" and result.work.answers["w1"]
    with suppress(psutil.NoSuchProcess):
        kernel = psutil.Process(int(pid_path.read_text()))
        psutil.wait_procs([kernel], timeout=2)
        assert kernel.status() == psutil.STATUS_ZOMBIE


def test_grading_succeeds_when_a_port_is_in_use(tmp_path):
    nbformat.write(load_solution(NAME), notebook := tmp_path / "solved.ipynb")
    code = (
        "import runpy, tests.taken_port; runpy.run_module('tools.grading.worker', {}, '__main__')"
    )
    files = [notebook, get_autograder_zip(NAME), outcome := tmp_path / "outcome.json"]
    subprocess.run(
        [sys.executable, "-c", code, *files], cwd=paths.ROOT, env=create_environment(tmp_path)
    )
    assert json.loads(outcome.read_text()).get("passed")


def test_empty_directory_is_rejected(tmp_path):
    result = run_grade(tmp_path, "--csv", tmp_path / "marks.csv")
    assert result.returncode == 2 and "there are no submissions" in result.stderr


def test_interrupted_run_keeps_completed_results(tmp_path):
    (directory := tmp_path / "class").mkdir()
    (directory / "a.docx").write_text("Dear lecturer")
    for name in "bcd":
        nbformat.write(load_solution(NAME), directory / f"{name}.ipynb")
    (table := tmp_path / "marks.csv").write_text("submission,w1\nearlier.ipynb,2\n")
    arguments = create_command(directory, "--csv", table, "--jobs", "1")
    # A shell's background job ignores SIGINT, and its children would inherit that.
    restore_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        arguments, cwd=paths.ROOT, stdout=subprocess.PIPE, text=True, preexec_fn=restore_sigint
    ) as grading:
        assert grading.stdout.readline().startswith("a.docx: unreadable")
        grading.send_signal(signal.SIGINT)
        assert grading.wait() == 130
    with table.open(encoding="utf-8-sig") as file:
        rows = [(row["submission"], row["w1"]) for row in csv.DictReader(file)]
    assert rows == [("earlier.ipynb", "2"), ("a.docx", "")]


def test_gradescope_gets_the_written_answers_from_its_zip_alone(tmp_path):
    """Lay the files out as Gradescope does, and run Otter where the repository is out of reach."""
    with zipfile.ZipFile(get_autograder_zip(NAME)) as archive:
        archive.extractall(tmp_path / "source")
    for directory in ("submission", "results"):
        (tmp_path / directory).mkdir()
    (tmp_path / "submission_metadata.json").write_text("{}")
    notebook = remove_figures(load_student_notebook(NAME))
    notebook.cells[-2].source = "It is <b>unchanged</b>."
    notebook.cells.append(nbformat.v4.new_code_cell("import not_installed"))
    notebook.cells.insert(-2, nbformat.v4.new_code_cell("print(open('tests/q1.py').read())"))
    nbformat.write(notebook, tmp_path / "submission" / "work.ipynb")
    script = tmp_path / "source" / "run_otter.py"
    assertion = f"import partialout\nassert partialout.__file__.startswith({str(tmp_path)!r})\n"
    script.write_text(
        script.read_text().replace('"/autograder"', repr(str(tmp_path))) + "\n" + assertion
    )
    subprocess.run(
        [sys.executable, script], cwd=tmp_path, env=create_environment(tmp_path), check=True
    )
    results = json.loads((tmp_path / "results" / "results.json").read_text())
    assert "imports a package that the grader lacks" in results["output"]
    assert "8. A new predictor (2 marks)" in results["output"]
    assert "It is &lt;b&gt;unchanged&lt;/b&gt;." in results["output"]
    visible = [test["output"] for test in results["tests"] if test["visibility"] == "visible"]
    assert not re.search("mark_residuals|Model answer", results["output"] + "".join(visible))


def test_otter_run_loads_the_plugin_outside_the_repository(tmp_path):
    nbformat.write(remove_figures(load_solution(NAME)), tmp_path / "work.ipynb")
    otter = Path(sys.executable).with_name("otter")
    command = [otter, "run", "-a", get_autograder_zip(NAME), "work.ipynb"]
    subprocess.run(command, cwd=tmp_path, env=create_environment(tmp_path), check=True)
    results = json.loads((tmp_path / "results.json").read_text())
    assert sum(test.get("score", 0) for test in results["tests"]) == 16
    assert "7. Answer the agent" in results["output"]
