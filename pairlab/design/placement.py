"""Where the objects stand for one demonstration or one trial."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from pydantic import ConfigDict, Field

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

    @property
    def shifts(self) -> tuple[float, ...]:
        """As a dataset's column `placement.shift` holds them."""
        return *self.target_shift, *self.goal_shift, self.target_yaw

    @property
    def fields(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return {"pair": fields.pop("condition"), **fields}

    @cached_property
    def id(self) -> str:
        return digest(*self.fields.values())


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
        target_at=target_at and _rounded(target_at),
        goal_at=goal_at and _rounded(goal_at),
        target_shift=_rounded(target_shift),
        goal_shift=_rounded(goal_shift),
        target_yaw=round(yaw, 1) + 0.0,
    )


def _rounded(position: Position) -> Position:
    # Adding 0.0 turns -0.0 and 0 into 0.0, which JSON would spell differently.
    return round(position[0], 5) + 0.0, round(position[1], 5) + 0.0
