"""The keys that give a score, which are the same for the operator and for a rater."""

from collections.abc import Iterable
from string import ascii_uppercase

DIRECT_SHORTCUTS = {"0": "0", "0.5": "5", "1": "1"}
TAKEN_LETTERS = "BKRCWMYV"
"""By a pedal, Park, the three tags, the note, the name and Void."""


def shortcuts(stages: Iterable[str]) -> dict[str, str]:
    """A letter for each: its initial where that is free, else another of its own, else any."""
    names, letters = list(stages), dict[str, str]()
    for reach in (1, None):
        for name in (name for name in names if name not in letters):
            free = set(ascii_uppercase) - {*TAKEN_LETTERS, *letters.values()}
            if letter := next((one for one in (name.upper() + ascii_uppercase)[:reach] if one in free), None):
                letters[name] = letter
    return letters
