"""LeRobot does not store the unit of the joints, so it is read from the values."""

import json
from pathlib import Path

import numpy as np

from pairlab.adoption.fit import ACTION, JOINTS, STATE
from pairlab.dataset.columns import Columns
from pairlab.errors import UserError

DEGREES_A_TICK = 360 / 4095
PERCENT_SPAN = 200
FEWEST_DISTINCT_VALUES = 20
_ARM = slice(len(JOINTS) - 1)  # the gripper runs from 0 to 100 in every case


def in_degrees(episodes: list[Columns], *, name: str, calibration: Path | None) -> list[Columns]:
    """With `calibration`, each episode whose joints run from -100 to 100 is converted."""
    if calibration is None:
        return episodes
    scale = _degrees_a_percent(calibration)
    converted = []
    for number, columns in enumerate(episodes):
        if not _is_in_degree_steps(columns[STATE]):
            columns = columns | {key: (columns[key] * scale).astype(np.float32) for key in (ACTION, STATE)}
        if not _is_in_degree_steps(columns[STATE]):
            raise UserError(
                f"Episode {number} of {name} was not recorded with {calibration.name}: its joints do not "
                "fall on that calibration's motor steps. Give the follower's file as it was at the time."
            )
        converted.append(columns)
    return converted


def check_degrees(columns: Columns, *, name: str, episode: int) -> None:
    reach = max(np.abs(columns[key][:, _ARM]).max() for key in (ACTION, STATE))
    opening = f"The joints in episode {episode} of {name}"
    if not 2 * np.pi < reach <= 360:
        unit = "motor steps" if reach > 360 else "radians"
        raise UserError(
            f"{opening} reach {reach:.4g}, so they seem to be in {unit}. Convert them to degrees, with the "
            "gripper from 0 to 100."
        )
    if reach <= 100 and _is_percent(columns[STATE], touches_end=reach == 100):
        raise UserError(
            f"{opening} run from -100 to 100, LeRobot's earlier default, and the arm is driven in degrees. "
            "To convert them, give --calibration with the follower's .json file from that recording."
        )


def _is_percent(state: np.ndarray, *, touches_end: bool) -> bool:
    """A step of the motor is the same angle on every joint, but another share of each joint's range."""
    if _is_in_degree_steps(state):
        return False
    steps = set()
    for values in map(np.unique, state[:, _ARM].T.astype(np.float64)):
        if len(values) >= FEWEST_DISTINCT_VALUES:
            rough = PERCENT_SPAN / np.diff(values).min()
            spans = [round(rough * ticks) + off for ticks in (1, 2, 3) for off in (-1, 0, 1)]
            fitting = (
                span
                for span in spans
                if 500 < span < 4096 and _is_multiple(values + 100, PERCENT_SPAN / span)
            )
            steps.add(next(fitting, None))
    return touches_end or len(steps - {None}) > 1


def _is_in_degree_steps(state: np.ndarray) -> bool:
    # Halves, since a joint's zero is the middle of its range.
    return _is_multiple(state[:, _ARM], DEGREES_A_TICK / 2)


def _is_multiple(values: np.ndarray, step: float) -> bool:
    counts = values.astype(np.float64) / step
    return bool(np.abs(counts - counts.round()).max() < 0.01)


def _degrees_a_percent(calibration: Path) -> np.ndarray:
    try:
        motors = json.loads(calibration.read_bytes())
        ticks = [
            (motors[joint]["range_max"] - motors[joint]["range_min"])
            * (-1 if motors[joint]["drive_mode"] else 1)
            for joint in JOINTS[_ARM]
        ]
    except (OSError, ValueError, LookupError, TypeError):
        raise UserError(
            f"{calibration} is no calibration of an SO-101 with a range for each joint. Give the .json file "
            "that `lerobot-calibrate` wrote for the follower."
        ) from None
    return np.append(np.array(ticks) * DEGREES_A_TICK / PERCENT_SPAN, 1.0)
