"""Numbers and names as text, for messages, tables and labels."""

from collections.abc import Iterable

# From each magnitude up, a number is written with this suffix and divisor.
MAGNITUDE_SUFFIXES = {1e9: ("B", 1e9), 1e6: ("M", 1e6), 1e5: ("k", 1e3), 0: ("", 1)}


def format_significant_digits(number: float, digit_count: int = 4) -> str:
    """Round to `digit_count` significant digits, with no exponent below 1e12."""
    return f"{float(f'{number:.{digit_count}g}'):.12g}"


def format_compact_number(number: float, digit_count: int = 3, min_magnitude: float = 0) -> str:
    """Format as 0.0123, 2017, 49,900 or 1.5M. Ticks share a suffix through `min_magnitude`."""
    number = float(format_significant_digits(number, digit_count))
    if number == 0:
        return "0"
    magnitude = max(min_magnitude, abs(number))
    threshold = next(limit for limit in MAGNITUDE_SUFFIXES if magnitude >= limit)
    suffix, divisor = MAGNITUDE_SUFFIXES[threshold]
    separator = "," if magnitude >= 1e4 else ""
    return f"{number / divisor:{separator}.12g}{suffix}"


def format_names(names: Iterable[object], max_count: int = 8) -> str:
    """Quote the first `max_count` names, and count the rest."""
    quoted = [repr(str(name)) for name in names]
    remainder = f" and {len(quoted) - max_count} more" if len(quoted) > max_count else ""
    return ", ".join(quoted[:max_count]) + remainder
