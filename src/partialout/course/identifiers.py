"""From a student's identifier to random numbers that are the same on every machine."""

import hashlib
import os
import unicodedata

import numpy as np

from ..linalg.arrays import Array

IDENTIFIER_LOG_VARIABLE = (
    "COURSE_IDENTIFIER_LOG"  # the grader names a file in this environment variable
)


def normalize_identifier(identifier: object) -> str:
    """Return `identifier` in NFKC form, case-folded, with single spaces."""
    text = str(identifier) if isinstance(identifier, str | int) else ""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    if not text:
        raise ValueError(
            'Type your identifier in quotes near the top, as in identifier = "ab1234", '
            "and run the cells again from there."
        )
    return text


def for_marking(identifier: object) -> str:
    """Return the normalized `identifier`, and log it if the autograder is running."""
    text = normalize_identifier(identifier)
    if log := os.environ.get(IDENTIFIER_LOG_VARIABLE):
        with open(log, "a", encoding="utf-8") as file:
            file.write(text + "\n")
    return text


class HashGenerator:
    """Random numbers from SHAKE-256, since NumPy's generators may change between versions.

    Its operations round identically on every platform: no logarithm, no matrix product.
    """

    def __init__(self, purpose: str, identifier: object) -> None:
        self.seed, self.call_count = f"{purpose}/{normalize_identifier(identifier)}", 0

    def draw_uniform(self, low: float, high: float, n: int) -> Array:
        self.call_count += 1
        digest = hashlib.shake_256(f"{self.call_count}/{self.seed}".encode()).digest(4 * n)
        return low + (high - low) * (np.frombuffer(digest, dtype="<u4") / 2**32)

    def draw_number(self, low: float, high: float) -> float:
        """Return one uniform value, rounded to two decimals."""
        return round(float(self.draw_uniform(low, high, 1)[0]), 2)

    def draw_integer(self, low: int, high: int) -> int:
        """Return one integer in [`low`, `high`)."""
        return low + int(self.draw_uniform(0, high - low, 1)[0])

    def draw_normal(self, sd: float, n: int) -> Array:
        """Return `n` nearly normal values: centred sums of 12 uniforms (Irwin-Hall)."""
        return sd * (self.draw_uniform(0, 1, 12 * n).reshape(12, n).sum(axis=0) - 6)

    def draw_permutation(self, n: int) -> Array:
        """Return a permutation of `range(n)`."""
        return np.argsort(self.draw_uniform(0, 1, n), kind="stable")
