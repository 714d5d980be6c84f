"""Conditions grouped by how far and in which direction the object travels."""

import cmath
from collections import deque
from collections.abc import Iterable, Iterator

from pairlab.design.chance import sample, shuffled
from pairlab.design.matrix import Condition, Matrix

Stratum = tuple[int, int]
"""The third by distance (0 is shortest), and within it the third by direction (0 is most clockwise)."""
_THIRDS = range(3)
MAX_BATCH = 10_000


def stratify(matrix: Matrix, pairs: Iterable[Condition], seed: int) -> dict[Condition, Stratum]:
    """`pairs` in a seeded order, in nine strata of equal size; with labels only, all in one."""
    order = shuffled(pairs, "strata", seed)
    if not matrix.has_positions:
        return dict.fromkeys(order, (0, 0))
    starts, ends, *_ = (factor.positions for factor in matrix.factors.values())
    travel = {pair: complex(*ends[pair[1]]) - complex(*starts[pair[0]]) for pair in order}
    # Angles count from the mean direction, so that the seam at 180 degrees splits no cluster.
    heading = _rounded(sum(travel.values())) or 1
    rank = {pair: index for index, pair in enumerate(order)}
    strata: dict[Condition, Stratum] = {}
    for distance, band in enumerate(_thirds(sorted(order, key=lambda pair: round(abs(travel[pair]), 7)))):
        band.sort(key=lambda pair: (round(cmath.phase(_rounded(travel[pair] / heading)), 7), rank[pair]))
        for direction, members in enumerate(_thirds(band)):
            strata |= dict.fromkeys(members, (distance, direction))
    return {pair: strata[pair] for pair in order}


def stratified_order(matrix: Matrix, pairs: Iterable[Condition], seed: int) -> Iterator[Condition]:
    """`pairs` in an order whose every beginning is spread over the strata and over the levels."""
    waiting = sorted(pairs)
    while waiting:
        batch = set(sample(waiting, MAX_BATCH, "batch", seed))
        yield from _stratified_batch(matrix, batch, seed)
        waiting = [pair for pair in waiting if pair not in batch]


def _stratified_batch(matrix: Matrix, pairs: Iterable[Condition], seed: int) -> Iterator[Condition]:
    import numpy as np  # only now: `status` draws nothing

    from pairlab.design.graph import indices

    strata = stratify(matrix, pairs, seed)
    order = list(strata)
    levels = indices(matrix, order) + np.cumsum([0, *matrix.shape])[:-1, None]
    distances, directions = shuffled(_THIRDS, "distance", seed), shuffled(_THIRDS, "direction", seed)
    latin_square = [(distances[i], directions[(i + turn) % 3]) for turn in _THIRDS for i in _THIRDS]
    waiting = deque(np.flatnonzero([found == cell for found in strata.values()]) for cell in latin_square)
    uses = np.zeros(sum(matrix.shape), int)
    while waiting:
        if len(members := waiting.popleft()):
            index = members[np.argmin(uses[levels.take(members, axis=1)].sum(axis=0))]
            uses[levels[:, index]] += 1
            waiting.append(members[members != index])
            yield order[index]


def _thirds(pairs: list[Condition]) -> list[list[Condition]]:
    return [pairs[len(pairs) * third // 3 : len(pairs) * (third + 1) // 3] for third in _THIRDS]


def _rounded(vector: complex) -> complex:
    return complex(round(vector.real, 12) + 0.0, round(vector.imag, 12) + 0.0)
