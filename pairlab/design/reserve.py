"""Test pairs that are set aside before any design is drawn."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from pairlab.design.matrix import Condition, Matrix
from pairlab.design.strata import stratified_order
from pairlab.errors import UserError


def reserve_pairs(
    matrix: Matrix, count: int, seed: int, *, outside: Iterable[Condition] = ()
) -> frozenset[Condition]:
    """`count` pairs, spread over transport distance, direction and levels.

    None is forbidden, reserved already or in `outside`, which is for the pairs that a design must keep.
    Every level keeps a pair that can be demonstrated.
    """
    matrix.check_size()
    if count < 0:
        raise UserError(f"{count} pairs cannot be reserved. Give a number from 0 up.")
    reserved = frozenset(
        islice(_spare_pairs(matrix, set(matrix.demonstrable).difference(outside), seed), count)
    )
    if len(reserved) < count:
        raise UserError(
            f"Reserving {count} pairs leaves too few for the designs to show every level. "
            f"Reserve at most {len(reserved)}."
        )
    return reserved


def _spare_pairs(matrix: Matrix, candidates: Iterable[Condition], seed: int) -> Iterator[Condition]:
    left = Counter(level for pair in matrix.demonstrable for level in enumerate(pair))
    for pair in stratified_order(matrix, candidates, seed):
        if all(left[level] > 1 for level in enumerate(pair)):
            left.subtract(enumerate(pair))
            yield pair
