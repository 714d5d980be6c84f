"""A recorded demonstration, as the ledger knows it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pairlab.design.placement import Placement
from pairlab.naming import digest

POSITIONS, SEEN_POSITIONS = "simulator.positions", "observation.environment_state"
"""The true positions as they are stored; and as a policy is given them, or format 1 stored them."""
TAKEN_AT = "timing.seconds"
"""When each frame was really taken. LeRobot's own timestamp is only its index over the rate."""
TIMING = {TAKEN_AT: {"dtype": "float32", "shape": (1,), "names": None}}
BEGAN_ELSEWHERE = "it began away from home"
"""A flag."""


@dataclass(frozen=True)
class Episode:
    index: int
    """In the LeRobot dataset."""
    placement: Placement
    frames: int
    digest: str
    """Of the placement and of all that was seen and done."""
    flags: tuple[str, ...] = ()
    """What went wrong with its start or its timing, each as a phrase."""
    rejected: bool = False
    """By the operator, on review. Its placement is then missing again."""
    origin: str | None = None
    """Of an adopted episode: its dataset's name, `#`, and its index there."""
    relabelled: bool = False
    reworded: bool = False
    """An edit has given it another instruction than the one that `digest` covers."""
    stands_for: int | None = None
    """Of one adopted in format 1: how many demonstrations its condition was taken to have."""

    @property
    def as_designed(self) -> bool:
        """Recorded for its placement. Any other counts as one demonstration of its condition."""
        return not (self.origin or self.relabelled)


def revision(episodes: Iterable[Episode]) -> str:
    return digest([episode.digest for episode in episodes])


def with_positions_as[T](key: str, values: Mapping[str, T]) -> dict[str, T]:
    """Stock LeRobot would give every ACT a column named SEEN_POSITIONS."""
    return {key if name in (POSITIONS, SEEN_POSITIONS) else name: value for name, value in values.items()}
