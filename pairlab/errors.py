"""Mistakes that the user can fix."""

from collections.abc import Iterable
from difflib import get_close_matches

MAX_CHOICES_LISTED = 12


class UserError(Exception):
    """Its message names the cause and the fix. The command prints it alone and exits with status 2."""


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists the valid ones."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if near := get_close_matches(wrong.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[near[0]]!r}?"
    listed = list(by_folded.values())
    more = ", ..." if len(listed) > MAX_CHOICES_LISTED else "."
    return "Choose from " + ", ".join(listed[:MAX_CHOICES_LISTED]) + more
