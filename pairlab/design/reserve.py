"""Test conditions that are set aside before any design is drawn."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from pairlab.design.matrix import Condition, Matrix
from pairlab.design.strata import stratified_order
from pairlab.errors import UserError
from pairlab.wording import counted


def reserve_pairs(
    matrix: Matrix,
    count: int,
    seed: int,
    *,
    outside: Iterable[Condition] = (),
    earlier: Iterable[Condition] = (),
    recorded: Iterable[Condition] = (),
) -> frozenset[Condition]:
    """`count` conditions, spread over transport distance, direction and levels.

    None is forbidden, held out, reserved already or in `outside`, which is for those that a design must keep.
    Those reserved `earlier` come first and the `recorded` last. Every level keeps one to demonstrate.
    """
    matrix.check_size()
    if count < 0:
        raise UserError(f"{count} {matrix.noun}s cannot be reserved. Give a number from 0 up.")
    candidates = set(matrix.demonstrable).difference(outside)
    last = candidates.intersection(recorded)
    first = candidates.intersection(earlier) - last
    order = chain(
        *(stratified_order(matrix, part, seed) for part in (first, candidates - first - last, last))
    )
    reserved = frozenset(islice(_spare_pairs(matrix, order), count))
    if len(reserved) < count:
        raise UserError(
            f"Reserving {counted(count, matrix.noun)} leaves too few for the designs to show every level. "
            f"Reserve at most {len(reserved)}."
        )
    return reserved


def _spare_pairs(matrix: Matrix, order: Iterable[Condition]) -> Iterator[Condition]:
    left = Counter(chain.from_iterable(map(enumerate, matrix.demonstrable)))
    for pair in order:
        if min((left[level] for level in enumerate(pair)), default=1) > 1:
            left.subtract(enumerate(pair))
            yield pair
