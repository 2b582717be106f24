"""A Sphinx extension: forbid a line break between a formula and the punctuation after it."""

import re

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

PUNCTUATION = re.compile(r"[.,;:?!)]+")


def attach_punctuation(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for formula in list(doctree.findall(nodes.math)):
        parent = formula.parent
        index = parent.index(formula)
        sibling = parent[index + 1] if index + 1 < len(parent) else None
        if isinstance(sibling, nodes.Text) and (match := PUNCTUATION.match(sibling)):
            span = nodes.inline("", "", formula, nodes.Text(match[0]), classes=["nowrap"])
            parent[index : index + 2] = [span, nodes.Text(sibling[match.end() :])]


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("doctree-resolved", attach_punctuation)
    return {"parallel_read_safe": True}
