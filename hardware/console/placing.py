"""A placement for the operator's eye: in words, and as outlines on the camera's image."""

from dataclasses import dataclass

import numpy as np

from hardware.console.calibration import Calibration
from pairlab.config.study import StudySettings
from pairlab.design.matrix import Position
from pairlab.design.placement import Placement

SQUARE = 0.016 * np.array([(1, 1), (1, -1), (-1, -1), (-1, 1), (1, 1)])
RING = 0.04 * np.array([(np.cos(angle), np.sin(angle)) for angle in np.linspace(0, 2 * np.pi, 49)])
CROSS = 0.05 * np.array([[(-1, 0), (1, 0)], [(0, -1), (0, 1)]])
"""Metres. Its arms reach out from under an object, so that one of any size can be centred on it."""


@dataclass(frozen=True)
class End:
    """The target or the goal."""

    role: str
    name: str
    level: str
    offset: str
    lines: list[np.ndarray]
    """Each a row of spots in the image; the first is the outline. None are known before calibration."""


def ends(settings: StudySettings, placement: Placement, calibration: Calibration | None) -> list[End]:
    def end(role: str, name: str, outline: np.ndarray, yaw: float) -> End:
        level, at = getattr(placement.condition, role), getattr(placement, f"{role}_at")
        shift = getattr(placement, f"{role}_shift")
        cos, sin = np.cos(np.radians(yaw)), np.sin(np.radians(yaw))
        turned = [line @ [[cos, sin], [-sin, cos]] for line in (outline, *CROSS)]
        lines = [calibration.spots(line + at + shift) for line in turned] if calibration and at else []
        turn = f"turned {abs(yaw):.0f}° {'anticlockwise' if yaw > 0 else 'clockwise'}" if round(yaw) else ""
        return End(role, name, level, ", ".join(filter(None, (in_words(shift), turn))) or "no shift", lines)

    return [
        end("target", settings.targets.name, SQUARE, placement.target_yaw),
        end("goal", settings.goals.name, RING, 0),
    ]


def in_words(offset: Position) -> str:
    """As the arm sees it, such as "12 mm ahead, 4 mm left". Empty for no offset."""
    words = ("back", "ahead"), ("right", "left")
    return ", ".join(
        f"{abs(millimetres)} mm {sides[millimetres > 0]}"
        for metres, sides in zip(offset, words, strict=True)
        if (millimetres := round(1000 * metres))
    )
