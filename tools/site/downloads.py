"""A Sphinx extension: let a page that is opened from a local directory save its source.

There a browser ignores a link's `download` attribute and may not fetch the file, but it may load
a script. So each source gets a script that passes its text to _static/downloads.js.
"""

import json
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata


def write_scripts(app: Sphinx, error: Exception | None) -> None:
    for path in list(Path(app.outdir, "_sources").rglob("*")):
        if path.suffix in (".ipynb", ".md"):
            arguments = json.dumps([path.name, path.read_bytes().decode()])
            Path(f"{path}.js").write_text(f"saveSource(...{arguments});\n", encoding="utf-8")


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("build-finished", write_scripts)
    return {"parallel_read_safe": True}
