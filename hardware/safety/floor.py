"""The table's surface, as the arm has felt it. Lengths are in metres."""

from collections.abc import Callable, Sequence

import numpy as np

from hardware.robots.so101.kinematics import (
    FOLDED_WITHIN,
    NEARLY_FOLDED_WITHIN,
    PITCH_JOINTS,
    degrees_from_folded,
    extremities,
    slopes,
)

LEVELLING = 0.04
"""Touches that lie closer together than about this say nothing about a tilt."""
MAX_TILT = 0.08
"""Steeper than this is a slip of the hand, and would sink the floor far from the touches."""
FOLDING_PLAY = 0.008
"""How much lower than the taught folded pose another may lie. No hand folds the leader twice alike."""
OVERSHOOT = 5e-5
ITERATIONS = 5


class Floor:
    def __init__(
        self, touches: Sequence[np.ndarray], *, roll_zero: float = 0.0, folded: Sequence[np.ndarray] = ()
    ) -> None:
        """`touches` are poses in which a jaw rests on the table. None of them lies under the plane.

        `folded` are poses in which the arm has lain folded, however far under the plane they seem to be.
        """
        self.roll_zero = roll_zero
        parts = [extremities(pose, roll_zero) for pose in touches]
        points = np.array([part[part[:, 2].argmin()] for part in parts])
        spread = points - points.mean(axis=0)
        across = spread[:, :2]
        tilt = np.linalg.solve(across.T @ across + LEVELLING**2 * np.eye(2), across.T @ spread[:, 2])
        self._up = np.append(-tilt.clip(-MAX_TILT, MAX_TILT), 1)
        self._level = min((part @ self._up).min() for part in parts)
        self._folded_depth = max([0.0, *(FOLDING_PLAY - self.height(pose) for pose in folded)])

    def height(self, pose: np.ndarray) -> float:
        """Of the arm's lowest part over the plane."""
        return float((extremities(pose, self.roll_zero) @ self._up).min() - self._level)

    def clearance(self, pose: np.ndarray) -> float:
        """How far the arm may still sink: its height, and more while it is folded."""
        share = np.interp(degrees_from_folded(pose), (FOLDED_WITHIN, NEARLY_FOLDED_WITHIN), (1, 0))
        return self.height(pose) + float(share) * self._folded_depth


def raised(
    pose: np.ndarray,
    measure: Callable[[np.ndarray], float],
    *,
    to: float,
    lower: np.ndarray,
    upper: np.ndarray,
) -> np.ndarray:
    """A pose nearby whose `measure` is that high, or as near to it as `lower` and `upper` allow."""
    for iteration in range(ITERATIONS):
        lacking = to - measure(pose)
        if lacking <= 0 and (iteration == 0 or lacking > -2 * OVERSHOOT):
            break
        slope = slopes(measure, pose)
        change = np.zeros(len(pose))
        change[PITCH_JOINTS] = (lacking + OVERSHOOT) * slope / (slope @ slope + 1e-9)
        pose = np.clip(pose + change, lower, upper)
    return pose
