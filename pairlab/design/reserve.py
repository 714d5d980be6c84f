"""Test pairs that are set aside before any design is drawn."""

from collections.abc import Iterable
from itertools import islice

from pairlab.design.matrix import Matrix, Pair
from pairlab.design.strata import stratified_order
from pairlab.errors import UserError


def reserve_pairs(matrix: Matrix, count: int, seed: int, *, outside: Iterable[Pair] = ()) -> frozenset[Pair]:
    """`count` pairs, spread over transport distance, direction and levels.

    None is forbidden, reserved already or in `outside`, which is for the pairs that a design types in.
    """
    matrix.check_size()
    demonstrable = matrix.demonstrable
    free = set(demonstrable).difference(outside)
    most = max(0, min(len(free), len(demonstrable) - 1))
    if not 0 <= count <= most:
        raise UserError(
            f"{count} pairs cannot be reserved and leave the designs theirs. Reserve at most {most}."
        )
    return frozenset(islice(stratified_order(matrix, free, seed), count))
