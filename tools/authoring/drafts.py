"""Edit a chapter as text: `python -m tools.authoring.drafts {write,store} CHAPTER ...`."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import jupytext
from nbconvert import MarkdownExporter
from nbconvert.writers import FilesWriter
from nbformat import NotebookNode
from nbformat.v4 import new_notebook

from .normalization import normalize_chapter
from .notebooks import (
    CHAPTERS,
    METADATA,
    ROOT,
    Chapter,
    find_notebooks,
    get_authored_cells,
    load_chapter,
)
from .refresh import execute_chapter, store_chapter, write_derived_files
from .solutions import interleave_solutions

DRAFTS = ROOT / "drafts"


def convert_to_text(notebook: NotebookNode) -> str:
    """Return the authored cells of `notebook` as MyST Markdown."""
    cells = get_authored_cells(notebook)
    for cell in cells:
        cell.metadata.pop("jupyter", None)
    return jupytext.writes(new_notebook(cells=cells, metadata=METADATA), "md:myst")


def list_draft_paths(path: Path) -> list[Path]:
    """Return `path`, and the drafts of its exercises' solutions and its problems' solutions."""
    return [path, path.parent / "solutions" / path.name, path.parent / "problems" / path.name]


def read_draft(path: Path) -> NotebookNode:
    return jupytext.read(path, fmt="md:myst") if path.exists() else new_notebook()


def format_code(source: str) -> str:
    command = [sys.executable, "-m", "ruff", "format", "--stdin-filename", "cell.py"]
    ruff = subprocess.run(command, input=source, stdout=subprocess.PIPE, encoding="utf-8", cwd=ROOT)
    if ruff.returncode:
        raise SystemExit(f"This cell is not valid Python:\n\n{source}")
    return ruff.stdout.rstrip()


def get_snapshot_path(draft_path: Path) -> Path:
    """Return the file that holds the notebooks' text as of the draft's last write or store."""
    return draft_path.with_name(f".{draft_path.stem}")


def take_snapshot(chapter_path: Path) -> str:
    return "".join(map(convert_to_text, load_chapter(chapter_path).get_notebooks().values()))


def write_drafts(chapter_path: Path, output_directory: Path = DRAFTS) -> None:
    """Write a chapter and its solutions as text. A draft that differs is never overwritten."""
    chapter, draft_path = load_chapter(chapter_path), output_directory / f"{chapter_path.stem}.md"
    notebooks = [chapter.text, chapter.solutions, chapter.problem_solutions]
    for path, notebook in zip(list_draft_paths(draft_path), notebooks, strict=True):
        text = convert_to_text(notebook)
        if path.exists() and path.read_text(encoding="utf-8") != text:
            raise SystemExit(f"{path} differs from its notebook. Delete it to start again.")
        if notebook.cells:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
            print(path)
    get_snapshot_path(draft_path).write_text(take_snapshot(chapter_path), encoding="utf-8")


def write_preview(chapter: Chapter, output_directory: Path) -> None:
    """Write the page, with its outputs and all its solutions, as Markdown and images."""
    name = chapter.path.stem
    shutil.rmtree(output_directory / name, ignore_errors=True)
    page = new_notebook(metadata=METADATA)
    page.cells = [*interleave_solutions(chapter), *get_authored_cells(chapter.problem_solutions)]
    text, images = MarkdownExporter().from_notebook_node(page, {"output_files_dir": name})
    FilesWriter(build_directory=str(output_directory)).write(text, images, name)


def store_drafts(draft_path: Path, output_directory: Path = CHAPTERS) -> list[str]:
    """Format, execute and store a chapter and its solutions from their drafts. Return errors."""
    path = output_directory / f"{draft_path.stem}.ipynb"
    snapshot_path = get_snapshot_path(draft_path)
    snapshot = snapshot_path.read_text(encoding="utf-8") if snapshot_path.exists() else ""
    if path.exists() and take_snapshot(path) != snapshot:
        return [f"{path.name} changed after it was drafted. Move {draft_path}, and draft again."]
    chapter = normalize_chapter(Chapter(path, *map(read_draft, list_draft_paths(draft_path))))
    for notebook in chapter.get_notebooks().values():
        for cell in get_authored_cells(notebook):
            if cell.cell_type == "code":
                cell.source = format_code(cell.source)
    chapter = execute_chapter(chapter)
    write_preview(chapter, draft_path.parent / "preview")
    if not (errors := store_chapter(chapter)):
        snapshot_path.write_text(take_snapshot(path), encoding="utf-8")
    return errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["write", "store"])
    parser.add_argument("chapters", nargs="+", help="a prefix of a file name, such as 02")
    arguments = parser.parse_args()
    if arguments.action == "write":
        for path in find_notebooks(arguments.chapters):
            write_drafts(path)
    else:
        draft_paths = find_notebooks(arguments.chapters, DRAFTS, ".md")
        errors = [error for path in draft_paths for error in store_drafts(path)]
        write_derived_files()
        sys.exit("\n".join(errors) or 0)


if __name__ == "__main__":
    main()
