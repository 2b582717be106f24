"""The paths of the built site, and its pages in reading order."""

from pathlib import Path

import yaml
from bs4 import BeautifulSoup

ROOT = Path(__file__).parents[2]
SITE = ROOT / "_build" / "html"
PDF = SITE / "partialling-out.pdf"
SOLUTIONS_PDF = SITE / "partialling-out-solutions.pdf"
LANDING_PAGE = "chapters/index.html"


def read_toc() -> dict[str, str]:
    """Map each page's path in the site to the caption of the part that it starts, or to ""."""
    captions = {LANDING_PAGE: ""}
    for part in yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))["parts"]:
        for index, chapter in enumerate(part["chapters"]):
            captions[f"{chapter['file']}.html"] = part["caption"] if index == 0 else ""
    return captions


def parse_html(path: Path) -> BeautifulSoup:
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
