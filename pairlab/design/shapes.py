"""The L and the stair: the two designs that join every level with the fewest conditions."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from math import dist
from operator import contains, getitem, ne

from pairlab.design.matrix import Condition, Factor, Matrix

Line = tuple[tuple[str, ...], tuple[str, ...]]
"""The conditions that differ in one factor only: the levels before that factor's, and those after it."""


def central_pair(
    matrix: Matrix, candidates: Iterable[Condition], recorded: Iterable[Condition] = ()
) -> Condition:
    """The candidate whose L holds the most of `recorded`, meets the fewest blocked, and is most central."""
    kept, blocked = (
        Counter(line for pair in pairs for line in _lines(pair))
        for pairs in (recorded, matrix.forbidden | matrix.reserved)
    )
    remoteness = [_remoteness(factor) for factor in matrix.factors.values()]

    def cost(pair: Condition) -> tuple[int, int, float]:
        arms = list(_lines(pair)) if kept or blocked else []
        held, met = (sum(lines.get(arm, 0) for arm in arms) for lines in (kept, blocked))
        return -held, met, sum(map(getitem, remoteness, pair))

    return min(candidates, key=cost)


def l_pairs(matrix: Matrix, base: Condition, *, avoid: Iterable[Condition] = ()) -> list[Condition]:
    """The base, and each factor swept alone from it.

    A level whose condition is forbidden or reserved takes the partners next nearest to the base instead,
    and if it can, ones that make no condition in `avoid`.
    """
    ranks = list(map(_nearest_first, matrix.factors.values(), base))
    sweeps = {
        (side, level): base.with_level(side, level)
        for side, levels in enumerate(ranks)
        for level in list(levels)[1:]
    }
    pairs, avoided = [base, *filter(matrix.is_demonstrable, sweeps.values())], set(avoid)

    def cost(pair: Condition) -> tuple[bool, bool, int, int]:
        is_adrift = sum(map(contains, shown, pair)) < len(pair) - 1
        return is_adrift, pair in avoided, sum(map(ne, pair, base)), sum(map(getitem, ranks, pair))

    for (side, level), straight in sweeps.items():
        if not matrix.is_demonstrable(straight):
            shown, taken = [set(levels) for levels in zip(*pairs, strict=True)], set(pairs)
            if detours := [pair for pair in matrix.demonstrable if pair[side] == level and pair not in taken]:
                pairs.append(min(detours, key=cost))
    return pairs


def stair_pairs(matrix: Matrix) -> list[Condition]:
    """A walk that takes one new level at each step, from the factors in rotation.

    A larger factor gets its extra steps evenly. Where the next condition is forbidden or reserved, the walk
    takes a later level first, or branches from the latest levels that allow it.
    """
    visited: list[dict[str, int]] = [{} for _ in matrix.factors]
    pairs: list[Condition] = []
    starts = (pair for pair in matrix.demonstrable if not pairs or not all(map(contains, visited, pair)))
    while (pair := _step(matrix, pairs, visited) or next(starts, None)) is not None:
        pairs.append(pair)
        for levels, level in zip(visited, pair, strict=True):
            levels.setdefault(level, len(levels))
    return pairs


def _step(matrix: Matrix, walk: Sequence[Condition], visited: Sequence[dict[str, int]]) -> Condition | None:
    levels = [factor.levels for factor in matrix.factors.values()]
    steps = []
    for side, done in enumerate(visited):
        if not (waiting := [level for level in levels[side] if level not in done]):
            continue
        progress = Fraction(2 * len(done) - 1, max(len(levels[side]) - 1, 1))
        for start in walk:
            onward = (start.with_level(side, level) for level in waiting)
            if pair := next(filter(matrix.is_demonstrable, onward), None):
                age = sum(len(own) - own[start[other]] for other, own in enumerate(visited) if other != side)
                steps.append((age, progress, -side, pair))
    return min(steps)[-1] if steps else None


def _lines(pair: Condition) -> Iterator[Line]:
    return ((pair[:side], pair[side + 1 :]) for side in range(len(pair)))


def _remoteness(factor: Factor) -> dict[str, float]:
    return {
        level: round(sum(_apart(factor, level, other) for other in factor.levels), 7)
        for level in factor.levels
    }


def _nearest_first(factor: Factor, centre: str) -> dict[str, int]:
    """Each level's rank."""
    order = sorted(factor.levels, key=lambda one: (one != centre, round(_apart(factor, one, centre), 7)))
    return {level: rank for rank, level in enumerate(order)}


def _apart(factor: Factor, one: str, other: str) -> float:
    return dist(factor.positions[one], factor.positions[other]) if factor.positions else 0.0
