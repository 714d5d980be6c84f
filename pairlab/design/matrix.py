"""The factors of a study, and the conditions that they span."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from math import prod
from typing import Any, Self

from pydantic_core import core_schema

from pairlab.errors import UserError, suggest

MAX_LEVELS = 100
MAX_FACTORS = 8
MAX_CONDITIONS = 500_000

Position = tuple[float, float]
"""Metres on the table from the arm's base: x away from it, y to its left."""


class Condition(tuple[str, ...]):
    """One level of each factor, in the order of `Matrix.factors`. With two factors it is called a pair."""

    __slots__ = ()

    def __new__(cls, *levels: str) -> Self:
        return super().__new__(cls, levels)

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self)

    def __str__(self) -> str:
        return "-".join(self) or "the task"

    def with_level(self, side: int, level: str) -> "Condition":
        """With another level of the factor at this index."""
        return Condition(*self[:side], level, *self[side + 1 :])

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> core_schema.CoreSchema:
        levels = core_schema.tuple_schema([core_schema.str_schema()], variadic_item_index=0)
        return core_schema.no_info_after_validator_function(lambda given: cls(*given), levels)


@dataclass(frozen=True)
class Factor:
    """Something that varies, such as where the cube starts or which light is on."""

    name: str
    levels: tuple[str, ...]
    positions: Mapping[str, Position] = field(default_factory=dict)
    """For every level, or empty where the levels are only labels."""
    slow: bool = False
    """Costly to change, so that demonstrations and trials are grouped by it."""
    held_out: tuple[str, ...] = ()
    """Levels that no design demonstrates, and that a plan may test."""

    def without_held_out(self) -> "Factor":
        levels = tuple(level for level in self.levels if level not in self.held_out)
        positions = {level: at for level, at in self.positions.items() if level in levels}
        return replace(self, levels=levels, positions=positions, held_out=())


@dataclass(frozen=True)
class Matrix:
    targets: Factor | None = None
    """Where the object is picked up."""
    goals: Factor | None = None
    """Where it is put down."""
    forbidden: frozenset[Condition] = frozenset()
    """Neither demonstrated nor tested."""
    reserved: frozenset[Condition] = frozenset()
    """Never demonstrated, so that they stay novel to every design."""
    others: tuple[Factor, ...] = ()

    @property
    def factors(self) -> dict[str, Factor]:
        """In a condition's order, by the key that columns use: "target", "goal", or another's own name."""
        roles = {key: one for key, one in (("target", self.targets), ("goal", self.goals)) if one}
        return roles | {factor.name: factor for factor in self.others}

    @property
    def noun(self) -> str:
        """What pages and messages call a condition."""
        return "pair" if len(self.factors) == 2 else "condition"

    @property
    def has_positions(self) -> bool:
        """Both the targets and the goals have them."""
        return bool(self.targets and self.targets.positions and self.goals and self.goals.positions)

    @property
    def shape(self) -> tuple[int, ...]:
        """How many levels each factor has."""
        return tuple(len(factor.levels) for factor in self.factors.values())

    @property
    def size(self) -> int:
        """How many conditions there are. Unlike `pairs`, it lists none."""
        return prod(self.shape)

    @cached_property
    def pairs(self) -> list[Condition]:
        """Every condition, row by row, forbidden ones too. Without a factor there is one."""
        return [Condition(*levels) for levels in product(*(one.levels for one in self.factors.values()))]

    @cached_property
    def testable(self) -> list[Condition]:
        return [pair for pair in self.pairs if pair not in self.forbidden]

    @cached_property
    def demonstrable(self) -> list[Condition]:
        return list(filter(self.is_demonstrable, self.pairs))

    def is_demonstrable(self, condition: Condition) -> bool:
        return not (condition in self.forbidden or condition in self.reserved or self.is_held_out(condition))

    def is_held_out(self, condition: Condition) -> bool:
        """Whether any of its levels is."""
        return bool(self._held_out) and not self._held_out.isdisjoint(enumerate(condition))

    @cached_property
    def _held_out(self) -> set[tuple[int, str]]:
        return {(side, level) for side, one in enumerate(self.factors.values()) for level in one.held_out}

    def without_held_out(self) -> "Matrix":
        """The part that designs are drawn on."""
        if not self._held_out:
            return self
        targets, goals = (role and role.without_held_out() for role in (self.targets, self.goals))
        forbidden, reserved = (
            frozenset(pair for pair in pairs if not self.is_held_out(pair))
            for pairs in (self.forbidden, self.reserved)
        )
        return Matrix(targets, goals, forbidden, reserved, tuple(map(Factor.without_held_out, self.others)))

    def levels_of(self, condition: Condition) -> dict[str, str]:
        """By the keys of `factors`."""
        return dict(zip(self.factors, condition, strict=True))

    def position_of(self, condition: Condition, key: str) -> Position | None:
        """None where there is no such factor, or its levels are only labels."""
        factor = self.factors.get(key)
        return factor.positions.get(self.levels_of(condition)[key]) if factor else None

    def check_levels(self, conditions: Iterable[Condition]) -> None:
        """Refuse a condition that does not name one level of each factor."""
        factors = list(self.factors.values())
        order = f"Write {' first, then '.join(factor.name for factor in factors[:2])}"
        order += "".join(f", then {factor.name}" for factor in factors[2:]) + "."
        known = [set(factor.levels) for factor in factors]
        for condition in conditions:
            if len(condition) != len(factors):
                raise UserError(
                    f"{list(condition)} names {len(condition)} levels, and the study has {len(factors)} "
                    f"factors. {order if factors else 'Add them to study.toml.'}"
                )
            for level, factor, levels in zip(condition, factors, known, strict=True):
                if level not in levels:
                    misplaced = all(any(given in own for own in known) for given in condition) and all(
                        not own.isdisjoint(condition) for own in known
                    )
                    hint = order if misplaced else suggest(level, factor.levels)
                    raise UserError(
                        f"The {self.noun} {condition} names {level!r}, no level of {factor.name}. {hint}"
                    )

    def check_size(self) -> None:
        for factor in self.factors.values():
            if not 1 <= len(factor.levels) <= MAX_LEVELS:
                raise UserError(
                    f"{factor.name} has {len(factor.levels):,} levels. Give it from 1 to {MAX_LEVELS}."
                )
        if self.size > MAX_CONDITIONS:
            raise UserError(
                f"{' x '.join(map(str, self.shape))} levels make {self.size:,} conditions, and the limit is "
                f"{MAX_CONDITIONS:,}. Take out some levels, or a factor."
            )
