"""Compare an answer with the expected value and with known mistakes.

`tolerance` is relative to the largest absolute entry of the value compared with.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from ..linalg.arrays import Array

Mistakes = Iterable[tuple[Any, str]]  # each wrong answer, with its hint
TOLERANCE = 1e-4


def answered(*answers: Any) -> None:
    if any(answer is None or answer is ... for answer in answers):
        raise AssertionError(
            "There is no answer yet. Replace the dots, end a function with `return`, "
            "and run the cell."
        )


def entry(answer: Any, key: str) -> Any:
    """Return `answer[key]`, or fail with a hint if there is no such key."""
    answered(answer)
    if not hasattr(answer, "keys") or key not in answer:
        raise AssertionError(f"The answer should be a dictionary or table with the key {key!r}.")
    return answer[key]


def convert_to_array(answer: Any) -> Array:
    answered(answer)
    try:
        return np.squeeze(np.asarray(answer, dtype=float))
    except TypeError, ValueError:
        raise AssertionError(f"Expected numbers, but got a {type(answer).__name__}.") from None


def centred(answer: Any) -> Array:
    """Return `answer` minus its mean, for answers that are defined up to a constant."""
    return convert_to_array(answer) - convert_to_array(answer).mean()


def is_close(answer: Any, value: Any, tolerance: float) -> bool:
    actual, value = convert_to_array(answer), convert_to_array(value)
    absolute_tolerance = tolerance * np.max(np.abs(value)) + 1e-12
    return actual.shape == value.shape and bool(
        np.all(np.abs(actual - value) <= absolute_tolerance)
    )


def rule_out(answer: Any, mistakes: Mistakes, tolerance: float = TOLERANCE) -> None:
    """Fail with a hint if the answer is a known mistake. This gives no right answer away."""
    answered(answer)
    for wrong, hint in mistakes:
        if is_close(answer, wrong, tolerance):
            raise AssertionError(hint)


def compare(answer: Any, right: Any, mistakes: Mistakes = (), tolerance: float = TOLERANCE) -> None:
    """Fail unless the answer is right, with the hint of the mistake that it matches, if any."""
    if is_close(answer, right, tolerance):
        return
    rule_out(answer, mistakes, tolerance)
    actual, right = convert_to_array(answer), convert_to_array(right)
    if actual.shape != right.shape:
        expected_shape = (
            "one number" if right.ndim == 0 else f"{right.size} numbers in one dimension"
        )
        raise AssertionError(f"Expected {expected_shape}, but got the shape {actual.shape}.")
    with np.printoptions(precision=5, suppress=True, threshold=8):
        formatted = [f"{value:.6g}" if value.ndim == 0 else str(value) for value in (right, actual)]
    raise AssertionError(f"Expected {formatted[0]}, but got {formatted[1]}.")


def confirm(
    answer: Any, right: Any, hint: str, mistakes: Mistakes = (), tolerance: float = TOLERANCE
) -> None:
    """Like `compare`, but it ends with this hint instead of showing the right answer."""
    if not is_close(answer, right, tolerance):
        rule_out(answer, mistakes, tolerance)
        raise AssertionError(hint)


def try_on(function: Callable[..., Any], examples: Mapping[str, Sequence[Any]]) -> dict[str, Any]:
    """Call `function` on each example's arguments; return the results by example description."""
    answered(function)
    answers: dict[str, Any] = {}
    for example, arguments in examples.items():
        try:
            answers[example] = function(*deepcopy(arguments))
        except Exception as error:
            if not answers:
                raise
            raise AssertionError(
                f"Your function ran with {next(iter(answers))}, but not with {example}. It must "
                f"work for any input of this kind.\n{type(error).__name__}: {error}"
            ) from None
        answered(answers[example])
    return answers


def compare_each(
    answers: Mapping[str, Any],
    right: Sequence[Any],
    mistakes: Mistakes = (),
    tolerance: float = TOLERANCE,
    key: str = "",
) -> None:
    """Compare the answers to several examples, or one named part of each.

    A mistake lists its result for every example, and is named only if it explains them all.
    """
    parts = [entry(answer, key) if key else answer for answer in answers.values()]
    prefix = f'For "{key}": ' if key else ""

    def matches_all(values: Sequence[Any]) -> bool:
        return all(is_close(*pair, tolerance) for pair in zip(parts, values, strict=True))

    if matches_all(right):
        return
    for values, hint in mistakes:
        if matches_all(values):
            raise AssertionError(prefix + hint)
    for example, part, value in zip(answers, parts, right, strict=True):
        try:
            compare(part, value, tolerance=tolerance)
        except AssertionError as error:
            raise AssertionError(f"{prefix}Not right with {example}. {error}") from None


def compare_entries(
    answer: Any,
    right: Mapping[str, Any],
    mistakes: Mapping[str, Mistakes] | None = None,
    tolerance: float = TOLERANCE,
) -> None:
    """Compare each named part of an answer, and say which one is wrong."""
    for key, value in right.items():
        part = entry(answer, key)
        try:
            compare(part, value, (mistakes or {}).get(key, ()), tolerance)
        except AssertionError as error:
            raise AssertionError(f'For "{key}": {error}') from None
