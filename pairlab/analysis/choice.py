"""Which checkpoint a plan that picks the best has chosen, and how sure that is."""

from collections.abc import Sequence

from pairlab.analysis.entries import Entry
from pairlab.analysis.facts import Facts
from pairlab.wording import Json


def describe_choice(entries: Sequence[Entry], facts: Facts) -> Json | None:
    return None
