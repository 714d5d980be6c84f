"""The SO-101's joints, and what their values prove about their unit, which LeRobot does not store.

A motor reports whole ticks. In degrees a tick has one size on every joint. In LeRobot's earlier unit,
percent, each joint's calibrated range runs from -100 to 100, so a tick has another size on each.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pairlab.settings import Unit

JOINTS = ("shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper")
ACTION, STATE = "action", "observation.state"
ARM = slice(len(JOINTS) - 1)
"""Without the gripper, which runs from 0 to 100 in both units."""
DEGREES_A_TICK = 360 / 4095
MAX_TRAVEL = 300.0
"""Degrees. Only wrist_roll turns over 240°. A sweep across the encoder's seam reads as nearly 360°."""
NEAR_HOME = 15.0
"""Degrees of each joint within which a start is the usual one. A practised owner's scatter by up to 12°."""
PERCENT_LIMIT = 100
MAX_FILTERED_PERCENT = 102
"""A smoothing filter can overshoot the limit a little."""
ANY_SPANS = (np.arange(500, 4096),) * len(JOINTS[ARM])
"""For each joint, the ticks that its calibrated range may have."""


@dataclass(frozen=True)
class Scale:
    """Turns all six values of a pose into degrees, and back."""

    degrees_a_unit: np.ndarray
    middle: np.ndarray

    @classmethod
    def of_percent(
        cls, travel: Sequence[float] | np.ndarray, middle: Sequence[float] | np.ndarray = (0.0,) * 5
    ) -> Self:
        """`travel` is each arm joint's range in degrees, negative where its `drive_mode` inverts it."""
        return cls(np.append(np.asarray(travel) / (2 * PERCENT_LIMIT), 1.0), np.append(middle, 0.0))

    def to_degrees(self, values: np.ndarray) -> np.ndarray:
        # Subtracted, since adding 0 would turn -0 into 0 and so change an adopted episode's fingerprint.
        return np.asarray(values * self.degrees_a_unit - (0 - self.middle), np.float32)

    def to_percent(self, degrees: np.ndarray) -> np.ndarray:
        """A joint past its range reads as its end, as on LeRobot's bus."""
        return np.clip((degrees - self.middle) / self.degrees_a_unit, -100, 100).astype(np.float32)


def wrapped_joint(spans: Iterable[float]) -> str | None:
    """The first whose calibrated range, in ticks, is more than it can turn."""
    too_far = (
        joint for joint, span in zip(JOINTS, spans, strict=False) if abs(span) * DEGREES_A_TICK > MAX_TRAVEL
    )
    return next((joint for joint in too_far if joint != "wrist_roll"), None)


def foreign_unit(reach: float) -> str | None:
    """What the joints seem to be in, if their largest magnitude fits neither degrees nor percent."""
    return "motor steps" if reach > 360 else "radians" if reach <= 2 * np.pi else None


def unit_by_ticks(states: np.ndarray) -> Unit | None:
    """From values that the motors reported, one pose a row. None once they have been smoothed or rounded."""
    values = np.unique(states[:, ARM])
    telling = values[(values != 0) & (np.abs(values) != PERCENT_LIMIT)]  # these are whole ticks in both units
    if len(telling) > 3 and is_on_degree_ticks(states):
        return "degrees"
    moving = np.ptp(states[:, ARM], axis=0) > PERCENT_LIMIT / 4095
    if moving.sum() < 3 or np.abs(values).max() > PERCENT_LIMIT or not (spans := fitting_spans(states)):
        return None
    return None if set(spans[0]).intersection(*spans[1:]) else "percent"  # rounding fits every joint alike


def unit_by_bounds(states: np.ndarray, actions: np.ndarray) -> Unit | None:
    """Percent stops at exactly ±100. Values that stay inside prove nothing."""
    state, action = (np.abs(values[:, ARM]) for values in (states, actions))
    if state.max() > MAX_FILTERED_PERCENT:
        return "degrees"
    touches = state.max() == PERCENT_LIMIT or (state.max() < PERCENT_LIMIT and PERCENT_LIMIT in action)
    return "percent" if touches else None


def is_on_degree_ticks(states: np.ndarray) -> bool:
    # Halves, since a joint's zero is the middle of its range.
    return bool(_off_by(states[:, ARM].astype(np.float64) / (DEGREES_A_TICK / 2)).max() < 0.01)


def fitting_spans(states: np.ndarray, among: Sequence[np.ndarray] = ANY_SPANS) -> list[np.ndarray] | None:
    """Each joint's spans at which all its values, as percent, are whole ticks. None if a joint has none."""
    found = []
    for column, spans in zip(states[:, ARM].T, among, strict=True):
        shares = (np.unique(column).astype(np.float64) + PERCENT_LIMIT) / (2 * PERCENT_LIMIT)
        # A few values fit some span by chance, unless they are held to float32's own precision.
        tolerance = 0.01 if len(shares) >= 8 else 2e-4
        for some in shares[:2], shares[2:]:  # the first two rule out nearly all, cheaply
            spans = spans[(_off_by(np.outer(spans, some)) < tolerance).all(axis=1)]
        if not len(spans):
            return None
        found.append(spans)
    return found


def _off_by(ticks: np.ndarray) -> np.ndarray:
    return np.asarray(np.abs(ticks - ticks.round()))
