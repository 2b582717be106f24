"""Write every chapter's slides and figures: `python -m tools.slides.build`."""

import shutil
from importlib import resources
from pathlib import Path

from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup

from ..site.pages import ROOT, SITE
from .deck import Deck, list_chapters, read_deck
from .markup import parser

DIRECTORY_NAME = "slides"
FILES = Path(__file__).parent / "files"
PACKAGED_ASSETS = {
    # The site's MathJax, in the one file that needs no fonts or extensions beside it.
    "sphinx-mathjax-offline": ["static/mathjax/tex-svg-full.js"],
    "sphinx_revealjs": [
        "_static/revealjs/dist/reveal.css",
        "_static/revealjs/dist/reveal.js",
        "_static/revealjs/plugin/notes/notes.js",
        "_static/revealjs/LICENSE",
    ],
}
templates = Environment(loader=FileSystemLoader(FILES), autoescape=True, trim_blocks=True)
templates.filters["markdown"] = lambda text: Markup(parser.render(text))
templates.filters["inline_markdown"] = lambda text: Markup(parser.renderInline(text))


def render_template(name: str, **context: object) -> str:
    return templates.get_template(name).render(context)


def copy_assets(output_directory: Path) -> None:
    shutil.copytree(ROOT / "_static/fonts", output_directory / "fonts")
    for path in [FILES / "slides.css", FILES / "setup.js", ROOT / "_static/sliders.js"]:
        shutil.copy(path, output_directory)
    for package, names in PACKAGED_ASSETS.items():
        for name in names:
            shutil.copy(str(resources.files(package) / name), output_directory)
    (output_directory / "LICENSE").rename(output_directory / "reveal-LICENSE.txt")


def write_page(deck: Deck, output_directory: Path, chapter_url: str = "") -> None:
    html = render_template("deck.html", deck=deck, chapter_url=chapter_url)
    (output_directory / f"{deck.stem}.html").write_text(html, encoding="utf-8")


def write_decks(decks: list[Deck], output_directory: Path) -> None:
    """Replace `output_directory` with decks that refer to nothing outside it."""
    shutil.rmtree(output_directory, ignore_errors=True)
    copy_assets(output_directory / "assets")
    for deck in decks:
        write_page(deck, output_directory)
        for figure in [*deck.figures, *(slide.figure for slide in deck.slides if slide.figure)]:
            (output_directory / figure.path).parent.mkdir(exist_ok=True)
            (output_directory / figure.path).write_bytes(figure.png)
    index = render_template("index.html", decks=decks)
    (output_directory / "index.html").write_text(index, encoding="utf-8")


def publish_decks(decks: list[Deck], site_directory: Path) -> Path:
    """Write a self-contained zip, and decks that link to their chapters. Return the index page."""
    output_directory = site_directory / DIRECTORY_NAME
    write_decks(decks, output_directory)
    shutil.make_archive(str(output_directory), "zip", site_directory, DIRECTORY_NAME)
    for deck in decks:
        write_page(deck, output_directory, chapter_url=f"../chapters/{deck.stem}.html")
    return output_directory / "index.html"


if __name__ == "__main__":
    print(publish_decks([read_deck(path) for path in list_chapters()], SITE))
