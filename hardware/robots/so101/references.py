"""Each camera's reference image, and how far a later image is from it."""

from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from pairlab.store.stored_files import StoredFiles

COMPARED_WIDTH = 640
MIN_MATCHES = 12
MIN_SHARE = 0.25
"""Of the matching features that must agree on one movement."""


def reference_path(study_folder: Path, camera: str) -> Path:
    return study_folder / "table" / f"reference-{camera}.png"


def keep_reference(study_folder: Path, camera: str, image: np.ndarray) -> None:
    Image.fromarray(image).save(content := BytesIO(), "PNG")
    StoredFiles(study_folder).write(reference_path(study_folder, camera), content.getvalue())


def read_reference(study_folder: Path, camera: str) -> np.ndarray | None:
    try:
        with Image.open(reference_path(study_folder, camera)) as image:
            return np.asarray(image.convert("RGB"))
    except OSError:
        return None


def displacement(reference: np.ndarray, image: np.ndarray) -> float | None:
    """How far the view's corners have moved at most, as a share of its width. None: it is another view."""
    (before, before_looks), (after, after_looks) = _features(reference), _features(image)
    if min(len(before), len(after)) < MIN_MATCHES:
        return None
    candidates = cv2.BFMatcher().knnMatch(before_looks, after_looks, k=2)
    matches = [best for best, second in candidates if best.distance < 0.75 * second.distance]
    if len(matches) < MIN_MATCHES:
        return None
    origins, ends = before[[m.queryIdx for m in matches]], after[[m.trainIdx for m in matches]]
    movement, agreeing = cv2.estimateAffinePartial2D(origins, ends, ransacReprojThreshold=3)
    if movement is None or agreeing.sum() < max(MIN_MATCHES, MIN_SHARE * len(matches)):
        return None
    height = COMPARED_WIDTH * reference.shape[0] / reference.shape[1]
    corners = np.array([(x, y, 1) for x in (0, COMPARED_WIDTH) for y in (0, height)])
    return float(np.linalg.norm(corners @ movement.T - corners[:, :2], axis=1).max() / COMPARED_WIDTH)


def has_detail(image: np.ndarray) -> bool:
    """Whether there is enough in view to know it again once the objects have moved."""
    return len(_features(image)[0]) >= 5 * MIN_MATCHES


def _features(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scale = COMPARED_WIDTH / image.shape[1]
    grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), None, fx=scale, fy=scale)
    points, looks = cv2.SIFT.create(nfeatures=1000, contrastThreshold=0.02).detectAndCompute(grey, None)
    return np.array([point.pt for point in points], dtype=np.float32), looks
