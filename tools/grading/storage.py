"""The paths of an assignment's files in `grades/`, and atomic writes."""

import hashlib
import os
import re
from pathlib import Path

HISTORY_TIME_FORMAT = "%Y-%m-%d-%H%M%S"


class GradebookPaths:
    """The table of marks, and the files that are named after it."""

    def __init__(self, table: Path) -> None:
        self.table = table.resolve()
        self.record = self.get_sibling("record.json")
        self.marking = self.get_sibling("marking")
        self.handback = self.get_sibling("handback")
        self.history = self.get_sibling("history")
        self.totals = self.get_sibling("totals.csv")
        self.upload = self.get_sibling("upload.csv")
        self.feedback_zip = self.get_sibling("feedback.zip")

    def get_sibling(self, suffix: str) -> Path:
        return self.table.with_name(f"{self.table.stem}-{suffix}")


def get_file_stem(name: str) -> str:
    """Return a safe file name that is unique to `name`, even on a case-insensitive file system."""
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:6]
    return re.sub(r"[^\w-]+", "_", name)[:50] + f"-{digest}"


def write_atomically(path: Path, text: str, encoding: str = "utf-8") -> None:
    """Replace `path` in one step, so that an interruption leaves the old or the new contents."""
    temporary_path = path.with_name(f".{path.name}.new")
    with temporary_path.open("wb") as file:
        file.write(text.encode(encoding, "backslashreplace"))
        file.flush()
        os.fsync(file.fileno())
    temporary_path.replace(path)
