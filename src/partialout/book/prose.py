"""Sentences that quote results, and the claims that they make."""

from collections.abc import Mapping

from IPython.display import Markdown, display

FAILURE_HEADING = "The text no longer matches the numbers"


def say(text: str, claims: Mapping[str, object] | None = None) -> None:
    """Show Markdown as prose, followed by a note if any of its claims is false.

    Args:
        text: Usually an f-string, so that each number comes from the computation.
        claims: Each verbal claim of the nearby text, with whether it holds.
    """
    display(Markdown(text + format_failure_note(claims or {})))


def format_failure_note(claims: Mapping[str, object]) -> str:
    """Return a Markdown paragraph that names the false claims, or "" if all of them hold."""
    if not (false_claims := [claim for claim, holds in claims.items() if not holds]):
        return ""
    assumptions = ", and that ".join(false_claims)
    return (
        f"\n\n> **{FAILURE_HEADING}.** It assumes that {assumptions}. That is not so "
        "here. If you have changed a setting, trust the numbers and ask why they moved."
    )
