"""Where a point of the table lies in the table camera's image, from a few clicks."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from pydantic import TypeAdapter

from hardware.console.screens import Spot
from pairlab.damage import reading, with_fix
from pairlab.design.matrix import Matrix, Position
from pairlab.errors import UserError
from pairlab.store.folder import Study

MIN_SPAN = 0.1
"""Metres between marks, where the levels lie in a line."""
LARGEST_MISS = 0.003
"""Metres."""


@dataclass(frozen=True)
class Calibration:
    marks: Sequence[Position]
    clicks: Sequence[Spot]
    view: str = ""
    """Names the camera's reference image, which is taken anew when the camera has moved."""

    def spots(self, positions: ArrayLike) -> np.ndarray:
        """A row for each position."""
        return _project(_homography(self.marks, self.clicks), positions)

    def check(self) -> None:
        """Four clicks fit any view of the table, so it is the fifth that can show a slip."""
        with np.errstate(all="ignore"):
            found = _project(_homography(self.clicks[:-1], self.marks[:-1]), self.clicks[-1:])
        if not np.linalg.norm(found - self.marks[-1]) <= LARGEST_MISS:
            raise UserError(
                f"The clicks disagree by more than {1000 * LARGEST_MISS:g} mm. "
                "Click again the one that does not lie on its mark."
            )


def placed_levels(matrix: Matrix) -> list[tuple[str, Position]]:
    """Each level of any factor that has a position."""
    return [level for factor in matrix.factors.values() for level in factor.positions.items()]


def calibration_marks(matrix: Matrix) -> list[Position]:
    """The corners of the rectangle around all levels, from far left clockwise, and then its middle."""
    positions = np.array([position for _, position in placed_levels(matrix)])
    middle = (positions.max(axis=0) + positions.min(axis=0)) / 2
    half = np.maximum(np.ptp(positions, axis=0), MIN_SPAN) / 2
    marks = middle + half * [(1, 1), (1, -1), (-1, -1), (-1, 1), (0, 0)]
    return [(x, y) for x, y in marks.round(3).tolist()]


def keep_calibration(study: Study, calibration: Calibration) -> None:
    study.files.write(_path(study), TypeAdapter(Calibration).dump_json(calibration))


def kept_calibration(study: Study) -> Calibration | None:
    """It holds only for the `view` that it names."""
    path = _path(study)
    with with_fix(study.files.fix(study.files.name(path))), reading(path.parent, path.name):
        return TypeAdapter(Calibration).validate_json(path.read_bytes()) if path.exists() else None


def _path(study: Study) -> Path:
    return study.folder / "table" / "calibration.json"


def _homography(sources: ArrayLike, images: ArrayLike) -> np.ndarray:
    rows, sides = [], []
    for (x, y), (u, v) in zip(np.asarray(sources), np.asarray(images), strict=True):
        rows += [[x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y]]
        sides += [u, v]
    return np.append(np.linalg.lstsq(rows, sides)[0], 1).reshape(3, 3)


def _project(homography: np.ndarray, points: ArrayLike) -> np.ndarray:
    projected = np.insert(np.asarray(points, dtype=float), 2, 1, axis=1) @ homography.T
    return projected[:, :2] / projected[:, 2:]
