"""All that recording and evaluation know about the table, real or simulated."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np

from hardware.robots.so101.taught import TaughtPoses
from pairlab.config.scene import PLAIN, Scene
from pairlab.design.placement import Placement
from pairlab.stages import Stage

Observation = dict[str, np.ndarray]
"""Keyed like a LeRobot dataset's frame: `observation.state`, and `observation.images.NAME` as uint8 HWC."""
Action = np.ndarray
"""Goals for the six motors: five joints in degrees, then the gripper from 0 to 100."""
Controller = Callable[[Observation], Action | None]
"""A policy or a demonstrator. None ends the episode."""
LATE_AFTER = 0.005
"""Seconds."""


@dataclass(frozen=True)
class TickResult:
    """What became of one tick."""

    action: Action
    """What reached the motors."""
    at: float
    """Seconds from the motion's first observation to this tick's."""
    delay: float = 0.0
    """Seconds by which the observation missed its time."""
    clamped: tuple[str, ...] = ()
    """The guards that changed the action, of `limits`, `step` and `floor`."""
    ramping: bool = False
    """The arm is still on its way from where it stood to where the controller wants it."""
    repeated: tuple[str, ...] = ()
    """The cameras that had no new image."""

    @property
    def late(self) -> bool:
        return self.delay > LATE_AFTER


@dataclass(frozen=True)
class RigState:
    arm: Literal["off", "holding", "moving", "lost"]
    """Lost: the bus is dead, and the operator must be told to cut the power."""
    stopped: bool
    """Nothing moves before `Rig.go`."""
    fault: str | None = None
    """What is wrong at this moment, and its fix."""
    release_in: float | None = None
    """Seconds until the torque of a hot motor is cut. An alarm must sound while this is not None."""
    parked: bool = False
    """The arm is at its rest pose, with or without torque."""
    parkable: bool = False
    """The way to rest is taught, and no fault stands in it."""
    unpowered: tuple[str, ...] = ()
    """The joints without torque, while others have it."""


class Rig(Protocol):
    """One thread moves the arm. `go`, `stop`, `state`, the poses and the images are for any thread."""

    fps: int
    robot_type: str
    features: dict[str, dict[str, Any]]
    """LeRobot's description of the observation and the action."""

    @property
    def taught(self) -> TaughtPoses | None:
        """None on the simulator, which knows its table."""

    def go(self) -> None:
        """The operator's word: allow motion until the next stop or fault. Moves nothing itself."""

    def stop(self) -> None:
        """Hold the arm now. The motion under way, and any other before `go`, raises `StoppedError`."""

    def state(self) -> RigState: ...

    def pose(self) -> np.ndarray:
        """The arm as it is measured now, with or without torque. Raises `RigError` if it does not answer."""

    def leader_pose(self) -> np.ndarray:
        """The leader as it is measured now. Raises `LeaderError` if it does not answer."""

    def images(self) -> dict[str, np.ndarray]:
        """Each camera's latest image, by name: uint8 RGB, not to be written to."""

    def image(self) -> np.ndarray:
        """The table as it is now, large enough for a person: uint8, height x width x 3."""

    def motion(self) -> AbstractContextManager[None]:
        """Surrounds `observe` and `send`: ramps from where the arm is, and holds it however it ends."""

    def observe(self) -> Observation:
        """Wait until the tick is due, and look."""

    def send(self, action: Action) -> TickResult:
        """Move towards `action`, as far as the guards allow."""

    def home(self) -> None:
        """Rise, travel to the home pose, and return once the arm is still."""

    def park(self) -> None:
        """Rise and travel to the rest pose. The torque stays on."""

    def release(self) -> None:
        """Cut the torque. An arm that is not parked falls."""

    def teach(self, poses: TaughtPoses) -> None:
        """Save these in place of `taught`. They apply from the next motion."""

    def keep_references(self) -> None:
        """Take each camera's reference image anew. Raises `StaleCameraError`, and then keeps none."""

    def place(self, placement: Placement, scene: Scene = PLAIN) -> None:
        """The simulator homes its arm and sets its objects. A real rig leaves this to the operator."""

    def demonstrator(self) -> Controller:
        """Whatever shows the task from the present placement."""

    def stage(self) -> Stage | None:
        """The furthest stage reached since the objects were placed, or None where only a person can tell."""

    def mistakes(self) -> list[str]:
        """Tags for the mistakes since then, such as "wrong object". Empty where only a person can tell."""

    def close(self) -> None:
        """Hold the arm and let go of the table. The torque stays as it is."""
