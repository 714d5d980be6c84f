"""A recorded demonstration, as the ledger knows it."""

from collections.abc import Iterable
from dataclasses import dataclass

from pairlab.design.placement import Placement
from pairlab.naming import digest


@dataclass(frozen=True)
class Episode:
    index: int
    """In the LeRobot dataset."""
    placement: Placement
    frames: int
    digest: str
    """Of the placement and of all that was seen and done."""


def revision(episodes: Iterable[Episode]) -> str:
    return digest([episode.digest for episode in episodes])
