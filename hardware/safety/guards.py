"""What stands between a controller and the motors. Poses are in motor units and heights in metres."""

from dataclasses import dataclass

import numpy as np

from hardware.robots.rig import Action
from hardware.safety.faults import ActionNotFiniteError, PolicyError
from hardware.safety.floor import Floor, raised
from pairlab.joints import JOINTS

RAMP_SPEED = 60.0
"""Degrees a second."""
GRIPPER_SPEEDUP = 2.0
"""The gripper is light, and a hand shuts it faster than it swings an arm."""


def checked(action: Action) -> Action:
    if np.shape(action) != (len(JOINTS),):
        raise PolicyError(
            f"The policy gave an action of shape {np.shape(action)}, and the arm has six motors."
        )
    if not np.isfinite(action).all():
        raise ActionNotFiniteError("The policy gave an action that is not finite.")
    return action


@dataclass(frozen=True)
class Bounds:
    lower: np.ndarray
    upper: np.ndarray
    floor: Floor
    lowest: float
    """The least clearance that a goal may have."""
    speed: float
    """Degrees a second."""


class Guards:
    """For one motion, from where the arm stands at its start."""

    def __init__(self, bounds: Bounds, start: np.ndarray, *, fps: int) -> None:
        self._bounds = bounds
        self._start = self._last = np.clip(start, bounds.lower, bounds.upper)
        self._step = bounds.speed / fps * np.array([1, 1, 1, 1, 1, GRIPPER_SPEEDUP])
        self._ramp_share = min(1.0, RAMP_SPEED / bounds.speed)
        self._progress = 0.0

    @property
    def ramping(self) -> bool:
        return self._progress < 1

    def apply(self, action: Action) -> tuple[Action, tuple[str, ...]]:
        """The goal to send, and the guards that changed it."""
        allowed = np.clip(checked(action), self._bounds.lower, self._bounds.upper)
        ramped = self._ramp(allowed)
        stepped = self._limit_step(ramped)
        self._last = self._keep_off_floor(stepped)
        changes = {"limits": allowed - action, "step": stepped - ramped, "floor": self._last - stepped}
        clamped = tuple(guard for guard, change in changes.items() if abs(change).max() > 1e-3)
        return self._last.astype(np.float32), clamped

    def _ramp(self, target: np.ndarray) -> np.ndarray:
        if self.ramping:
            ticks_needed = (abs(target - self._start) / self._step).max() / self._ramp_share
            self._progress += 1 / max(ticks_needed, 1.0)
        return self._start + min(self._progress, 1.0) * (target - self._start)

    def _limit_step(self, target: np.ndarray) -> np.ndarray:
        steps = abs(target - self._last) / self._step
        steps[:-1] = steps[:-1].max()  # the joints slow down together, so that the path keeps its direction
        return self._last + (target - self._last) / np.maximum(steps, 1)

    def _keep_off_floor(self, target: np.ndarray) -> np.ndarray:
        bounds = self._bounds
        if bounds.floor.clearance(target) >= bounds.lowest:
            return target
        # An arm that starts too low may stay there or rise, and is not thrown upwards.
        lowest = min(bounds.lowest, bounds.floor.clearance(self._last))
        lower = np.maximum(bounds.lower, self._last - self._step)
        upper = np.minimum(bounds.upper, self._last + self._step)
        goal = raised(target, bounds.floor.clearance, to=lowest, lower=lower, upper=upper)
        return goal if bounds.floor.clearance(goal) >= lowest else self._last
