"""Read and write a CSV file that is also edited in a spreadsheet, preserving unknown cells."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .storage import write_atomically

NAME_COLUMN = "submission"  # the column that names each row
MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
CONVERTIBLE_TEXT = re.compile(rf"[\W\d]|(true|false)$|{MONTH}[\W\d]*\d$", re.IGNORECASE)
NUMBER = re.compile(r"\d+(\.\d+)?")
Row = list[str]


class SheetError(ValueError):
    """A file of the gradebook cannot be read or written. It is left unchanged."""


def escape_text(value: str) -> str:
    """Put an apostrophe before what a spreadsheet would take for a formula, number or date."""
    return f"'{value}" if CONVERTIBLE_TEXT.match(value) else value


@dataclass
class Sheet:
    header: Row = field(default_factory=lambda: [NAME_COLUMN])
    rows: list[Row] = field(default_factory=list)
    delimiter: str = ","
    preamble: str = ""  # any lines above the header

    def find_column(self, column: str) -> int | None:
        if column in self.header:
            return self.header.index(column)
        names = [name.strip().lower() for name in self.header]
        return names.index(column.lower()) if column.lower() in names else None

    def get_cell(self, row: Row, column: str) -> str:
        """Return a cell without the apostrophe from `escape_text`; "" if there is no `column`."""
        cell = "" if (index := self.find_column(column)) is None else row[index].strip()
        return cell[1:] if cell == escape_text(cell[1:]) else cell

    def update_row(self, row: Row, values: Mapping[str, str | float | None]) -> None:
        """Set cells. A new column is appended, so that references in formulas stay valid."""
        for column, value in values.items():
            if (index := self.find_column(column)) is None:
                index = len(self.header)
                for each in [self.header, *self.rows]:
                    each.append("")
                self.header[index] = column
            row[index] = (
                self.format_number(value)
                if isinstance(value, int | float)
                else escape_text(value or "")
            )

    def format_number(self, value: float) -> str:
        """Where spreadsheets save with semicolons, they read 1.5 as a date and 1,5 as a number."""
        return f"{value:g}".replace(".", "," if self.delimiter == ";" else ".")

    def add_row(self) -> Row:
        self.rows.append([""] * len(self.header))
        return self.rows[-1]

    def index_rows(self) -> dict[str, Row]:
        named: dict[str, Row] = {}
        for row in self.rows:
            if (name := self.get_cell(row, NAME_COLUMN)) in named:
                raise SheetError(f"The table has two rows for {name!r}. Rename or delete one.")
            if name:
                named[name] = row
        return named

    def format_csv(self) -> str:
        lines = [self.delimiter.join(map(quote_cell, row)) for row in [self.header, *self.rows]]
        return self.preamble + "\r\n".join(lines) + "\r\n"


def quote_cell(cell: str) -> str:
    """Quote all text, so that a spreadsheet with another delimiter does not split it."""
    return cell if NUMBER.fullmatch(cell) else '"' + cell.replace('"', '""') + '"'


def read_sheet(
    path: Path, key_columns: Sequence[str] = (NAME_COLUMN,), description: str = "a table of marks"
) -> Sheet:
    """Read a CSV file whose header is the first line that contains one of `key_columns`."""
    try:
        lines = io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="").readlines()
        start, delimiter = find_header(lines, key_columns)
        rows = list(csv.reader(lines[start:], delimiter=delimiter, strict=True))
    except UnicodeDecodeError:
        raise SheetError(f'{path} is not UTF-8 text. Save it again as "CSV UTF-8".') from None
    except (csv.Error, OSError) as error:
        raise SheetError(f"{path} cannot be read as {description}: {error}.") from None
    width = max(map(len, rows))
    header, *body = [row + [""] * (width - len(row)) for row in rows]
    return Sheet(header, body, delimiter, "".join(lines[:start]))


def find_header(lines: list[str], key_columns: Sequence[str]) -> tuple[int, str]:
    """Return the index of the header line, and its delimiter."""
    for index, line in enumerate(lines):
        for delimiter in ",;\t":
            header = Sheet(next(csv.reader([line], delimiter=delimiter), []))
            has_key = any(header.find_column(column) is not None for column in key_columns)
            if has_key and len(header.header) > 1:
                return index, delimiter
    raise csv.Error(f"no column is headed {' or '.join(map(repr, key_columns))}")


def write_sheet(sheet: Sheet, path: Path) -> None:
    try:
        write_atomically(path, sheet.format_csv(), "utf-8-sig")  # Excel needs the byte-order mark
    except OSError as error:
        advice = "If a spreadsheet has it open, close it and try again."
        raise SheetError(f"{path} cannot be written: {error.strerror}. {advice}") from None
