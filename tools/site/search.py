"""A Sphinx extension: write the index of passages and terms that _static/search.js reads.

Sphinx's own search finds only pages, and its excerpts show TeX and the labels of buttons.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.typing import ExtensionMetadata

from .glossary import build_index, is_excluded, is_titled_section, iterate_ancestors

PASSAGE_TYPES = (nodes.paragraph, nodes.caption, nodes.literal_block, nodes.term)
HIDDEN_CLASSES = {"toctree-wrapper", "tag_hide-input", "tag_hide-cell", "admonition-title"}


@dataclass(frozen=True)
class Passage:
    docname: str
    anchor: str
    heading: str
    text: str
    related_anchors: list[str] = field(default_factory=list)  # of its bold terms and its ancestors

    def to_dict(self) -> dict[str, str]:
        return {
            "page": self.docname,
            "anchor": self.anchor,
            "heading": self.heading,
            "text": self.text,
        }


def extract_text(node: nodes.Node) -> str:
    """Return the node's text, with each formula between MathJax's delimiters."""
    if isinstance(node, nodes.math):
        return rf"\({node.astext()}\)"
    if isinstance(node, nodes.Text):
        return str(node.astext())
    return "" if isinstance(node, nodes.raw) else "".join(map(extract_text, node.children))


def is_passage(node: nodes.Node) -> bool:
    """Return whether `node` is a visible, outermost block of text or code."""
    if not isinstance(node, PASSAGE_TYPES) or is_excluded(node):
        return False
    ancestors = list(iterate_ancestors(node))
    if any(isinstance(ancestor, PASSAGE_TYPES) for ancestor in ancestors):
        return False
    classes = {name for element in [node, *ancestors] for name in element.get("classes", [])}
    # A caption is visible even if its cell's code is collapsed.
    return isinstance(node, nodes.caption) or not HIDDEN_CLASSES & classes


def find_passages(doctree: nodes.document, docname: str) -> Iterator[Passage]:
    """Yield each passage, and give it an id so that a search result can link to it."""
    for index, node in enumerate(list(filter(is_passage, doctree.findall(nodes.Element)))):
        ancestors = list(iterate_ancestors(node))
        section = next(filter(is_titled_section, ancestors), None)
        if section is None or not (text := extract_text(node).strip()):
            continue
        # A term is shown with its definition, and a caption with its figure.
        if isinstance(node, nodes.term):
            text += ": " + extract_text(node.parent[-1])
        target = node.parent if isinstance(node, nodes.caption) else node
        if not target["ids"]:
            target["ids"].append(f"passage-{index}")
        related_nodes = [*node.findall(nodes.strong), *ancestors]
        anchors = [anchor for related in related_nodes for anchor in related["ids"]]
        heading = extract_text(section[0])
        yield Passage(docname, target["ids"][0], heading, re.sub(r"\s+", " ", text), anchors)


def format_title(app: Sphinx, docname: str) -> str:
    numbers = app.env.toc_secnumbers.get(docname, {}).get("", ())
    return "".join(f"{number}. " for number in numbers) + extract_text(app.env.titles[docname])


class SearchIndex:
    def __init__(self) -> None:
        self.passages: dict[str, list[Passage]] = {}  # by docname

    def add_page(self, app: Sphinx, doctree: nodes.document, docname: str) -> None:
        self.passages[docname] = list(find_passages(doctree, docname))

    def list_terms(self, app: Sphinx) -> Iterator[dict[str, str]]:
        """Yield each glossary term with the passage that defines it."""
        for term, (location, *_) in build_index(app).items():
            matches = (
                p for p in self.passages[location.docname] if location.anchor in p.related_anchors
            )
            passage = next(matches, Passage(location.docname, "", term, term))
            yield passage.to_dict() | {"anchor": location.anchor, "term": term}

    def write_script(self, app: Sphinx, error: Exception | None) -> None:
        if error or not self.passages:
            return
        index = {
            "titles": {docname: format_title(app, docname) for docname in self.passages},
            "terms": list(self.list_terms(app)),
            "passages": [
                p.to_dict() for name in sorted(self.passages) for p in self.passages[name]
            ],
        }
        script = f"const SEARCH_INDEX = {json.dumps(index, separators=(',', ':'))};\n"
        Path(app.outdir, "passages.js").write_text(script, encoding="utf-8")


def list_pages_to_rewrite(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """Return every page, since the index is rebuilt from the pages as they are written."""
    return sorted(env.found_docs)


def setup(app: Sphinx) -> ExtensionMetadata:
    index = SearchIndex()
    app.connect("env-updated", list_pages_to_rewrite)
    app.connect("doctree-resolved", index.add_page, priority=900)
    app.connect("build-finished", index.write_script)
    return {"parallel_read_safe": True, "parallel_write_safe": False}
