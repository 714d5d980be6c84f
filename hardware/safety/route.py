"""The way from one pose to another: straight up, across at a safe height, and straight down."""

from collections.abc import Iterator
from itertools import permutations
from operator import itemgetter

import numpy as np

from hardware.robots.so101.kinematics import PITCH_JOINTS, extremities, is_folded, slopes
from hardware.safety.floor import raised
from hardware.safety.guards import Bounds

TRAVEL_HEIGHT = 0.10
"""Metres over the table."""
TRAVEL_SPEED = 60.0
"""Degrees a second on average; half as much again at the fastest."""
NEARBY = 5.0
"""Degrees within which there is nothing to rise over."""
NEARBY_FOLDED = 25.0
"""The same from one folded pose to another, whose jaws stay within about 5 cm, beside the base."""
MAX_DIP = 0.002
RISE_STEP = 0.005
MAX_RISE_STEPS = 60
PITCH_WEIGHT, DAMPING = 2e-4, 1e-8
CROSSING_POINTS = 24


def route(start: np.ndarray, end: np.ndarray, bounds: Bounds, *, fps: int) -> np.ndarray:
    """A goal for each tick."""
    start, end = np.clip([start, end], bounds.lower, bounds.upper)
    if abs(end - start)[:-1].max() < (NEARBY_FOLDED if is_folded(start) and is_folded(end) else NEARBY):
        return _paced(np.array([start, end]), bounds, fps)
    up, down = _rise(start, bounds), _rise(end, bounds)[::-1]
    ways = (np.array([*up, *across, *down]) for across in _crossings(up[-1], down[0], bounds))
    height, best = bounds.floor.height, (-np.inf, np.array([start, end]))
    wanted = min(height(start), height(end), TRAVEL_HEIGHT) - MAX_DIP
    for way in ways:
        goals = _paced(way, bounds, fps)
        best = max(best, (min(map(height, goals)), goals), key=itemgetter(0))
        if best[0] >= wanted:
            break
    return best[1]


def _crossings(start: np.ndarray, end: np.ndarray, bounds: Bounds) -> Iterator[list[np.ndarray]]:
    """The direct way, and then ways for an arm that is curled under itself: it uncurls a joint at a time."""

    def direct(start: np.ndarray) -> list[np.ndarray]:
        return [
            raised(pose, bounds.floor.height, to=TRAVEL_HEIGHT, lower=bounds.lower, upper=bounds.upper)
            for pose in np.linspace(start, end, CROSSING_POINTS)[1:-1]
        ]

    yield direct(start)
    for order in permutations(PITCH_JOINTS):
        poses = [np.where(np.isin(range(len(start)), order[:count]), 0, start) for count in (1, 2, 3)]
        yield [*poses, *direct(poses[-1])]


def _rise(pose: np.ndarray, bounds: Bounds) -> list[np.ndarray]:
    """The jaws keep their place over the table and, if they can, their pitch: so they leave a cup cleanly."""

    def measure(pose: np.ndarray) -> np.ndarray:
        tip = extremities(pose, bounds.floor.roll_zero)[-2]
        return np.append(tip, PITCH_WEIGHT * pose[PITCH_JOINTS].sum())

    poses, wanted = [pose], measure(pose)
    while bounds.floor.height(pose) < TRAVEL_HEIGHT and len(poses) < MAX_RISE_STEPS:
        error = wanted - measure(pose)
        error[2] = RISE_STEP
        slope = slopes(measure, pose)
        change = np.zeros(len(pose))
        change[PITCH_JOINTS] = np.linalg.solve(slope @ slope.T + DAMPING * np.eye(3), slope @ error)
        higher = np.clip(pose + change, bounds.lower, bounds.upper)
        if bounds.floor.height(higher) <= bounds.floor.height(pose):  # a joint is at its limit
            break
        pose = higher
        poses.append(pose)
    return poses


def _paced(poses: np.ndarray, bounds: Bounds, fps: int) -> np.ndarray:
    travelled = np.append(0, abs(np.diff(poses, axis=0)).max(axis=1).cumsum())
    ticks = int(travelled[-1] / min(TRAVEL_SPEED, bounds.speed / 2) * fps) + 1
    time = np.linspace(0, 1, ticks + 1)[1:]
    eased = travelled[-1] * time**2 * (3 - 2 * time)
    return np.column_stack([np.interp(eased, travelled, joint) for joint in poses.T])
