"""A Sphinx extension: embed each slider's frames in its figure, for _static/sliders.js."""

import json
from html import escape
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

from partialout.book.sliders.frames import METADATA_KEY


def collect_frames(app: Sphinx, docname: str, source: list[str]) -> None:
    """Read the frames from the notebook's JSON, since MyST-NB drops an output's metadata."""
    frames_by_figure = app.env.temp_data["slider_frames"] = {}
    if Path(app.env.doc2path(docname)).suffix != ".ipynb":
        return
    for cell in json.loads(source[0])["cells"]:
        figure = cell["metadata"].get("mystnb", {}).get("figure", {})
        for output in cell.get("outputs", []):
            if frames := output.get("metadata", {}).get(METADATA_KEY):
                frames_by_figure[figure.get("name")] = frames


def attach_frames(app: Sphinx, doctree: nodes.document) -> None:
    frames_by_figure = app.env.temp_data.get("slider_frames", {})
    for figure in doctree.findall(nodes.figure):
        for name in frames_by_figure.keys() & set(figure["names"]):
            # In an attribute, the frames stay out of the search index and its excerpts.
            frames = escape(frames_by_figure[name], quote=False).replace("'", "&#39;")
            html = f"<div class='slider' data-frames='{frames}'></div>"
            figure.insert(0, nodes.raw("", html, format="html"))


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("source-read", collect_frames)
    app.connect("doctree-read", attach_frames)
    return {"parallel_read_safe": True}
