"""Which collapsed cells must be printed, because printed code after them uses their names."""

import ast

from ..authoring.dependencies import find_bound_names, find_input_names, find_mutated_names


def select_printed_cells(cells: list[tuple[str, bool]]) -> list[bool]:
    """Given each cell's source and whether it is collapsed, return whether to print each."""
    required_names: set[str] = set()
    selection = []
    for source, is_collapsed in reversed(cells):
        module = ast.parse(source)
        bound_names = find_bound_names(module)
        is_required = bool(required_names & (bound_names | find_mutated_names(module)))
        selection.append(is_required or not is_collapsed)
        if selection[-1]:
            required_names = required_names - bound_names | find_input_names(module.body)
    return selection[::-1]
