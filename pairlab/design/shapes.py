"""The L and the stair: the two designs that join every level with the fewest pairs."""

from collections.abc import Iterable
from math import dist

from pairlab.design.matrix import Condition, Factor, Matrix


def central_pair(matrix: Matrix, candidates: Iterable[Condition]) -> Condition:
    """The candidate whose L meets the fewest forbidden or reserved pairs; of those, the most central."""
    blocked = matrix.forbidden | matrix.reserved
    targets = _centrality(matrix.targets, [pair.target for pair in blocked])
    goals = _centrality(matrix.goals, [pair.goal for pair in blocked])

    def cost(pair: Condition) -> list[float]:
        return [a + b for a, b in zip(targets[pair.target], goals[pair.goal], strict=True)]

    return min(candidates, key=cost)


def l_pairs(matrix: Matrix, base: Condition, *, avoid: Iterable[Condition] = ()) -> list[Condition]:
    """Every target with the base's goal, and every goal with its target.

    A level whose pair is forbidden or reserved takes the partner next nearest to the base instead, and
    if it can, one that makes no pair in `avoid`.
    """
    free, avoided = set(matrix.demonstrable), set(avoid)
    near_targets = _nearest_first(matrix.targets, base.target)
    near_goals = _nearest_first(matrix.goals, base.goal)
    sweeps = [[Condition(target, goal) for goal in near_goals] for target in near_targets[1:]]
    sweeps += [[Condition(target, goal) for target in near_targets] for goal in near_goals[1:]]
    pairs = [base] + [sweep[0] for sweep in sweeps if sweep[0] in free]
    for sweep in (sweep for sweep in sweeps if sweep[0] not in free):
        targets, goals = {pair.target for pair in pairs}, {pair.goal for pair in pairs}
        detours = [pair for pair in sweep if pair in free and pair not in pairs]
        detours.sort(
            key=lambda pair: (pair.target not in targets and pair.goal not in goals, pair in avoided)
        )
        pairs += detours[:1]
    return pairs


def stair_pairs(matrix: Matrix) -> list[Condition]:
    """A walk that takes one new level at each step, from the two factors in turn.

    The larger factor gets its extra steps evenly. Where the next pair is forbidden or reserved, the walk
    takes a later level first, or branches from the latest level that allows it.
    """
    waiting = matrix.demonstrable
    sizes = len(matrix.targets.levels), len(matrix.goals.levels)
    visited: tuple[dict[str, int], dict[str, int]] = {}, {}
    pairs: list[Condition] = []
    while waiting:
        due = int((len(visited[1]) - 0.5) * (sizes[0] - 1) <= (len(visited[0]) - 0.5) * (sizes[1] - 1))
        steps = [
            (len(visited[1 - side]) - visited[1 - side][pair[1 - side]], side != due, index)
            for index, pair in enumerate(waiting)
            for side in (0, 1)
            if pair[1 - side] in visited[1 - side]
        ]
        pairs.append(waiting[min(steps)[-1] if steps else 0])
        for levels, level in zip(visited, pairs[-1], strict=True):
            levels.setdefault(level, len(levels))
        waiting = [pair for pair in waiting if pair.target not in visited[0] or pair.goal not in visited[1]]
    return pairs


def _centrality(factor: Factor, blocked: list[str]) -> dict[str, tuple[int, float]]:
    return {
        level: (blocked.count(level), round(sum(_apart(factor, level, other) for other in factor.levels), 7))
        for level in factor.levels
    }


def _nearest_first(factor: Factor, centre: str) -> list[str]:
    return sorted(factor.levels, key=lambda level: (level != centre, round(_apart(factor, level, centre), 7)))


def _apart(factor: Factor, one: str, other: str) -> float:
    return dist(factor.positions[one], factor.positions[other]) if factor.positions else 0.0
