"""The browser that prints and tests the built site."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, Page, sync_playwright

LOAD_TIMEOUT_MS = 120_000


@contextmanager
def launch_chromium() -> Iterator[Browser]:
    """Launch the command that the CHROMIUM environment variable names, by default `chromium`."""
    command = os.environ.get("CHROMIUM", "chromium")
    if (path := shutil.which(command)) is None:
        raise RuntimeError(f"{command} not found. Install Chromium, or set CHROMIUM to its path.")
    with sync_playwright() as driver, driver.chromium.launch(executable_path=path) as browser:
        yield browser


def load_page(page: Page, url: str) -> None:
    """Navigate to `url`, and wait for MathJax, the fonts and the page's layout script."""
    page.goto(url, timeout=LOAD_TIMEOUT_MS)
    page.evaluate("async () => { await window.MathJax?.startup?.promise; }")
    page.evaluate("async () => { await window.pageSettled; await document.fonts.ready; }")
