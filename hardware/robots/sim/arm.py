"""The SO-101's links as a MuJoCo model."""

import mujoco
import numpy as np

from hardware.robots.so101.links import (
    BASE,
    JAWS,
    JOINTS,
    LINKS,
    LOWER,
    TOOL_POINT,
    UPPER,
    Box,
    to_motor_units,
    to_radians,
)

__all__ = [
    "CLOSED",
    "HOME",
    "JAWS",
    "JOINTS",
    "LOWER",
    "OPEN",
    "UPPER",
    "add_arm",
    "to_motor_units",
    "to_radians",
]

OPEN, CLOSED = 0.65, -0.1
HOME = np.array([0.0, -0.750, 0.481, 1.658, 0.047, OPEN])


def add_arm(spec: mujoco.MjSpec) -> None:
    """Stand the arm at the origin, facing along x. Its joints come first in `qpos`."""
    body = spec.worldbody
    for box in BASE:
        _add_box(body, box, contype=0, conaffinity=0)
    for link in LINKS:
        body = body.add_body(
            name=link.joint,
            pos=link.position,
            quat=link.quaternion,
            explicitinertial=True,
            mass=link.mass,
            ipos=link.centre_of_mass,
            fullinertia=np.array(link.inertia) * 1e-7,
        )
        body.add_joint(name=link.joint, range=link.limits, damping=0.6, frictionloss=0.052, armature=0.028)
        for box in link.boxes:
            _add_box(body, box, contype=0, conaffinity=0)
        if link.jaw:
            grip = {"condim": 4, "friction": (1, 0.005, 0.0005), "solref": (0.01, 1), "priority": 1}
            _add_box(body, link.jaw, name=f"{link.joint}_jaw", **grip)
        servo = spec.add_actuator(
            target=link.joint,
            trntype=mujoco.mjtTrn.mjTRN_JOINT,
            ctrlrange=link.limits,
            forcerange=(-link.torque, link.torque),
        )
        servo.set_to_position(kp=998.22, kv=2.731)
    spec.body("wrist_roll").add_site(name="tool", pos=TOOL_POINT)


def _add_box(body: mujoco.MjsBody, box: Box, **options: object) -> None:
    centre, half_sizes, colour = box
    body.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, pos=centre, size=half_sizes, rgba=colour, **options)
