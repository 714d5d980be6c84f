"""The table's surface, as the arm has felt it. Lengths are in metres."""

from collections.abc import Sequence

import numpy as np

from hardware.so101.kinematics import PITCH_JOINTS, extremities, slopes

LEVELLING = 0.04
"""Touches that lie closer together than about this say nothing about a tilt."""
MOST_TILT = 0.08
"""Steeper than this is a slip of the hand, and would sink the floor far from the touches."""
OVERSHOOT = 5e-5
ITERATIONS = 5


class Floor:
    def __init__(self, touches: Sequence[np.ndarray]) -> None:
        """`touches` are poses in which a jaw rests on the table. None of them lies under the plane."""
        points = np.array([lowest_point(pose) for pose in touches])
        spread = points - points.mean(axis=0)
        across = spread[:, :2]
        tilt = np.linalg.solve(across.T @ across + LEVELLING**2 * np.eye(2), across.T @ spread[:, 2])
        self._up = np.append(-tilt.clip(-MOST_TILT, MOST_TILT), 1)
        self._level = min((extremities(pose) @ self._up).min() for pose in touches)

    def clearance(self, pose: np.ndarray) -> float:
        """The height of the arm's lowest part."""
        return float((extremities(pose) @ self._up).min() - self._level)

    def raised(self, pose: np.ndarray, *, to: float, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
        """A pose nearby with that clearance, or as near to it as `lower` and `upper` allow."""
        for iteration in range(ITERATIONS):
            lacking = to - self.clearance(pose)
            if lacking <= 0 and (iteration == 0 or lacking > -2 * OVERSHOOT):
                break
            slope = slopes(self.clearance, pose)
            change = np.zeros(len(pose))
            change[PITCH_JOINTS] = (lacking + OVERSHOOT) * slope / (slope @ slope + 1e-9)
            pose = np.clip(pose + change, lower, upper)
        return pose


def lowest_point(pose: np.ndarray) -> np.ndarray:
    points = extremities(pose)
    return points[points[:, 2].argmin()]
