"""The order of demonstrations and trials, where a factor may be slow to change."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from pairlab.design.chance import shuffled
from pairlab.design.matrix import Matrix
from pairlab.design.placement import Placement
from pairlab.naming import digest


def in_recording_order(matrix: Matrix, placements: Iterable[Placement]) -> list[Placement]:
    """Pass after pass over the conditions, each in an order of its own, so that drift falls on all alike.

    Any two placements stand as they would among others, so the order holds as the recording goes on.
    """
    passes = sorted(placements, key=lambda placement: (placement.repeat, digest("order", placement.id)))
    return grouped_by_slow_levels(matrix, passes, "recording")


def grouped_by_slow_levels(matrix: Matrix, placements: Sequence[Placement], *key: object) -> list[Placement]:
    """One sweep through the slow levels for the even passes, and one back for the odd ones.

    Each level is then met early and late, which keeps a steady drift from passing for its effect.
    """
    slow = [
        (side, {level: rank for rank, level in enumerate(shuffled(factor.levels, "slow", *key))})
        for side, factor in enumerate(matrix.factors.values())
        if factor.slow
    ]
    if not slow:
        return list(placements)

    def turn(placement: Placement) -> tuple[int, int]:
        # A reflected code: from one group to the next, a single factor changes.
        group = 0
        for side, ranks in slow:
            rank = ranks[placement.condition[side]]
            group = group * len(ranks) + (len(ranks) - 1 - rank if group % 2 else rank)
        return (1, -group) if placement.repeat % 2 else (0, group)

    return sorted(placements, key=turn)


def slow_changes(matrix: Matrix, placements: Sequence[Placement]) -> dict[str, int]:
    """How often each slow factor changes from one placement to the next, by its name."""
    return {
        factor.name: sum(one.condition[side] != other.condition[side] for one, other in pairwise(placements))
        for side, factor in enumerate(matrix.factors.values())
        if factor.slow
    }
