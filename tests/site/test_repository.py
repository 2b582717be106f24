"""The Binder, source and clone links lead to this copy's own repository, or are absent."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_markdown_cell, new_notebook

from tools.authoring.notebooks import METADATA
from tools.site.pages import ROOT, parse_html
from tools.site.repository import locate_repository, parse_remote_url

REPOSITORY_URL = "https://github.com/owner/book"


@pytest.mark.parametrize(
    ("remote", "expected"),
    [
        ("https://github.com/owner/book.git", REPOSITORY_URL),
        ("git@github.com:owner/book.git", REPOSITORY_URL),
        ("ssh://git@github.com:22/owner/book", REPOSITORY_URL),
        ("https://name:token@github.com/owner/book/", REPOSITORY_URL),
        ("git@gitlab.com:owner/my.book.git", "https://gitlab.com/owner/my.book"),
        ("https://github.com.example.org/owner/book", None),
        ("/srv/git/book.git", None),
        ("", None),
    ],
)
def test_remote_is_converted_to_an_https_url(remote, expected):
    assert parse_remote_url(remote) == expected


def test_ci_comes_before_the_remote_and_an_unpushed_branch_is_not_linked(tmp_path):
    assert locate_repository(tmp_path, {}) == (None, "HEAD")
    for command in ("init -q", "remote add origin git@github.com:owner/book.git"):
        subprocess.run(["git", *command.split()], cwd=tmp_path, check=True)
    assert locate_repository(tmp_path, {}) == (REPOSITORY_URL, "HEAD")
    fork = {"GITHUB_REPOSITORY": "teacher/book", "GITHUB_REF_NAME": "autumn"}
    assert locate_repository(tmp_path, fork) == ("https://github.com/teacher/book", "autumn")


def build_site(directory, monkeypatch, environment):
    """Build a one-chapter book with the real configuration. Return the site's URL."""
    (directory / "_toc.yml").write_text("format: jb-book\nroot: chapters/page\n")
    (directory / "chapters").mkdir()
    notebook = new_notebook(cells=[new_markdown_cell("# Page")], metadata=METADATA)
    nbformat.write(notebook, directory / "chapters/page.ipynb")
    for name in ("_static", "_templates"):
        shutil.copytree(ROOT / name, directory / name)
    for name in os.environ.copy():
        if name.startswith(("GITHUB_", "CI_")):
            monkeypatch.delenv(name)
    command = [Path(sys.executable).with_name("jupyter-book"), "build", directory, "-W"]
    command += ["--config", ROOT / "_config.yml"]
    subprocess.run(command, env=os.environ | environment | {"PYTHONPATH": str(ROOT)}, check=True)
    return (directory / "_build/html").as_uri() + "/"


@pytest.mark.site
def test_a_fork_gets_its_own_links(tmp_path, monkeypatch, open_page):
    fork = {"GITHUB_REPOSITORY": "owner/book", "GITHUB_REF_NAME": "autumn"}
    page = open_page("chapters/page.html", base_url=build_site(tmp_path, monkeypatch, fork))

    def list_menu_urls(menu):
        page.locator(f"{menu} > button").click()
        return [link.get_attribute("href") for link in page.locator(f"{menu} a:visible").all()]

    assert list_menu_urls(".dropdown-launch-buttons") == [
        "https://mybinder.org/v2/gh/owner/book/autumn?urlpath=lab/tree/chapters/page.ipynb"
    ]
    assert [url.split("?")[0] for url in list_menu_urls(".dropdown-source-buttons")] == [
        REPOSITORY_URL,
        f"{REPOSITORY_URL}/blob/autumn/chapters/page.ipynb",
        f"{REPOSITORY_URL}/issues/new",
    ]
    page.locator(".clone-command").click()
    assert page.evaluate("getSelection().toString()") == f"git clone {REPOSITORY_URL}.git"
    assert page.errors == []


@pytest.mark.site
def test_without_a_repository_there_are_no_links(tmp_path, monkeypatch):
    build_site(tmp_path, monkeypatch, {})
    page = parse_html(tmp_path / "_build/html/chapters/page.html")
    assert page.select("a[href^=http], .clone-command") == []
