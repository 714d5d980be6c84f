"""Where the objects stand for one demonstration or one trial."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, TypeAdapter

from pairlab.design.matrix import Condition, Matrix, Position
from pairlab.naming import digest


@dataclass(frozen=True)
class Placement:
    __pydantic_config__ = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    condition: Annotated[Condition, Field(alias="pair")]
    """Stored and published as `pair`."""
    repeat: int
    """Counts the placements of this condition from 0."""
    target_at: Position | None
    """The level's own position, before the shift; None where it is only a label, or there is none."""
    goal_at: Position | None
    target_shift: Position = (0.0, 0.0)
    goal_shift: Position = (0.0, 0.0)
    target_yaw: float = 0.0
    """Degrees."""
    first_id: Annotated[str | None, Field(exclude_if=lambda name: name is None)] = None
    """The id that it keeps, once one of its levels has been renamed or moved."""

    @property
    def shifts(self) -> tuple[float, ...]:
        """As a dataset's column `placement.shift` holds them."""
        return *self.target_shift, *self.goal_shift, self.target_yaw

    @property
    def fields(self) -> dict[str, Any]:
        """Those that say where the objects stand."""
        return {
            "pair": self.condition,
            "repeat": self.repeat,
            "target_at": self.target_at,
            "goal_at": self.goal_at,
            "target_shift": self.target_shift,
            "goal_shift": self.goal_shift,
            "target_yaw": self.target_yaw,
        }

    @cached_property
    def id(self) -> str:
        return self.first_id or digest(*self.fields.values())

    def corrected(self, condition: Condition, target_at: Position | None, goal_at: Position | None) -> Self:
        """The same placement, with the same id, under other names or with truer positions."""
        plain = replace(self, condition=condition, target_at=target_at, goal_at=goal_at, first_id=None)
        return plain if plain.id == self.id else replace(plain, first_id=self.id)


PLACEMENT = TypeAdapter(Placement)


def place(
    matrix: Matrix,
    condition: Condition,
    repeat: int,
    *,
    target_shift: Position,
    goal_shift: Position,
    yaw: float,
) -> Placement:
    """A placement with its figures rounded, so that its id is the same on every machine."""
    target_at, goal_at = matrix.position_of(condition, "target"), matrix.position_of(condition, "goal")
    if matrix.targets is None:
        target_shift, yaw = (0.0, 0.0), 0.0
    if matrix.goals is None:
        goal_shift = (0.0, 0.0)
    return Placement(
        condition=condition,
        repeat=repeat,
        target_at=target_at and rounded(target_at),
        goal_at=goal_at and rounded(goal_at),
        target_shift=rounded(target_shift),
        goal_shift=rounded(goal_shift),
        target_yaw=round(yaw, 1) + 0.0,
    )


def rounded(position: Position) -> Position:
    # Adding 0.0 turns -0.0 and 0 into 0.0, which JSON would spell differently.
    return round(position[0], 5) + 0.0, round(position[1], 5) + 0.0
