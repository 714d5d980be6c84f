"""The two factors of a study, and the pairs that they span."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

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
