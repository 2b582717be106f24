"""A Sphinx extension: link each glossary term to the passage that defines it, and index the terms.

An entry links to a chapter. Its passage is where that chapter first sets the term in bold, or
else has it as the title of a theorem or section. An entry with no such passage fails the build.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

import snowballstemmer
from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging
from sphinx.util.nodes import make_refnode
from sphinx.util.typing import ExtensionMetadata

GLOSSARY_PAGE, INDEX_PAGE = "chapters/notation", "chapters/terms"
STEMMER = snowballstemmer.stemmer("english")
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Location:
    docname: str
    anchor: str
    section_anchor: str  # of the enclosing numbered section, or "" before the first


@dataclass(frozen=True)
class Entry:
    """A headword such as "Generalized linear model (GLM)", and the pages that it links to."""

    headword: str
    docnames: list[str]

    @property
    def terms(self) -> list[str]:
        return [term.strip() for term in re.split(r"[,()]", self.headword) if term.strip()]


def normalize_term(term: str) -> str:
    """Return a key that ignores case, punctuation, articles and word endings."""
    words = re.findall(r"\w+", re.sub(r"['’]s\b", "", term.lower()))
    return "-".join(STEMMER.stemWords([word for word in words if word not in ("a", "an", "the")]))


def iterate_ancestors(node: nodes.Node) -> Iterator[nodes.Element]:
    while node.parent is not None:
        node = node.parent
        yield node


def is_titled_section(node: nodes.Node) -> bool:
    """The body of an exercise or a theorem is also a section node, but has no title."""
    return isinstance(node, nodes.section) and isinstance(node.next_node(), nodes.title)


def is_excluded(node: nodes.Node) -> bool:
    """Return whether `node` is in a solution or a "no-search" element, where no link may lead."""
    classes = {"solution", "no-search"}
    return any(classes & set(ancestor.get("classes", [])) for ancestor in iterate_ancestors(node))


def find_candidates(doctree: nodes.document) -> Iterator[tuple[str, nodes.Element]]:
    """Yield the text and node of whatever could define a term, in order of preference."""
    for strong in doctree.findall(nodes.strong):
        yield strong.astext(), strong
    for box in doctree.findall(nodes.Element):
        if "realtype" in box and box.get("title"):  # from sphinx-proof
            yield f"{box['title']} {box['realtype']}", box
            yield box["title"], box
    for section in filter(is_titled_section, doctree.findall(nodes.section)):
        yield section[0].astext(), section


def locate_terms(doctree: nodes.document, docname: str) -> dict[str, Location]:
    """Map each normalized candidate term to its first location, which is given an id."""
    locations: dict[str, Location] = {}
    for text, node in find_candidates(doctree):
        if (key := normalize_term(text)) in locations or is_excluded(node):
            continue
        if not node["ids"]:
            node["ids"].append("term-" + re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-"))
        sections = list(filter(is_titled_section, [node, *iterate_ancestors(node)]))
        section_anchor = "#" + sections[-2]["ids"][0] if len(sections) > 1 else ""
        locations[key] = Location(docname, node["ids"][0], section_anchor)
    return locations


def parse_docname(url: str) -> str:
    return f"chapters/{PurePosixPath(urlsplit(url).path).stem}"


def parse_entry(item: nodes.definition_list_item) -> Entry:
    links = item.findall(addnodes.pending_xref)
    return Entry(item[0].astext(), [parse_docname(link["reftarget"]) for link in links])


def collect_terms(app: Sphinx, doctree: nodes.document) -> None:
    """Store the page's locations and entries in its metadata, which persists between builds."""
    docname = app.env.docname
    metadata: dict[str, Any] = app.env.metadata[docname]
    metadata["term_locations"] = locate_terms(doctree, docname)
    if docname == GLOSSARY_PAGE:
        metadata["entries"] = list(map(parse_entry, doctree.findall(nodes.definition_list_item)))


def get_entries(app: Sphinx) -> list[Entry]:
    metadata: Any = app.env.metadata
    return metadata[GLOSSARY_PAGE].get("entries", [])


def find_locations(app: Sphinx, terms: list[str], docnames: list[str]) -> list[Location]:
    """Return, for each of `docnames`, the location of the first of `terms` that it defines."""
    keys, matches = [normalize_term(term) for term in terms], []
    for docname in dict.fromkeys(docnames):
        locations: Any = app.env.metadata.get(docname, {}).get("term_locations", {})
        matches += [locations[key] for key in keys if key in locations][:1]
    return matches


def build_index(app: Sphinx) -> dict[str, list[Location]]:
    """Map each term to its locations: those in the pages that its entry links to come first."""
    chapters = sorted(app.env.toc_secnumbers)
    index = {
        term: find_locations(app, [term, *entry.terms], entry.docnames + chapters)
        for entry in get_entries(app)
        for term in entry.terms
    }
    return {term: index[term] for term in sorted(index, key=str.casefold) if index[term]}


def validate_entries(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """Warn of each entry with no passage. Return the two pages that depend on all others."""
    for entry in get_entries(app):
        is_built = set(entry.docnames) <= env.found_docs  # a preview omits chapters
        if is_built and not find_locations(app, entry.terms, entry.docnames):
            pages = " or ".join(entry.docnames) or "a chapter that the entry links to"
            message = f"Set the glossary's term {entry.headword!r} in bold in {pages}."
            logger.warning(message, location=GLOSSARY_PAGE)
    return [docname for docname in (GLOSSARY_PAGE, INDEX_PAGE) if docname in env.found_docs]


def format_section_number(app: Sphinx, location: Location) -> str:
    numbers = app.env.toc_secnumbers.get(location.docname, {})
    return ".".join(map(str, numbers.get(location.section_anchor) or numbers.get("", ())))


def link_entries(app: Sphinx, doctree: nodes.document) -> None:
    items = doctree.findall(nodes.definition_list_item)
    for item, entry in zip(items, get_entries(app), strict=True):
        for link in item.findall(nodes.reference):
            url = link.get("refuri", "")
            for location in find_locations(app, entry.terms, [parse_docname(url)]):
                link["refuri"] = f"{urlsplit(url).path}#{location.anchor}"


def render_index(app: Sphinx) -> nodes.Element:
    index_list = nodes.bullet_list(classes=["book-index", "no-search"])
    for term, locations in build_index(app).items():
        line = nodes.paragraph("", term[0].upper() + term[1:])
        for location in locations:
            number = nodes.inline("", f"§{format_section_number(app, location)}", classes=["page"])
            line += nodes.Text(", ")
            line += make_refnode(app.builder, INDEX_PAGE, location.docname, location.anchor, number)
        index_list += nodes.list_item("", line)
    return index_list


def resolve_terms(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if docname == GLOSSARY_PAGE:
        link_entries(app, doctree)
    if docname == INDEX_PAGE:
        next(doctree.findall(nodes.section)).append(render_index(app))


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("doctree-read", collect_terms, priority=900)  # after the solutions are nested
    app.connect("env-updated", validate_entries)
    app.connect("doctree-resolved", resolve_terms)
    return {"parallel_read_safe": True}
