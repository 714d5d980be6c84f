"""The few plain sentences that a report leads with."""

from pairlab.wording import Json


def short_answer(summary: Json) -> list[str]:
    return []
