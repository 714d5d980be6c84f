"""All that recording and evaluation know about the table, real or simulated."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from pairlab.design.placement import Placement
from pairlab.stages import Stage

Observation = dict[str, np.ndarray]
"""Keyed like a LeRobot dataset's frame: `observation.state`, and `observation.images.NAME` as uint8 HWC."""
Action = np.ndarray
"""Goals for the six motors: five joints in degrees, then the gripper from 0 to 100."""
Controller = Callable[[Observation], Action | None]
"""A policy or a demonstrator. None ends the episode."""


class Rig(Protocol):
    fps: int
    robot_type: str
    features: dict[str, dict[str, Any]]
    """LeRobot's description of the observation and the action."""

    def place(self, placement: Placement) -> None:
        """Return once the arm is home and the objects stand as `placement` says."""

    def observe(self) -> Observation: ...

    def send(self, action: Action) -> None:
        """Move towards `action`, and return when the next tick is due."""

    def demonstrator(self) -> Controller:
        """Whatever shows the task from the present placement."""

    def stage(self) -> Stage:
        """The furthest stage reached since the objects were placed."""

    def picture(self) -> np.ndarray:
        """The table as it is now, large enough for a person: uint8, height x width x 3."""
