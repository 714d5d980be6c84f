"""The two factors of a study, and the pairs that they span."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from pairlab.errors import UserError, suggest

MAX_LEVELS = 100

Position = tuple[float, float]
"""Metres on the table from the arm's base: x away from it, y to its left."""


class Pair(NamedTuple):
    target: str
    goal: str

    def __str__(self) -> str:
        return f"{self.target}-{self.goal}"


@dataclass(frozen=True)
class Factor:
    """What varies at one end of the task, such as where the cube starts."""

    name: str
    levels: tuple[str, ...]
    positions: Mapping[str, Position] = field(default_factory=dict)
    """For every level, or empty where the levels are only labels."""


@dataclass(frozen=True)
class Matrix:
    targets: Factor
    goals: Factor
    forbidden: frozenset[Pair] = frozenset()
    """Neither demonstrated nor tested."""
    reserved: frozenset[Pair] = frozenset()
    """Never demonstrated, so that they stay novel to every design."""

    @property
    def has_positions(self) -> bool:
        return bool(self.targets.positions and self.goals.positions)

    @property
    def pairs(self) -> list[Pair]:
        """Every pair, row by row, forbidden ones too."""
        return [Pair(target, goal) for target in self.targets.levels for goal in self.goals.levels]

    @property
    def testable(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair not in self.forbidden]

    @property
    def demonstrable(self) -> list[Pair]:
        return [pair for pair in self.testable if pair not in self.reserved]

    def check_levels(self, pairs: Iterable[Pair]) -> None:
        """Refuse a pair that names a level which its factor lacks."""
        for pair in pairs:
            for level, factor in zip(pair, (self.targets, self.goals), strict=True):
                if level not in factor.levels:
                    hint = suggest(level, factor.levels)
                    if pair.target in self.goals.levels and pair.goal in self.targets.levels:
                        hint = f"Write {self.targets.name} first, then {self.goals.name}."
                    raise UserError(f"The pair {pair} names {level!r}, no level of {factor.name}. {hint}")

    def check_size(self) -> None:
        for factor in (self.targets, self.goals):
            if not 1 <= len(factor.levels) <= MAX_LEVELS:
                raise UserError(
                    f"{factor.name} has {len(factor.levels):,} levels. Give it from 1 to {MAX_LEVELS}."
                )
