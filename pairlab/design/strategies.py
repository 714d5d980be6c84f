"""From a `[designs.NAME]` table to the conditions that get demonstrated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from pairlab.design.chance import shuffled
from pairlab.design.diagonal import check_diagonal, diagonal_pairs
from pairlab.design.matrix import Condition, Matrix
from pairlab.design.settings import DesignSettings
from pairlab.design.shapes import central_pair, l_pairs, stair_pairs
from pairlab.errors import UserError
from pairlab.naming import seed_from

MAX_DEMONSTRATIONS = 50_000


@dataclass(frozen=True)
class Design:
    pairs: tuple[Condition, ...]
    """Row by row; for a stair in the order of its steps, and for a manual design as typed."""
    demonstrations: int
    """For each condition that has no count of its own."""
    scatter: bool = False
    own_counts: tuple[tuple[Condition, int], ...] = ()

    @cached_property
    def counts(self) -> dict[Condition, int]:
        """How many demonstrations each condition gets, in the order of `pairs`."""
        return dict.fromkeys(self.pairs, self.demonstrations) | dict(self.own_counts)

    @cached_property
    def levels(self) -> set[tuple[int, str]]:
        """Those that it shows, each with its factor's index."""
        return {level for pair in self.pairs for level in enumerate(pair)}


def draw_design(matrix: Matrix, settings: DesignSettings, training_seed: int | None = None) -> Design:
    """The same design for the same inputs. `training_seed` matters only where `settings.redraw` is set."""
    return design_of(matrix, settings, draw_pairs(matrix, settings, training_seed))


def draw_pairs(
    matrix: Matrix, settings: DesignSettings, training_seed: int | None, recorded: Sequence[Condition] = ()
) -> list[Condition]:
    """What the strategy chooses. Where it is free to, it keeps `recorded` and fills in around them."""
    matrix.check_size()
    matrix.check_levels(sorted(matrix.forbidden | matrix.reserved))
    listed = settings.pairs if isinstance(settings.pairs, tuple) else ()
    _check_typed(matrix, [*listed, *(settings.diagonal or ()), *([settings.base] if settings.base else [])])
    matrix = matrix.without_held_out()
    if not matrix.demonstrable:
        raise UserError(f"Every {matrix.noun} is forbidden, reserved or held out. Leave some to demonstrate.")
    possible = set(matrix.demonstrable) if recorded else set()
    redrawn = settings.redraw and training_seed is not None
    seed = seed_from(settings.seed, training_seed) if redrawn else settings.seed
    pairs = _draw(matrix, settings, seed, [pair for pair in recorded if pair in possible])
    if settings.strategy in ("stair", "manual"):
        return pairs
    drawn = set(pairs)
    return [pair for pair in matrix.pairs if pair in drawn]


def design_of(matrix: Matrix, settings: DesignSettings, pairs: Sequence[Condition]) -> Design:
    """`pairs` with their counts. A condition with a count of its own is added if it is not among them."""
    own = settings.counts
    _check_typed(matrix, [pair for pair, _ in own])
    design = Design(
        tuple(dict.fromkeys([*pairs, *dict(own)])), settings.demonstrations, settings.scatter, own
    )
    if (total := sum(design.counts.values())) > MAX_DEMONSTRATIONS:
        raise UserError(
            f"The design asks for {total:,} demonstrations, and the limit is {MAX_DEMONSTRATIONS:,}. "
            f"Lower 'demonstrations', which counts those of one {matrix.noun}, or show fewer {matrix.noun}s."
        )
    return design


def _draw(matrix: Matrix, settings: DesignSettings, seed: int, recorded: list[Condition]) -> list[Condition]:
    if isinstance(settings.pairs, tuple):
        return list(settings.pairs)
    if settings.diagonal:
        check_diagonal(matrix, settings.diagonal)
    match settings.strategy:
        case "l":
            return l_pairs(matrix, _base(matrix, settings, recorded))
        case "diagonal" if matrix.factors:
            return list(settings.diagonal or diagonal_pairs(matrix, matrix.demonstrable, seed, recorded))
        case "l+diagonal":
            base = _base(matrix, settings, recorded)
            arms = {*l_pairs(matrix, base, avoid=settings.diagonal or ())}
            of_base = {level for level, size in zip(enumerate(base), matrix.shape, strict=True) if size > 1}
            off_arms = [
                pair
                for pair in matrix.demonstrable
                if pair not in arms and of_base.isdisjoint(enumerate(pair))
            ]
            return [*arms, *(settings.diagonal or diagonal_pairs(matrix, off_arms, seed, recorded))]
        case "stair":
            return stair_pairs(matrix)
        case "random" | "optimal":
            return _within_budget(matrix, settings, seed, recorded)
        case _:
            return matrix.demonstrable


def _within_budget(
    matrix: Matrix, settings: DesignSettings, seed: int, recorded: list[Condition]
) -> list[Condition]:
    count = _budget(matrix, settings.pairs if isinstance(settings.pairs, int) else None)
    if len(recorded) > count:  # choose among them
        matrix, recorded = replace(matrix, reserved=frozenset(matrix.testable).difference(recorded)), []
    if settings.strategy == "random":
        return list(dict.fromkeys(recorded + shuffled(matrix.demonstrable, "random", seed)))[:count]
    from pairlab.design.optimal import optimal_pairs  # loads NumPy

    return optimal_pairs(matrix, count, seed, recorded)


def _base(matrix: Matrix, settings: DesignSettings, recorded: Sequence[Condition]) -> Condition:
    return settings.base or central_pair(matrix, settings.diagonal or matrix.demonstrable, recorded)


def _budget(matrix: Matrix, asked: int | None) -> int:
    available = len(matrix.demonstrable)
    if asked is None:
        return min(sum(matrix.shape) - len(matrix.shape) + max(matrix.shape, default=1), available)
    if asked > available:
        raise UserError(
            f"The design asks for {asked} {matrix.noun}s, and {available} can be shown. Lower 'pairs'."
        )
    return asked


def _check_typed(matrix: Matrix, pairs: Sequence[Condition]) -> None:
    matrix.check_levels(pairs)
    for pair in pairs:
        if not matrix.is_demonstrable(pair):
            status = "reserved for testing" if pair in matrix.reserved else "held out"
            status = "forbidden" if pair in matrix.forbidden else status
            raise UserError(f"The design names {pair}, which is {status}. Take it out of one of the two.")
