"""A Sphinx extension: the `lecture-files` directive, and each chapter's link to its deck."""

from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from ..site.pages import PDF, SOLUTIONS_PDF
from .build import DIRECTORY_NAME, publish_decks, render_template
from .deck import list_chapters, read_deck


class LectureFiles(SphinxDirective):
    """Write the decks, and list them with their figures."""

    def run(self) -> list[nodes.Node]:
        self.env.note_reread()  # the list depends on the chapters, not on this page's source
        site_directory = Path(self.env.app.outdir)
        decks = [read_deck(path) for path in list_chapters()]
        publish_decks(decks, site_directory)
        root = "../" * self.env.docname.count("/")
        html = render_template(
            "links.html",
            decks=decks,
            slides=root + DIRECTORY_NAME,
            pdf=root + PDF.name,
            solutions_pdf=root + SOLUTIONS_PDF.name,
            has_pdf=(site_directory / PDF.name).exists(),
        )
        return [nodes.raw("", html, format="html")]


def add_deck_link(app: Sphinx, name: str, template: str, context: dict[str, Any], *_: Any) -> None:
    """Insert a link to the deck after a chapter's title."""
    if name in {f"chapters/{path.stem}" for path in list_chapters()}:
        url = f"../{DIRECTORY_NAME}/{Path(name).name}.html"
        link = f'<a href="{url}">Slides for this chapter</a>'
        block = f'<div class="deck-link small mb-3 no-search d-print-none">{link}</div>'
        context["body"] = context["body"].replace("</h1>", f"</h1>{block}", 1)


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_directive("lecture-files", LectureFiles)
    app.connect("html-page-context", add_deck_link)
    return {"parallel_read_safe": True}
