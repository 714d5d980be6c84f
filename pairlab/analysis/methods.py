"""A paragraph for a paper's methods, made from the facts."""

from pairlab.analysis.facts import Facts
from pairlab.wording import Json


def methods(summary: Json, facts: Facts) -> str:
    return ""
