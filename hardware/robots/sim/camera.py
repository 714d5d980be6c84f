"""A shaded image from ray casting, which needs no graphics library."""

import mujoco
import numpy as np

VIEWS = {
    "front": ((0.42, 0.0, 0.30), (0.20, 0.0, 0.02)),
    "top": ((0.21, 0.0, 0.50), (0.20, 0.0, 0.0)),
    "side": ((0.22, 0.40, 0.25), (0.20, 0.0, 0.02)),
}
"""Where each camera stands and what it looks at, in metres."""
FIELD_OF_VIEW = 46.0
"""Degrees, from the bottom of the image to its top."""
POSES = {
    "centre": (0, 0, 0),
    "left": (-0.08, 0, 0),
    "right": (0.08, 0, 0),
    "high": (0, -0.08, 0),
    "low": (0, 0.08, 0),
    "near": (0, 0, 0.04),
    "far": (0, 0, -0.08),
}
"""Metres that a camera moves to its right, down and ahead. It then turns to look at the same point."""
LIGHTS = {
    "day": (np.array([0.5, 0.3, 0.81]), 0.45, (1, 1, 1)),
    "lamp": (np.array([0.1, -0.7, 0.7]), 0.35, (1, 0.85, 0.6)),
    "dim": (np.array([0.5, 0.3, 0.81]), 0.45, (0.5, 0.5, 0.5)),
    "dusk": (np.array([0.3, 0.87, 0.39]), 0.5, (0.75, 0.72, 0.95)),
}
"""The direction towards each, the share of it that is ambient, and its colour."""
FARTHEST = 3.0


class RayCamera:
    def __init__(self, view: str, *, height: int, width: int, pose: str = "centre") -> None:
        self.shape = (height, width, 3)
        self._eye, target = map(np.array, VIEWS[view])
        right, down, forward = axes = _axes(target - self._eye, up=np.array([0, 0, 1]))
        if any(POSES[pose]):
            self._eye = self._eye + POSES[pose] @ axes
            right, down, forward = _axes(target - self._eye, up=-down)
        pixel = 2 * np.tan(np.radians(FIELD_OF_VIEW) / 2) / height
        rows, columns = np.mgrid[:height, :width].reshape(2, -1, 1)
        rays = forward + pixel * ((columns - (width - 1) / 2) * right + (rows - (height - 1) / 2) * down)
        self._rays = _unit(rays).ravel()
        self._geoms = np.empty(height * width, dtype=np.int32)
        self._distances = np.empty(height * width)
        self._normals = np.zeros(height * width * 3)

    def render(self, model: mujoco.MjModel, data: mujoco.MjData, light: str = "day") -> np.ndarray:
        hits = (self._geoms, self._distances, self._normals)
        mujoco.mj_multiRay(model, data, self._eye, self._rays, None, True, -1, *hits, len(hits[0]), FARTHEST)
        direction, ambient, tint = LIGHTS[light]
        # A ray that hits nothing has geom -1, and so takes the last colour.
        colours = 255 * np.vstack([model.geom_rgba[:, :3], np.ones(3)]) * tint
        shade = ambient + (1 - ambient) * np.clip(self._normals.reshape(-1, 3) @ direction, 0, 1)
        return (colours.take(self._geoms, axis=0) * shade[:, None]).astype(np.uint8).reshape(self.shape)


def _axes(ahead: np.ndarray, *, up: np.ndarray) -> np.ndarray:
    """A camera's right, down and forward, a row each."""
    forward = _unit(ahead)
    right = _unit(np.cross(forward, up))
    return np.array([right, np.cross(forward, right), forward])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
