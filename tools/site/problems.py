"""A Sphinx extension: title and number the problems separately from the exercises.

A problem is written as an exercise box, because JupyterLab can render no other kind.
"""

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util.typing import ExtensionMetadata
from sphinx_exercise.nodes import (
    depart_exercise_enumerable_node,
    exercise_enumerable_node,
    visit_exercise_enumerable_node,
)

from ..authoring.solutions import PROBLEM_PREFIX


class problem_node(exercise_enumerable_node):
    """Sphinx keeps a counter for each enumerable node class."""


def add_number_format(app: Sphinx, config: Config) -> None:
    config.numfig_format["problem"] = "Problem %s"


def convert_problem_nodes(app: Sphinx, doctree: nodes.document) -> None:
    for box in list(doctree.findall(exercise_enumerable_node)):
        if box["label"].startswith(PROBLEM_PREFIX):
            problem = problem_node("", *box.children, **box.attributes)
            problem["classes"].append("problem")
            box.parent.replace(box, problem)


def setup(app: Sphinx) -> ExtensionMetadata:
    app.setup_extension("sphinx_exercise")
    visitors = visit_exercise_enumerable_node, depart_exercise_enumerable_node
    app.add_enumerable_node(problem_node, "problem", html=visitors)
    app.connect("config-inited", add_number_format, priority=900)
    app.connect("doctree-read", convert_problem_nodes)
    return {"parallel_read_safe": True}
