"""What a checkpoint was trained on, and the split that follows from it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import cache
from math import dist
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, FiniteFloat, PositiveInt, model_validator

from pairlab.design.matrix import Condition, Factor, Matrix, Position

Split = Literal["seen", "novel", "new level"]
SAME_PLACE = 0.005
"""Metres within which two studies mean the same level, whatever each calls it."""
SAME_NAME_REACH = 0.02
"""Metres beyond which they mean different levels, though both use one name."""


class TrainingSet(BaseModel):
    """Episodes by condition, with their own study's factors, so that another study can read them."""

    model_config = ConfigDict(frozen=True)

    factors: list[str]
    """Their keys, in the order of a condition's levels."""
    episodes: list[tuple[Condition, PositiveInt]]
    positions: dict[str, dict[str, tuple[FiniteFloat, FiniteFloat]]] = {}
    """By factor and level, where they are known."""
    design: str | None = None
    """The design that it was declared to be. None where it was read from files."""
    corrected: bool = False
    """A level has been renamed or moved since, so this holds and the files do not."""

    @model_validator(mode="after")
    def _one_level_each(self) -> Self:
        if any(len(condition) != len(self.factors) for condition, _ in self.episodes):
            raise ValueError("a condition does not have one level of each factor")
        return self

    @classmethod
    def of(cls, matrix: Matrix, episodes: Iterable[Condition], design: str | None = None) -> Self:
        """`episodes` has each episode's condition."""
        positions = {key: dict(one.positions) for key, one in matrix.factors.items() if one.positions}
        counts = sorted(Counter(episodes).items())
        return cls(factors=list(matrix.factors), episodes=counts, positions=positions, design=design)

    def in_terms_of(self, matrix: Matrix) -> tuple[list[str], Counter[Condition]]:
        """The keys of the study's factors that it speaks of, and its episodes by their levels of those.

        A factor is left out where its levels have no positions and share no name with the study's: they may
        well be the same things. Otherwise a level that the study lacks is kept, since its episodes still
        demonstrate the levels of the other factors.
        """
        names: dict[str, tuple[int, dict[str, str]]] = {}
        for key, factor in matrix.factors.items():
            if key in self.factors:
                column, places = self.factors.index(key), self.positions.get(key, {})
                levels = {condition[column] for condition, _ in self.episodes}
                if (places and factor.positions) or not levels.isdisjoint(factor.levels):
                    names[key] = column, {one: _name_in(factor, one, places.get(one)) for one in levels}
        counts = Counter[Condition]()
        for condition, count in self.episodes:
            counts[Condition(*(ours[condition[column]] for column, ours in names.values()))] += count
        return list(names), counts


def _name_in(factor: Factor, level: str, position: Position | None) -> str:
    if position is None or not factor.positions:
        return level
    apart = {name: dist(position, at) for name, at in factor.positions.items()}
    nearest = min(apart, key=apart.__getitem__)
    if apart[nearest] <= SAME_PLACE < apart.get(level, float("inf")):
        return nearest
    return level if apart.get(level, 0) <= SAME_NAME_REACH else f"{level} (elsewhere)"


def splitter(demonstrated: Collection[Condition]) -> Callable[[Condition], Split]:
    """A function that gives any condition's split, for a checkpoint that was trained on these."""
    levels = {shown for condition in demonstrated for shown in enumerate(condition)}

    @cache
    def split(condition: Condition) -> Split:
        if condition in demonstrated:
            return "seen"
        return "novel" if levels.issuperset(enumerate(condition)) else "new level"

    return split
