"""Citation links that show their entry in JupyterLab.

jupyterlab-myst ignores the fragment of a link to a Markdown file. So a stored citation points to a
file that holds only its entry, and is derived from references.md.
"""

import re
import shutil

from myst_parser.mdit_to_docutils.base import default_slugify

from .notebooks import CHAPTERS

REFERENCES_PAGE = CHAPTERS / "references.md"
ENTRY_DIRECTORY = CHAPTERS / "bibliography"
ENTRY = re.compile(r"^### (?P<title>.+)\n(?P<body>(?:(?!#).*\n)*)", re.M)
CITATION_LINK = re.compile(r"\]\((?:\.\./)?(?:references\.md#|bibliography/)([\w-]+)(?:\.md)?\)")


def link_citations_to_entries(text: str, prefix: str = "") -> str:
    """Point the citations in `text` at their own files. `prefix` is the path to chapters/."""
    return CITATION_LINK.sub(rf"]({prefix}bibliography/\1.md)", text)


def link_citations_to_page(text: str) -> str:
    """Point the citations in `text` at references.md, for Sphinx."""
    return CITATION_LINK.sub(r"](references.md#\1)", text)


def split_entries(markdown: str) -> dict[str, str]:
    """Map the name of each entry's file to its text."""
    markdown = re.sub(r"\]\((?=[\w-]+\.(?:ipynb|md))", "](../", markdown)
    return {
        f"{default_slugify(title)}.md": (
            f"# {title}\n\n{body.strip()}\n\n[All references](../references.md)\n"
        )
        for title, body in ENTRY.findall(markdown)
    }


def write_entries() -> None:
    shutil.rmtree(ENTRY_DIRECTORY, ignore_errors=True)
    ENTRY_DIRECTORY.mkdir()
    for name, text in split_entries(REFERENCES_PAGE.read_text(encoding="utf-8")).items():
        (ENTRY_DIRECTORY / name).write_text(text, encoding="utf-8", newline="\n")
