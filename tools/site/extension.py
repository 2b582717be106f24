"""The Sphinx extension that _config.yml names. It loads the others and patches the theme."""

from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

from .pages import PDF

EXTENSION_NAMES = (
    "cells",
    "downloads",
    "execution",
    "figures",
    "glossary",
    "problems",
    "punctuation",
    "questions",
    "repository",
    "search",
    "sliders",
)


def disable_thebe(app: Sphinx) -> None:
    """Jupyter Book always loads sphinx-thebe. It is unused, and its script throws an error."""
    for event in ("env-before-read-docs", "doctree-resolved"):
        for listener in list(app.events.listeners[event]):
            if getattr(listener.handler, "__module__", "") == "sphinx_thebe":
                app.disconnect(listener.id)


def remove_toggle_labels(
    app: Sphinx, docname: str, template: str, context: dict[str, Any], *_: Any
) -> None:
    """MyST-NB's aria-label would override a toggle's text, "Show the code", in a screen reader."""
    if "body" in context:
        context["body"] = context["body"].replace(' aria-label="Toggle hidden content"', "")


def set_pdf_flag(
    app: Sphinx, docname: str, template: str, context: dict[str, Any], *_: Any
) -> None:
    context["has_pdf"] = Path(app.outdir, PDF.name).exists()


def setup(app: Sphinx) -> ExtensionMetadata:
    for name in EXTENSION_NAMES:
        app.setup_extension(f"{__package__}.{name}")
    app.connect("builder-inited", disable_thebe)
    app.connect("html-page-context", remove_toggle_labels)
    app.connect("html-page-context", set_pdf_flag)
    return {"parallel_read_safe": True}
