"""The extracted statements give a solution's names the values that the whole chapter does."""

import pytest

from tools.authoring.dependencies import extract_dependencies

PREAMBLE = "import random\nunused = 'unused'"


@pytest.mark.parametrize(
    "chapter, solution",
    [
        ("a = unused\na = 2", "result = a"),
        ("a = 1\nb = a\na = 2", "result = a, b"),
        ("a = 1\na += 1", "result = a"),
        ("a = {}\nfor k in 'xy':\n    a[k] = k", "result = a"),
        ("a = {'k': []}\na['k'].append(1)", "result = a"),
        ("def f():\n    return g()\ndef g():\n    return k\nk = 1\nk = 2", "result = f()"),
        ("k = 1\nf = lambda: k\nk = 2\nb = f()\nk = 3", "result = b, f()"),
        ("k = 1\nb = [k for k in 'xy']", "result = k"),
        ("a = unused\nb = 2", "def f(a, c=b):\n    return a + c\nresult = f(1)"),
        ("a = unused", "for i in (1, 2):\n    a = i\n    result = a"),
        ("rng = random.Random(0)\nfirst = rng.random()", "result = rng.random()"),
        ("import functools\n@functools.cache\ndef f():\n    return 1", "result = f.cache_info()"),
    ],
)
def test_dependencies_give_the_same_result_as_the_whole_chapter(chapter, solution):
    full_namespace, sliced_namespace = {}, {}
    exec(f"{PREAMBLE}\n{chapter}\n{solution}", full_namespace)
    exec(f"{extract_dependencies([PREAMBLE, chapter], [solution])}\n{solution}", sliced_namespace)
    assert (
        sliced_namespace["result"] == full_namespace["result"] and "unused" not in sliced_namespace
    )
