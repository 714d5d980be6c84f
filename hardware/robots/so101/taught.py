"""The poses that the operator has shown the arm by hand, kept in the study's `table` folder."""

from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, FiniteFloat, ValidationError

from hardware.robots.so101.kinematics import (
    NEARLY_FOLDED_WITHIN,
    PITCH_JOINTS,
    ROLL,
    UPRIGHT_ROLL,
    degrees_from_folded,
    extremities,
    is_folded,
)
from hardware.safety.floor import Floor
from pairlab.errors import UserError
from pairlab.joints import JOINTS
from pairlab.naming import digest
from pairlab.store.stored_files import StoredFiles

PoseName = Literal["wrist", "floor", "home", "rest"]
Pose = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
POSES: dict[PoseName, tuple[str, str]] = {
    "wrist": (
        "Teach the wrist",
        "Point the gripper level, away from the base. Turn it until its moving jaw is straight above the "
        "fixed one.",
    ),
    "floor": (
        "Teach the floor",
        "Unfold the arm, and rest the tip of its jaws on the table where the objects will stand.",
    ),
    "home": (
        "Teach home",
        "Put the arm in the pose that every demonstration and trial starts from: folded, or clear of the "
        "table and the objects.",
    ),
    "rest": ("Teach the rest pose", "Lay the arm down folded, and take your hands out of the cameras' view."),
}
"""The title and the instruction of each, in teaching order."""

MIN_TABLE_HEIGHT, MAX_TABLE_HEIGHT = -0.15, 0.05
"""Metres from the underside of the arm's base."""
MAX_UNEVENNESS = 0.03
MIN_HOME_HEIGHT = 0.02
MAX_FOLDED_DEPTH = 0.04
"""Metres under the floor. A few degrees of calibration error put real folded arms up to 27 mm under it."""
LEVEL_WITHIN = 40.0
"""Degrees."""


class TaughtPoses(BaseModel, frozen=True):
    """In the units that the follower reports. Each change gives a new draft, and saves nothing."""

    wrist: Pose | None = None
    """The moving jaw is on top. This fixes wrist_roll's zero, which calibrating leaves to chance."""
    floor: tuple[Pose, ...] = ()
    """Touches of the table."""
    home: Pose | None = None
    rest: Pose | None = None

    @property
    def untaught(self) -> tuple[PoseName, ...]:
        return tuple(name for name in POSES if not getattr(self, name))

    @property
    def roll_zero(self) -> float:
        """What wrist_roll reports where the model of the arm has 0°."""
        return self.wrist[ROLL] - UPRIGHT_ROLL if self.wrist else 0.0

    def surface(self) -> Floor:
        """The floor, once there is a touch."""
        folded = [np.array(pose) for pose in (self.home, self.rest) if pose and is_folded(np.array(pose))]
        return Floor(list(map(np.array, self.floor)), roll_zero=self.roll_zero, folded=folded)

    def with_pose(self, name: PoseName, pose: np.ndarray) -> Self:
        """For "floor" this adds a touch. A home or rest that no longer fits the floor becomes untaught."""
        pose = np.asarray(pose, dtype=float)
        if objection := self._objection(name, pose):
            raise UserError(objection)
        figures = tuple(pose.tolist())
        draft = self.model_copy(update={name: (*self.floor, figures) if name == "floor" else figures})
        if name in ("wrist", "floor"):
            for kept in ("home", "rest"):
                if getattr(draft, kept) and draft._objection(kept, np.array(getattr(draft, kept))):
                    draft = draft.without(kept)
        return draft

    def without(self, name: PoseName) -> Self:
        return self.model_copy(update={name: () if name == "floor" else None})

    def changes_since(self, old: "TaughtPoses") -> list[str]:
        """A sentence for each pose that replaces or removes one of `old`."""
        changes = []
        if (
            self.wrist
            and old.wrist
            and (turn := round(abs((self.roll_zero - old.roll_zero + 180) % 360 - 180)))
        ):
            changes.append(f"The wrist's upright position turns by {turn}°.")
        if self.floor and old.floor:
            before, after = old.surface(), self.surface()
            rises = [before.height(at) - after.height(at) for at in map(np.array, self.floor + old.floor)]
            if rise := round(1000 * max(rises, key=abs)):
                changes.append(f"The floor {'rises' if rise > 0 else 'sinks'} by {abs(rise)} mm.")
        for title, now, then in (("Home", self.home, old.home), ("The rest pose", self.rest, old.rest)):
            if now and then and (moves := abs(np.subtract(now, then))).max() >= 1:
                unit = " points" if moves.argmax() == len(JOINTS) - 1 else "°"
                changes.append(
                    f"{title} moves by up to {moves.max():.0f}{unit}, at {JOINTS[moves.argmax()]}."
                )
        if lost := [name for name in self.untaught if name not in old.untaught]:
            changes.append(f"To teach again before the arm moves: {', '.join(lost)}.")
        return changes

    def _objection(self, name: PoseName, pose: np.ndarray) -> str | None:
        """Why `pose` cannot be that one."""
        if name == "wrist":
            tilt = abs(pose[PITCH_JOINTS].sum())
            return (
                f"The gripper points {tilt:.0f}° from level. Hold it level." if tilt > LEVEL_WITHIN else None
            )
        if name == "floor":
            return self._objection_to_touch(pose)
        height = self.surface().height(pose) if self.floor else np.inf
        if is_folded(pose):
            if height < -MAX_FOLDED_DEPTH:
                return f"The folded arm lies {-1000 * height:.0f} mm under the floor. Teach the floor again."
        elif name == "rest":
            return "The arm is not folded, so it would fall when its torque is cut. Lay it down folded."
        elif height < MIN_HOME_HEIGHT:
            return "The jaws are on the table or just over it. Raise them, or fold the arm."
        return None

    def _objection_to_touch(self, pose: np.ndarray) -> str | None:
        if degrees_from_folded(pose) < NEARLY_FOLDED_WITHIN:
            return "The arm is folded. Unfold it, and rest the tip of its jaws where the objects will stand."
        height, *earlier = (
            extremities(np.array(touch), self.roll_zero)[:, 2].min() for touch in (pose, *self.floor)
        )
        if not MIN_TABLE_HEIGHT < height < MAX_TABLE_HEIGHT:
            return (
                f"The jaws are {abs(100 * height):.0f} cm {'over' if height > 0 else 'under'} the arm's "
                "base, which does not fit the table. Rest their tip on the table and try again; if it is "
                "there, calibrate the follower again."
            )
        if (step := np.ptp([height, *earlier])) > MAX_UNEVENNESS:
            return (
                f"This touch and an earlier one differ in height by {100 * step:.0f} cm. Rest the tip of the "
                "jaws on the table and try again; if it is there, teach the floor from its first touch."
            )
        return None


class _Stored(TaughtPoses, frozen=True):
    calibration: str
    """Under another calibration the same figures would be other poses."""


class TaughtFile:
    """`table/arm.json`, for the follower's calibration as it is now."""

    def __init__(self, study_folder: Path, calibration_file: Path) -> None:
        self._study_folder = study_folder
        self._path = study_folder / "table" / "arm.json"
        self._calibration = digest(calibration_file.read_text(encoding="utf-8").split())

    def read(self) -> TaughtPoses:
        if not self._path.exists():
            return TaughtPoses()
        try:
            stored = _Stored.model_validate_json(self._path.read_bytes())
        except ValidationError:
            fix = StoredFiles(self._study_folder).fix("table/arm.json")
            raise UserError(f"{self._path} is damaged. {fix}") from None
        return (
            TaughtPoses(**stored.model_dump()) if stored.calibration == self._calibration else TaughtPoses()
        )

    def write(self, poses: TaughtPoses) -> None:
        stored = _Stored(calibration=self._calibration, **poses.model_dump())
        StoredFiles(self._study_folder).write(self._path, stored.model_dump_json(indent=2))
