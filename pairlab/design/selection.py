"""Which conditions a plan tests."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest

from pairlab.design.matrix import Condition, Matrix
from pairlab.design.settings import PlanSettings
from pairlab.design.strata import stratified_order
from pairlab.design.strategies import Design
from pairlab.errors import UserError

DEFAULT_PAIRS = 30


def select_pairs(matrix: Matrix, designs: Sequence[Design], settings: PlanSettings) -> list[Condition]:
    """The conditions to test. Where they are chosen, a larger budget only adds to the end of the list."""
    if isinstance(settings.pairs, tuple):
        matrix.check_levels(settings.pairs)
        if forbidden := [pair for pair in settings.pairs if pair in matrix.forbidden]:
            raise UserError(
                f"The plan tests {forbidden[0]}, which is forbidden. Take it out of one of the two."
            )
        return list(settings.pairs)
    if settings.pairs == "all":
        return list(matrix.testable)
    reserved = [pair for pair in matrix.testable if pair in matrix.reserved]
    if settings.pairs == "reserved":
        if not reserved:
            raise UserError(
                f'The plan tests the "reserved" {matrix.noun}s, and there are none. Reserve some first.'
            )
        return reserved

    shown = list(dict.fromkeys(frozenset(design.pairs) for design in designs))
    seen = frozenset[Condition]().union(*shown)
    reserved = [pair for pair in reserved if not matrix.is_held_out(pair)]
    unseen = [pair for pair in matrix.demonstrable if pair not in seen]
    held_out = list(filter(matrix.is_held_out, matrix.testable))
    if len(shown) > 1 and not (reserved or unseen or held_out):
        raise UserError(
            f"No {matrix.noun} is novel to every design, so the designs cannot be compared. Reserve some "
            f'{matrix.noun}s for testing, or give the plan pairs = "all".'
        )
    in_turn = zip_longest(
        chain(*(stratified_order(matrix, pairs, settings.seed) for pairs in (reserved, unseen))),
        _seen_order(matrix, shown, settings.seed),
        stratified_order(matrix, held_out, settings.seed),
    )
    count = _count(matrix, settings, [len(seen), len(reserved) + len(unseen), len(held_out)])
    return list(islice((pair for turn in in_turn for pair in turn if pair is not None), count))


def _count(matrix: Matrix, settings: PlanSettings, kinds: list[int]) -> int:
    """`kinds` counts the seen, the novel and the held-out conditions."""
    if isinstance(settings.pairs, int):
        if settings.pairs > sum(kinds):
            raise UserError(
                f"The plan asks for {settings.pairs} {matrix.noun}s, and {sum(kinds)} can be tested. "
                "Lower 'pairs'."
            )
        return settings.pairs
    if settings.may_stop_early:
        present = [count for count in kinds if count]
        return len(present) * min(present)
    return settings.trials // (settings.repeats or 1) if settings.trials else DEFAULT_PAIRS


def _seen_order(matrix: Matrix, shown: Sequence[frozenset[Condition]], seed: int) -> Iterator[Condition]:
    """The pairs that all designs show; then always one of the design that has had the fewest."""
    common = frozenset.intersection(*shown) if shown else frozenset()
    taken = set(common)
    yield from stratified_order(matrix, common, seed)
    orders = {pairs: stratified_order(matrix, pairs - common, seed) for pairs in shown}
    tested: Counter[frozenset[Condition]] = Counter()
    while orders:
        neediest = min(orders, key=tested.__getitem__)
        if pair := next((pair for pair in orders[neediest] if pair not in taken), None):
            taken.add(pair)
            tested.update(pairs for pairs in shown if pair in pairs)
            yield pair
        else:
            del orders[neediest]
