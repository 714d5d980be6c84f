"""A placement for the operator's eye: in words, and as outlines on the camera's image."""

from dataclasses import dataclass

import numpy as np

from hardware.console.calibration import Calibration
from pairlab.design.matrix import Matrix, Position
from pairlab.design.placement import Placement

SQUARE = 0.016 * np.array([(1, 1), (1, -1), (-1, -1), (-1, 1), (1, 1)])
RING = 0.04 * np.array([(np.cos(angle), np.sin(angle)) for angle in np.linspace(0, 2 * np.pi, 49)])
CROSS = 0.05 * np.array([[(-1, 0), (1, 0)], [(0, -1), (0, 1)]])
"""Metres. Its arms reach out from under an object, so that one of any size can be centred on it."""


@dataclass(frozen=True)
class Setting:
    """What one factor is to be set to."""

    role: str
    """One of target, goal and other."""
    name: str
    level: str
    remark: str
    lines: list[np.ndarray]
    """Each a row of spots in the image; the first is the outline. None are known before calibration."""
    changed: bool = False
    """A slow factor's level is not that of the last placement, which is easily overlooked."""


def settings_for(
    matrix: Matrix, placement: Placement, calibration: Calibration | None, last: Placement | None = None
) -> list[Setting]:
    roles = {
        "target": (SQUARE, placement.target_shift, placement.target_yaw),
        "goal": (RING, placement.goal_shift, 0.0),
    }
    before, settings = matrix.levels_of(last.condition) if last else {}, []
    for (key, factor), level in zip(matrix.factors.items(), placement.condition, strict=True):
        outline, shift, yaw = roles.get(key, (SQUARE, (0.0, 0.0), 0.0))
        cos, sin = np.cos(np.radians(yaw)), np.sin(np.radians(yaw))
        turned, at = (
            [line @ [[cos, sin], [-sin, cos]] for line in (outline, *CROSS)],
            factor.positions.get(level),
        )
        lines = [calibration.spots(line + at + shift) for line in turned] if calibration and at else []
        turn = f"turned {abs(yaw):.0f}° {'anticlockwise' if yaw > 0 else 'clockwise'}" if round(yaw) else ""
        remarks = [in_words(shift), turn] if key in roles else []
        remarks += ["no shift"] if remarks and not any(remarks) else []
        changed = factor.slow and before.get(key) != level
        remarks += ["change it now" if before else "check it"] if changed else []
        role = key if key in roles else "other"
        settings.append(Setting(role, factor.name, level, ", ".join(filter(None, remarks)), lines, changed))
    return settings


def in_words(offset: Position) -> str:
    """As the arm sees it, such as "12 mm ahead, 4 mm left". Empty for no offset."""
    words = ("back", "ahead"), ("right", "left")
    return ", ".join(
        f"{abs(millimetres)} mm {sides[millimetres > 0]}"
        for metres, sides in zip(offset, words, strict=True)
        if (millimetres := round(1000 * metres))
    )
