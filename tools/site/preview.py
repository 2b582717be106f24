"""Build one chapter by itself: `python -m tools.site.preview chapters/02-theorem.ipynb`."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from PIL import Image

from .glossary import GLOSSARY_PAGE
from .pages import ROOT, parse_html

OUTPUT_DIRECTORY = ROOT / "_build" / "preview"
FIGURE_WIDTH = 328  # pixels, on a 360-pixel screen
FIGURE_GAP = 24  # pixels


def build_preview(docname: str) -> int:
    """Build one page and the glossary, without checking links to others. Return the exit code."""
    shutil.rmtree(OUTPUT_DIRECTORY, ignore_errors=True)
    OUTPUT_DIRECTORY.mkdir(parents=True)
    config = yaml.safe_load((ROOT / "_config.yml").read_text(encoding="utf-8"))
    config["sphinx"]["config"]["suppress_warnings"] = ["myst.xref_missing"]
    config["sphinx"]["local_extensions"] = {"tools.site.extension": str(ROOT)}
    part = {"numbered": 2, "chapters": [{"file": docname}]}
    toc = {"format": "jb-book", "root": GLOSSARY_PAGE, "parts": [part]}
    command = [str(Path(sys.executable).with_name("jupyter-book")), "build", str(ROOT)]
    for option, settings in {"config": config, "toc": toc}.items():
        path = OUTPUT_DIRECTORY / f"{option}.yml"
        path.write_text(yaml.safe_dump(settings, sort_keys=False), encoding="utf-8")
        command += [f"--{option}", str(path)]
    command += [
        "--path-output",
        str(OUTPUT_DIRECTORY),
        "--quiet",
        "--warningiserror",
        "--keep-going",
    ]
    return subprocess.run(command, cwd=ROOT).returncode


def build_contact_sheet(page_path: Path) -> Image.Image:
    """Return the page's phone figures side by side, at the size at which a phone shows them."""
    sources = parse_html(page_path).select("picture source")
    figures = [Image.open(page_path.parent / str(source["srcset"])) for source in sources]
    heights = [FIGURE_WIDTH * figure.height // figure.width for figure in figures]
    stride = FIGURE_WIDTH + FIGURE_GAP
    dimensions = stride * len(figures) + FIGURE_GAP, max(heights, default=1)
    sheet = Image.new("RGB", dimensions, "lightgrey")
    for index, (figure, height) in enumerate(zip(figures, heights, strict=True)):
        sheet.paste(figure.resize((FIGURE_WIDTH, height)), (FIGURE_GAP + stride * index, 0))
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chapter", type=Path)
    chapter_path = parser.parse_args().chapter
    if not (ROOT / "chapters" / chapter_path.name).is_file():
        parser.error(f"There is no {chapter_path.name} in chapters/.")
    docname = f"chapters/{chapter_path.stem}"
    exit_code = build_preview(docname)
    if (page_path := OUTPUT_DIRECTORY / "_build" / "html" / f"{docname}.html").exists():
        sheet_path = OUTPUT_DIRECTORY / "phone-figures.png"
        build_contact_sheet(page_path).save(sheet_path)
        print(page_path, sheet_path, sep="\n")
    sys.exit(exit_code)


if __name__ == "__main__":
    main()
