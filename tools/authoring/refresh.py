"""Run and store chapters and solutions: `python -m tools.authoring.refresh [CHAPTER ...]`."""

import sys
from pathlib import Path

import nbformat

from .citations import write_entries
from .kernel import execute_notebook
from .normalization import normalize_chapter
from .notebooks import README_FIGURE, Chapter, find_notebooks, load_chapter, read_landing_figure
from .validation import CHECKSUM_KEY, compute_output_checksum, get_png_outputs, validate_chapter


def execute_chapter(chapter: Chapter) -> Chapter:
    """Return a normalized copy with fresh outputs. Each notebook runs in a kernel of its own."""
    chapter = normalize_chapter(chapter)
    for path, notebook in chapter.get_notebooks().items():
        path.parent.mkdir(exist_ok=True)
        execute_notebook(notebook, path.parent)
        for cell in notebook.cells:
            for output in get_png_outputs(cell):
                output.metadata[CHECKSUM_KEY] = compute_output_checksum(output)
    return normalize_chapter(chapter)


def store_chapter(chapter: Chapter) -> list[str]:
    """Write an executed chapter's notebooks if it is valid. Return the validation errors."""
    if not (errors := validate_chapter(chapter)):
        for path, notebook in chapter.get_notebooks().items():
            path.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")
    print(f"{chapter.path.name}: {'NOT stored' if errors else 'stored'}")
    return errors


def refresh_chapters(paths: list[Path]) -> list[str]:
    """Execute and store the chapter at each of `paths`. Return the validation errors."""
    return [error for path in paths for error in store_chapter(execute_chapter(load_chapter(path)))]


def write_derived_files() -> None:
    README_FIGURE.write_bytes(read_landing_figure())
    write_entries()


def main() -> None:
    errors = refresh_chapters(find_notebooks(sys.argv[1:]))
    write_derived_files()
    sys.exit("\n".join(errors) or 0)


if __name__ == "__main__":
    main()
