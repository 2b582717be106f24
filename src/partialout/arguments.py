"""Arguments that take one name or several."""

from collections.abc import Sequence

type Names = str | Sequence[str]


def to_name_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in names]
