"""Where the objects stand for one demonstration or one trial."""

from dataclasses import dataclass

from pairlab.design.matrix import Pair, Position
from pairlab.naming import digest


@dataclass(frozen=True)
class Placement:
    pair: Pair
    repeat: int
    """Counts the placements of this pair from 0."""
    target_at: Position | None
    """The level's own position, before the shift; None where it is only a label."""
    goal_at: Position | None
    target_shift: Position = (0.0, 0.0)
    goal_shift: Position = (0.0, 0.0)
    target_yaw: float = 0.0
    """Degrees."""

    @property
    def id(self) -> str:
        return digest(*vars(self).values())
