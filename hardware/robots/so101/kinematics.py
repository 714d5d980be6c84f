"""Where the arm's lowest parts are, from its joint angles. Lengths are in metres from its base."""

from collections.abc import Callable

import numpy as np

from hardware.robots.so101.links import LINKS, Box, Link, to_radians

PITCH_JOINTS = [1, 2, 3]
"""Those that raise and lower the jaws."""
LIFT, ELBOW, ROLL = 1, 2, 4
UPRIGHT_ROLL = 2.8
"""Degrees of wrist_roll at which the moving jaw of a level gripper is straight above the fixed one."""
FOLDED_LIFT, FOLDED_ELBOW = -100.0, 95.0
"""Degrees at which these joints meet their end stops, give or take five from arm to arm."""
FOLDED_WITHIN, NEARLY_FOLDED_WITHIN = 15.0, 25.0
NUDGE = 0.01


def _frame(link: Link) -> np.ndarray:
    frame = np.eye(4)
    w, *axis = np.divide(link.quaternion, np.linalg.norm(link.quaternion))
    cross = np.cross(np.eye(3), axis)
    frame[:3, :3] += 2 * w * cross + 2 * cross @ cross
    frame[:3, 3] = link.position
    return frame


def _tip(jaw: Box) -> np.ndarray:
    centre, half_sizes = np.array(jaw[0]), np.array(jaw[1])
    return centre + np.sign(centre) * half_sizes * (half_sizes == half_sizes.max())


_FRAMES = [_frame(link) for link in LINKS]
_POINTS = [np.append(_tip(link.jaw) if link.jaw else np.zeros(3), 1) for link in LINKS]


def extremities(pose: np.ndarray, roll_zero: float = 0.0) -> np.ndarray:
    """The elbow, the wrist, the fixed jaw's tip and the moving jaw's, for a pose in motor units."""
    frame, turn, points = np.eye(4), np.eye(4), []
    radians = to_radians(pose)
    radians[ROLL] -= np.radians(roll_zero)
    for link_frame, point, cos, sin in zip(_FRAMES, _POINTS, np.cos(radians), np.sin(radians), strict=True):
        turn[:2, :2] = (cos, -sin), (sin, cos)
        frame = frame @ link_frame @ turn
        points.append(frame @ point)
    return np.array(points)[2:, :3]


def degrees_from_folded(pose: np.ndarray) -> float:
    """Folding fixes only the shoulder and the elbow. The other joints lie wherever they were left."""
    return float(max(pose[LIFT] - FOLDED_LIFT, FOLDED_ELBOW - pose[ELBOW], 0))


def is_folded(pose: np.ndarray) -> bool:
    return degrees_from_folded(pose) <= FOLDED_WITHIN


def slopes(measure: Callable[[np.ndarray], float | np.ndarray], pose: np.ndarray) -> np.ndarray:
    """How `measure` changes for a degree of each pitch joint, a row each."""
    nudged = [measure(pose + nudge) for nudge in NUDGE * np.eye(len(pose))[PITCH_JOINTS]]
    return (np.array(nudged) - measure(pose)) / NUDGE
