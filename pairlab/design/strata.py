"""Pairs grouped by how far and in which direction the object travels."""

import cmath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import cycle

from pairlab.design.chance import shuffled
from pairlab.design.matrix import Matrix, Pair

Stratum = tuple[int, int]
"""The third by distance (0 is shortest), and within it the third by direction (0 is most clockwise)."""
_THIRDS = range(3)


def stratify(matrix: Matrix, pairs: Iterable[Pair], seed: int) -> dict[Pair, Stratum]:
    """`pairs` in a seeded order, in nine strata of equal size; with labels only, all in one."""
    order = shuffled(pairs, "strata", seed)
    if not matrix.has_positions:
        return dict.fromkeys(order, (0, 0))
    starts, ends = matrix.targets.positions, matrix.goals.positions
    travel = {pair: complex(*ends[pair.goal]) - complex(*starts[pair.target]) for pair in order}
    # Angles count from the mean direction, so that the seam at 180 degrees splits no cluster.
    heading = _rounded(sum(travel.values())) or 1
    rank = {pair: index for index, pair in enumerate(order)}
    strata: dict[Pair, Stratum] = {}
    for distance, band in enumerate(_thirds(sorted(order, key=lambda pair: round(abs(travel[pair]), 7)))):
        band.sort(key=lambda pair: (round(cmath.phase(_rounded(travel[pair] / heading)), 7), rank[pair]))
        for direction, members in enumerate(_thirds(band)):
            strata |= dict.fromkeys(members, (distance, direction))
    return {pair: strata[pair] for pair in order}


def stratified_order(matrix: Matrix, pairs: Iterable[Pair], seed: int) -> Iterator[Pair]:
    """`pairs` in an order whose every beginning is spread over the strata and over the levels."""
    waiting: dict[Stratum, list[Pair]] = defaultdict(list)
    for pair, stratum in stratify(matrix, pairs, seed).items():
        waiting[stratum].append(pair)
    distances, directions = shuffled(_THIRDS, "distance", seed), shuffled(_THIRDS, "direction", seed)
    latin_square = [(distances[i], directions[(i + turn) % 3]) for turn in _THIRDS for i in _THIRDS]
    targets: Counter[str] = Counter()
    goals: Counter[str] = Counter()
    for stratum in cycle(latin_square):
        if not any(waiting.values()):
            return
        if members := waiting[stratum]:
            pair = min(members, key=lambda pair: targets[pair.target] + goals[pair.goal])
            members.remove(pair)
            targets[pair.target] += 1
            goals[pair.goal] += 1
            yield pair


def _thirds(pairs: list[Pair]) -> list[list[Pair]]:
    return [pairs[len(pairs) * third // 3 : len(pairs) * (third + 1) // 3] for third in _THIRDS]


def _rounded(vector: complex) -> complex:
    return complex(round(vector.real, 12) + 0.0, round(vector.imag, 12) + 0.0)
