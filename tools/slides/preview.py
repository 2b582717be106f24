"""Check one chapter's stored deck, and draw its slides: `python -m tools.slides.preview 02`."""

import argparse
import io
import sys
from collections.abc import Iterator
from itertools import batched
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page

from ..site.browser import launch_chromium, load_page
from ..site.pages import ROOT
from .build import FILES, write_decks
from .deck import list_chapters, read_deck

PREVIEW_DIRECTORY = ROOT / "_build" / "slide-preview"
SLIDE_WIDTH, SLIDE_HEIGHT = 1280, 720
COLUMN_COUNT, ROW_COUNT, GAP = 3, 4, 8  # of a contact sheet; the gap is in pixels


def iterate_slides(page: Page) -> Iterator[int]:
    """Show each slide with all of its steps, and yield its number."""
    for index in range(page.evaluate("Reveal.getTotalSlides()")):
        page.evaluate("index => Reveal.slide(index, 0, Number.MAX_SAFE_INTEGER)", index)
        yield index + 1


def check_slide(page: Page, number: int) -> list[str]:
    """Return the layout and markup errors of the current slide."""
    script = (FILES / "check.js").read_text(encoding="utf-8")
    return [f"slide {number}: {error}" for error in page.evaluate(script)]


def write_contact_sheet(screenshots: tuple[bytes, ...], path: Path) -> None:
    images = [Image.open(io.BytesIO(screenshot)) for screenshot in screenshots]
    width, height = images[0].width + GAP, images[0].height + GAP
    rows = list(batched(images, COLUMN_COUNT, strict=False))
    sheet = Image.new("RGB", (width * COLUMN_COUNT, height * len(rows)), "grey")
    for row_index, row in enumerate(rows):
        for column_index, image in enumerate(row):
            sheet.paste(image, (width * column_index, height * row_index))
    sheet.save(path)


def preview_deck(chapter_path: Path, output_directory: Path) -> list[str]:
    """Write the deck and its contact sheets, print their paths, and return its errors."""
    write_decks([read_deck(chapter_path)], output_directory)
    print(deck_path := output_directory / f"{chapter_path.stem}.html")
    errors, screenshots = [], []
    with launch_chromium() as browser:
        page = browser.new_page(
            viewport={"width": SLIDE_WIDTH, "height": SLIDE_HEIGHT}, device_scale_factor=0.5
        )
        load_page(page, deck_path.as_uri())
        for number in iterate_slides(page):
            errors += check_slide(page, number)
            screenshots.append(page.screenshot(timeout=120_000))
    for number, batch in enumerate(batched(screenshots, COLUMN_COUNT * ROW_COUNT, strict=False), 1):
        print(sheet_path := output_directory / f"sheet-{number}.png")
        write_contact_sheet(batch, sheet_path)
    return errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chapters", nargs="+", help="the start of a name, such as 02")
    prefixes = tuple(parser.parse_args().chapters)
    if not (paths := [path for path in list_chapters() if path.name.startswith(prefixes)]):
        parser.error(f"No chapter's name starts with {' or '.join(prefixes)}.")
    errors = [
        f"{path.stem}, {error}"
        for path in paths
        for error in preview_deck(path, PREVIEW_DIRECTORY / path.name[:2])
    ]
    sys.exit("\n".join(errors) or 0)


if __name__ == "__main__":
    main()
