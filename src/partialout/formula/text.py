"""Diagnosing text that is not what it seems: misread headers, numbers as text, missing markers."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from keyword import iskeyword
from unicodedata import normalize

import pandas as pd

from ..errors import DataError, UnknownNameError, make_unknown_name_error
from ..formatting import format_names

NUMBER = re.compile(r"[-+−<>($€£\s]*[.,]?\d[\d.,'’\s]*(e[-+]?\d+)?[-%)$€£\s]*", re.IGNORECASE)
PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
# The arguments of read_csv and read_excel that read each way of writing numbers.
NUMBER_FORMATS = {
    'thousands=","': re.compile(r"[-+]?([1-9]\d{0,2}(,\d{3})+|\d+)(\.\d+)?"),
    'decimal=","': re.compile(r"[-+]?\d*(,\d+)?(e[-+]?\d+)?", re.IGNORECASE),
    'decimal=",", thousands="."': re.compile(r"[-+]?\d{1,3}(\.\d{3})*(,\d+)?"),
}
# Stata, SAS, SQL and spreadsheets write these for a missing value.
MISSING_MARKER = re.compile(r"\.+|\.[a-z]|n/a|n\.a\.|NaN|NULL|<NA>|\\N|#[A-Z/0]+[!?]|#N/A|N/A|nan")
# These may also be real levels, such as North America or a negative test.
AMBIGUOUS_MARKER = re.compile(r"NA|na|null|[-–—?]+")
MAX_LABEL_LEVEL_COUNT = 20  # above this, levels that only start with a number count as numbers
MAX_TITLE_ROW_COUNT = 20
READERS = "read_csv or read_excel"


def quote_name(name: str) -> str:
    """Put backticks around `name` if a formula needs them."""
    return name if name.isidentifier() and name.isascii() and not iskeyword(name) else f"`{name}`"


def make_missing_column_error(data: pd.DataFrame, name: str) -> UnknownNameError:
    """Create the error for an absent column, with the one remedy that the table suggests."""
    names = list(data.columns)
    if remedy := suggest_reading_remedy(data, name):
        return UnknownNameError(f"There is no column {name!r}. {remedy}")
    needs_quotes = any(quote_name(other) != other and name in other for other in names)
    hint = "In a formula, put backticks around a name with spaces or symbols." * needs_quotes
    return make_unknown_name_error("column", name, names, hint)


def suggest_reading_remedy(data: pd.DataFrame, name: str) -> str:
    names = list(data.columns)
    if name in data.index.names:
        return "It is in the index: pass data.reset_index()."
    if any(name == other.strip() for other in names):
        return "Its name has spaces around it: pass data.rename(columns=str.strip)."
    if any(other.startswith("(") and repr(name) in other for other in names):
        return f"The header has several rows: give {READERS} one, such as header=0."
    first_rows = data.head(MAX_TITLE_ROW_COUNT).reset_index().astype(str).to_numpy()
    for row_number, cells in enumerate([names, *first_rows]):
        if row_number and name in [str(cell).strip() for cell in cells]:
            return f"The header is below a title: give {READERS} header={row_number}."
        for separator in (";", "\t", "|", ","):
            fields = [field.strip(' "') for cell in cells for field in str(cell).split(separator)]
            if name in fields and not get_close_matches(name, names, cutoff=0.9):
                return f"The file has another separator: give read_csv sep={separator!r}."
    if len(names) <= 1 and not get_close_matches(name.lower(), [n.lower() for n in names]):
        return "The table is nearly empty: if it is in another sheet, give read_excel sheet_name=."
    return ""


def validate_not_numbers(name: str, levels: list[str]) -> None:
    """Reject text of which at least half the distinct values are numbers."""
    # "1st" and "18-25" are plausible levels, but hundreds of values like "12 kg" are not.
    match = NUMBER.match if len(levels) > MAX_LABEL_LEVEL_COUNT else NUMBER.fullmatch
    numeric = [level for level in levels if match(level)]
    if not numeric or 2 * len(numeric) < len(levels):
        return
    formatted = [level for level in numeric if not PLAIN_NUMBER.fullmatch(level)]
    words = [level for level in levels if not match(level)]
    may_be_codes = not any(re.search(r"[.,]\d", level) for level in numeric)
    alternative = f" If they are categories, write C({quote_name(name)})." if may_be_codes else ""
    raise DataError(
        f"{name!r} holds numbers stored as text, such as "
        f"{format_names((formatted or words or levels)[:3])}. "
        f"{suggest_number_remedy(name, numeric, formatted, words)}{alternative}"
    )


def suggest_number_remedy(
    name: str, numeric: list[str], formatted: list[str], words: list[str]
) -> str:
    """Choose the remedy from the `numeric` levels, the `formatted` ones among them and the rest."""
    if formatted:
        options = [
            k for k, pattern in NUMBER_FORMATS.items() if all(map(pattern.fullmatch, numeric))
        ]
        if options[:2] == ['thousands=","', 'decimal=","']:  # 1,234
            return f'Give {READERS} thousands="," or decimal=",", whichever the comma means.'
        if options:
            return f"Give {READERS} {options[0]}."
        return "Remove the units or symbols with str.replace, and then use pd.to_numeric."
    if name in words:
        return f"The header is repeated in the rows: keep data[data[{name!r}] != {name!r}]."
    if any(PLAIN_NUMBER.fullmatch(normalize("NFKC", word)) for word in words):
        return "Convert full-width digits with str.normalize('NFKC'), and then use pd.to_numeric."
    if words:
        return f"If those mean a missing value, give {READERS} na_values={words[:5]}."
    return f"Convert it with pd.to_numeric(data[{name!r}])."


def validate_no_missing_marker(
    name: str, levels: Iterable[str], *, is_explicit_factor: bool
) -> None:
    """Reject a marker such as ".", which would sort first and become the reference level."""
    patterns = [MISSING_MARKER] if is_explicit_factor else [MISSING_MARKER, AMBIGUOUS_MARKER]
    if markers := [level for pattern in patterns for level in filter(pattern.fullmatch, levels)]:
        raise DataError(
            f"{name!r} holds {format_names(markers)}, which usually marks a missing value. "
            f"Give {READERS} na_values={markers}. If it is a level, convert the column with "
            "astype('category')."
        )


def validate_spellings(name: str, levels: list[str]) -> None:
    """Reject levels such as "male" and "Male", which would be two groups."""
    first_spellings: dict[str, str] = {}
    for level in levels:
        key = " ".join(normalize("NFKC", level).casefold().rstrip(".").split())
        if (first := first_spellings.setdefault(key, level)) != level:
            raise DataError(
                f"{name!r} holds both {format_names([first, level])}, which look like one "
                "level spelt in "
                f"two ways. Spell them alike or, if they differ, write C({quote_name(name)})."
            )
