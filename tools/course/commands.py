"""The options and error handling that the grade, mark and totals commands share."""

import argparse
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from partialout.course.autograder.scheme import Scheme

from ..assignments import paths
from ..grading.gradebook import Gradebook
from ..grading.relocation import relocate_grades
from ..grading.sheet import SheetError


def print_escaped(line: str) -> None:
    """Print `line` with control and unencodable characters escaped: it may hold student text."""
    escaped = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)
    encoding = sys.stdout.encoding or "ascii"
    print(escaped.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def create_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("assignment", choices=paths.list_assignments())
    parser.add_argument("--csv", type=Path, help="default: grades/ASSIGNMENT.csv")
    parser.add_argument("--autograder", type=Path, help="a zip other than the one last built")
    return parser


@contextmanager
def open_gradebook(
    parser: argparse.ArgumentParser, options: argparse.Namespace, allow_new: bool = False
) -> Iterator[Gradebook]:
    """Yield the gradebook that `options` names. On exit, print the totals that have changed."""
    options.autograder = options.autograder or paths.get_autograder_zip(options.assignment)
    try:
        scheme = Scheme.from_autograder(options.autograder)
    except OSError, KeyError, zipfile.BadZipFile:
        parser.error(
            f"there is no up-to-date autograder at {options.autograder}; run `make assignments`"
        )
    if not options.csv:
        relocate_grades()
    table_path = options.csv or paths.GRADES_DIRECTORY / f"{options.assignment}.csv"
    if table_path.is_dir():
        parser.error(f"{table_path} is a directory; --csv needs the name of a file")
    gradebook = Gradebook(table_path, scheme, print_escaped)
    exists = table_path.exists() or gradebook.paths.record.exists()
    if not (allow_new or exists):
        parser.error(f"there is no table at {table_path}; run `make grade` first")
    try:
        if exists:
            gradebook.read_record()  # validates the table before any work is done
        yield gradebook
    except SheetError as error:
        parser.exit(1, f"{error}\n")
    except KeyboardInterrupt:
        parser.exit(130, f"\nStopped. All marks so far are saved in {table_path}\n")
    finally:
        for line in gradebook.describe_total_changes():
            print_escaped(f"Changed: {line}")
