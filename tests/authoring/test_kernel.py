"""A kernel starts even if its port has been taken."""

import subprocess
import sys

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from tools.authoring.notebooks import ROOT

SCRIPT = """
import tests.taken_port
from nbformat.v4 import new_code_cell, new_notebook
from tools.authoring.kernel import execute_notebook

execute_notebook(notebook := new_notebook(cells=[new_code_cell("print(6 * 7)")]), ".")
print(notebook.cells[0].outputs[0].text)
"""


def run_python(*arguments):
    return subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True)


def test_a_notebook_runs():
    assert run_python("-c", SCRIPT).stdout.strip() == "42"


def test_nbval_runs(tmp_path):
    notebook = new_notebook(cells=[new_code_cell("answer = 6 * 7", execution_count=1)])
    nbformat.write(notebook, path := tmp_path / "answer.ipynb")
    plugins = ["-p", "conftest", "-p", "tests.taken_port"]
    result = run_python("-m", "pytest", *plugins, "--nbval", "--nbval-current-env", path)
    assert "1 passed" in result.stdout
