"""List the files in directories and zips. Zips are read in memory and never extracted."""

import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO

MAX_FILE_SIZE = 50_000_000  # bytes in a notebook, or in a zip that lies within a zip
MAX_UNPACKED_SIZE = 200_000_000  # bytes of notebooks and zips in one student's zip, once unpacked
MAX_ZIP_DEPTH = 3  # zips within zips


class UnreadableError(ValueError):
    """A submitted file cannot be read as a notebook."""


@dataclass(frozen=True)
class File:
    path: PurePosixPath  # a zip counts as a directory in it
    modified_time: float
    size: int
    open: Callable[[], IO[bytes]]
    error_message: str = ""  # for a zip, why its files are not listed

    @property
    def is_zip(self) -> bool:
        return self.path.suffix.lower() == ".zip"

    @property
    def is_notebook(self) -> bool:
        """Browsers sometimes add .txt or .json to a notebook's name."""
        return ".ipynb" in self.path.name.lower() and not self.is_zip

    def read(self) -> bytes:
        if self.error_message:
            raise UnreadableError(self.error_message)
        validate_size(self.size)
        with self.open() as stream:
            return stream.read(MAX_FILE_SIZE)


def validate_size(size: int) -> None:
    if size > MAX_FILE_SIZE:
        raise UnreadableError(f"it is larger than {MAX_FILE_SIZE // 10**6} MB")


def is_system_file(path: PurePath) -> bool:
    """Return whether `path` is hidden or OS metadata. This includes any path containing `..`."""
    names = {"__MACOSX", "Thumbs.db", "desktop.ini"}
    return any(part.startswith(".") or part in names for part in path.parts)


def wrap_path(path: Path, name: PurePath) -> File:
    if not path.is_file():
        return File(PurePosixPath(name), 0, 0, io.BytesIO, "it holds no notebook")
    status = path.stat()
    return File(PurePosixPath(name), status.st_mtime, status.st_size, lambda: path.open("rb"))


def list_directory(directory: Path) -> list[File]:
    """List the files recursively, and each empty subdirectory: a student who sent nothing."""
    files = []
    for entry in sorted(directory.iterdir()):
        descendants = [path for path in sorted(entry.glob("**/*")) if path.is_file()]
        relative_paths = {path: path.relative_to(directory) for path in descendants}
        kept = [
            wrap_path(path, name)
            for path, name in relative_paths.items()
            if not is_system_file(name)
        ]
        if not is_system_file(name := entry.relative_to(directory)):
            files += kept or [wrap_path(entry, name)]
    return files


def list_zip(file: File, parent: PurePosixPath) -> list[File]:
    with file.open() as stream, zipfile.ZipFile(stream) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
    paths = [PurePosixPath(member.filename.replace("\\", "/").lstrip("/")) for member in members]
    return [
        File(
            parent / path,
            get_modified_time(member),
            member.file_size,
            partial(open_member, file, member),
        )
        for path, member in zip(paths, members, strict=True)
        if path.parts and not is_system_file(path)
    ]


def get_modified_time(member: zipfile.ZipInfo) -> float:
    with suppress(ValueError):  # some programs write no date
        return datetime(*member.date_time).timestamp()
    return 0


def open_member(file: File, member: zipfile.ZipInfo) -> IO[bytes]:
    validate_size(member.file_size)
    with file.open() as stream, zipfile.ZipFile(stream) as archive:
        return io.BytesIO(archive.open(member).read(MAX_FILE_SIZE))


def expand_zips(
    file: File, size_limit: int = MAX_UNPACKED_SIZE, depth: int = MAX_ZIP_DEPTH
) -> Iterator[File]:
    """Yield `file`, or its members if it is a zip. Nested zips share the rest of `size_limit`."""
    if not file.is_zip:
        yield file
        return
    try:
        members = list_zip(file, file.path)
        remaining_size = size_limit - sum(
            each.size for each in members if each.is_notebook or each.is_zip
        )
        if remaining_size < 0:
            raise UnreadableError(f"it would unpack to more than {MAX_UNPACKED_SIZE // 10**6} MB")
        if depth == 0:
            raise UnreadableError(f"it lies within {MAX_ZIP_DEPTH} other zips")
        if not members:
            raise UnreadableError("it is empty")
    except Exception as error:  # a damaged zip can fail in many ways
        yield File(
            file.path, file.modified_time, 0, file.open, f"the zip cannot be opened: {error}"
        )
        return
    zip_count = sum(member.is_zip for member in members)
    for member in members:
        yield from expand_zips(member, remaining_size // max(zip_count, 1), depth - 1)
