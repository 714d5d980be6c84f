"""What the operator has taught the rig, kept in the study's `table` folder."""

from pathlib import Path
from typing import get_args

import numpy as np
from pydantic import BaseModel, FiniteFloat, ValidationError

from hardware.rig import Lesson
from hardware.so101.floor import Floor, lowest_point
from pairlab.errors import UserError
from pairlab.files import write_whole
from pairlab.naming import digest

LOWEST_TABLE, HIGHEST_TABLE = -0.15, 0.05
"""Metres from the underside of the arm's base."""
MOST_UNEVEN = 0.03
LOWEST_HOME = 0.02
Pose = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]


class Taught(BaseModel):
    calibration: str
    """Under another calibration the same figures would be other poses."""
    floor: list[Pose] = []
    home: Pose | None = None
    rest: Pose | None = None


class Lessons:
    def __init__(self, study_folder: Path, calibration_file: Path) -> None:
        self._path = study_folder / "table" / "arm.json"
        self._taught = Taught(calibration=digest(calibration_file.read_text(encoding="utf-8").split()))
        self._touches: list[Pose] = []
        if self._path.exists():
            try:
                kept = Taught.model_validate_json(self._path.read_bytes())
            except ValidationError:
                raise UserError(f"{self._path} is damaged. Delete it, and teach the table again.") from None
            if kept.calibration == self._taught.calibration:
                self._taught = kept

    @property
    def untaught(self) -> tuple[Lesson, ...]:
        return tuple(lesson for lesson in get_args(Lesson) if not getattr(self._taught, lesson))

    def floor(self) -> Floor:
        return Floor([np.array(touch) for touch in self._taught.floor])

    def pose(self, lesson: Lesson) -> np.ndarray:
        return np.array(getattr(self._taught, lesson))

    def learn(self, lesson: Lesson, pose: np.ndarray) -> None:
        """Touches of the floor that follow one another add up, and replace all earlier ones."""
        figures = tuple(pose.tolist())
        if lesson == "floor":
            self._check_touch(pose)
        self._touches = [*self._touches, figures] if lesson == "floor" else []
        if lesson == "home" and self._taught.floor and self.floor().clearance(pose) < LOWEST_HOME:
            raise UserError("The jaws are on the table or just over it. Raise them, and teach home again.")
        learnt = self._touches if lesson == "floor" else figures
        self._taught = self._taught.model_copy(update={lesson: learnt})
        self._path.parent.mkdir(exist_ok=True)
        write_whole(self._path, self._taught.model_dump_json(indent=2))

    def _check_touch(self, pose: np.ndarray) -> None:
        height = lowest_point(pose)[2]
        earlier = [lowest_point(np.array(touch))[2] for touch in self._touches]
        if not LOWEST_TABLE < height < HIGHEST_TABLE or np.ptp([height, *earlier]) > MOST_UNEVEN:
            self._touches = []  # the wrong one may have been the first
            raise UserError(
                f"The jaws are {100 * height:.0f} cm over the arm's base, which does not fit the table. "
                "Rest their tip on the table and try again; if it is there, calibrate the follower again."
            )
