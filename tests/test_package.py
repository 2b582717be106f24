import ast
import doctest
import subprocess
import sys
from pathlib import Path

import pytest

import partialout as po


def test_diagnose_imports_no_plotting_or_book_library():
    script = """
import sys, partialout as po
po.diagnose(po.fit("y ~ x1 + x2", po.scenarios.quadratic.simulate()))
print(sorted({"matplotlib", "statsmodels", "IPython", "seaborn"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_every_public_name_exists_and_is_documented():
    assert all(getattr(po, name).__doc__ for name in po.__all__)


def test_fit_lists_only_documented_members():
    model = po.fit("mpg ~ weight", po.datasets.auto_mpg())
    assert {"table", "predict"} < set(dir(model))
    assert all(getattr(po.Fit, name).__doc__ and name[0] != "_" for name in dir(model))
    assert all(name.startswith("_") for name in vars(model))


@pytest.mark.parametrize(
    "name, rows, formula, slope",
    [
        ("penguins", 344, "bill_depth_mm ~ bill_length_mm + species", 0.200),
        ("concrete", 1030, "compressive_strength ~ age", 0.087),
        ("auto_mpg", 398, "mpg ~ horsepower", -0.158),
        ("state_crime", 51, "murder ~ hs_grad", -0.494),
        ("bikes", 8645, "rentals ~ temperature", 305.006),
    ],
)
def test_data_sets(name, rows, formula, slope):
    data = getattr(po.datasets, name)()
    assert len(data) == rows
    assert po.fit(formula, data).coefficients.iloc[1] == pytest.approx(slope, abs=5e-4)


ROOT = Path(po.__file__).parent
LAYERS = ["formatting", "arguments", "errors", "linalg", "formula", "models", "methods"]
LAYERS += ["plots", "diagnostics"]
LAYERS += ["scenarios", "datasets", "book", "course"]
MODULES = [path.relative_to(ROOT) for path in ROOT.rglob("*.py") if path != ROOT / "__init__.py"]


@pytest.mark.parametrize("module", MODULES, ids=str)
def test_module_imports_only_from_lower_layers(module):
    layer = LAYERS.index(Path(module.parts[0]).stem)
    nodes = list(ast.walk(ast.parse((ROOT / module).read_text())))
    cross_layer_imports = [
        n for n in nodes if isinstance(n, ast.ImportFrom) and n.level == len(module.parts)
    ]
    assert all(LAYERS.index(node.module.split(".")[0]) <= layer for node in cross_layer_imports)
    if Path(module.parts[0]).stem in ("methods", "plots"):  # these call Fit's methods instead
        attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        assert not attributes & {"_solution", "_likelihood", "X"}


@pytest.mark.parametrize("function", [po.fit, po.diagnose])
def test_docstring_examples_run(function):
    examples = doctest.DocTestParser().get_examples(function.__doc__)
    names = {"po": po}
    exec("".join(example.source for example in examples), names)
    assert isinstance(names["model"], po.Fit)
