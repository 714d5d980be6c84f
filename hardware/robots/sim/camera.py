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
LIGHT = np.array([0.5, 0.3, 0.81])
AMBIENT = 0.45
FARTHEST = 3.0


class RayCamera:
    def __init__(self, view: str, *, height: int, width: int) -> None:
        self.shape = (height, width, 3)
        self._eye, target = map(np.array, VIEWS[view])
        forward = _unit(target - self._eye)
        right = _unit(np.cross(forward, (0, 0, 1)))
        down = np.cross(forward, right)
        pixel = 2 * np.tan(np.radians(FIELD_OF_VIEW) / 2) / height
        rows, columns = np.mgrid[:height, :width].reshape(2, -1, 1)
        rays = forward + pixel * ((columns - (width - 1) / 2) * right + (rows - (height - 1) / 2) * down)
        self._rays = _unit(rays).ravel()
        self._geoms = np.empty(height * width, dtype=np.int32)
        self._distances = np.empty(height * width)
        self._normals = np.zeros(height * width * 3)

    def render(self, model: mujoco.MjModel, data: mujoco.MjData) -> np.ndarray:
        hits = (self._geoms, self._distances, self._normals)
        mujoco.mj_multiRay(model, data, self._eye, self._rays, None, True, -1, *hits, len(hits[0]), FARTHEST)
        # A ray that hits nothing has geom -1, and so takes the last colour.
        colours = 255 * np.vstack([model.geom_rgba[:, :3], np.ones(3)])
        light = AMBIENT + (1 - AMBIENT) * np.clip(self._normals.reshape(-1, 3) @ LIGHT, 0, 1)
        return (colours.take(self._geoms, axis=0) * light[:, None]).astype(np.uint8).reshape(self.shape)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
