"""The objects, containers and tables, as MuJoCo geoms. Lengths are in metres."""

from typing import NamedTuple

import mujoco
import numpy as np

from pairlab.config.scene import Look

HALF_HEIGHT = 0.0125
"""Of every object, and also half of its width between the jaws."""
MASS = 0.015
WALL_HALF_THICKNESS = 0.0015
COLOURS = {
    "red": (0.9, 0.1, 0.1),
    "green": (0.1, 0.7, 0.15),
    "blue": (0.1, 0.35, 0.9),
    "yellow": (0.95, 0.95, 0.1),
    "orange": (1.0, 0.5, 0.05),
    "purple": (0.55, 0.15, 0.75),
    "white": (1.0, 1.0, 1.0),
    "black": (0.05, 0.05, 0.05),
    "pink": (1.0, 0.5, 0.75),
    "cyan": (0.1, 0.85, 0.85),
    "olive": (0.4, 0.4, 0.05),
}
DISTRACTORS = (Look("pink", "cube"), Look("cyan", "cylinder"), Look("olive", "ball"))
"""No level has their colours."""
TABLES = {
    "grey": (0.8, 0.8, 0.78),
    "white": (0.92, 0.92, 0.92),
    "black": (0.22, 0.22, 0.24),
    "brown": (0.6, 0.42, 0.25),
    "green": (0.4, 0.55, 0.42),
    "blue": (0.48, 0.58, 0.72),
    "red": (0.62, 0.36, 0.36),
}
"""Muted, so that an object shows on a table of its own colour."""
_GEOM = mujoco.mjtGeom
OBJECTS = {
    "cube": (_GEOM.mjGEOM_BOX, (HALF_HEIGHT,) * 3),
    "cylinder": (_GEOM.mjGEOM_CYLINDER, (HALF_HEIGHT, HALF_HEIGHT, 0)),
    "ball": (_GEOM.mjGEOM_SPHERE, (HALF_HEIGHT, 0, 0)),
    "bar": (_GEOM.mjGEOM_BOX, (HALF_HEIGHT, 0.0225, HALF_HEIGHT)),
}


class Container(NamedTuple):
    """A regular polygon of walls, fixed to the table."""

    radius: float
    """From its centre to the inside of a wall."""
    height: float
    walls: int

    def distance(self, offset: np.ndarray) -> float:
        """From its centre, measured so that a point is inside where this is under `radius`."""
        return float(np.abs(offset).max() if self.walls == 4 else np.linalg.norm(offset))


CONTAINERS = {
    "cup": Container(0.035, 0.045, 12),
    "bowl": Container(0.045, 0.025, 16),
    "box": Container(0.035, 0.035, 4),
}


def half_length(look: Look) -> float:
    return max(OBJECTS[look.shape][1])


def add_table(spec: mujoco.MjSpec, colour: str) -> None:
    spec.worldbody.add_geom(type=_GEOM.mjGEOM_PLANE, size=(0, 0, 1), rgba=(*TABLES[colour], 1))


def add_object(spec: mujoco.MjSpec, name: str, look: Look) -> None:
    body, (kind, size) = spec.worldbody.add_body(name=name), OBJECTS[look.shape]
    body.add_freejoint(name=name)
    # Without rolling friction, a ball that is nudged never stops.
    rolling = {"condim": 6, "friction": (1, 0.005, 0.0005)} if look.shape == "ball" else {}
    body.add_geom(name=name, type=kind, size=size, mass=MASS, rgba=(*COLOURS[look.colour], 1), **rolling)


def add_container(spec: mujoco.MjSpec, name: str, look: Look) -> None:
    body, (radius, height, walls) = spec.worldbody.add_body(name=name, mocap=True), CONTAINERS[look.shape]
    reach = radius + WALL_HALF_THICKNESS
    half_width = (reach + WALL_HALF_THICKNESS) * np.tan(np.pi / walls)
    for angle in np.arange(walls) * 2 * np.pi / walls:
        body.add_geom(
            type=_GEOM.mjGEOM_BOX,
            pos=(reach * np.cos(angle), reach * np.sin(angle), height / 2),
            quat=(np.cos(angle / 2), 0, 0, np.sin(angle / 2)),
            size=(WALL_HALF_THICKNESS, half_width, height / 2),
            rgba=(*COLOURS[look.colour], 1),
        )
