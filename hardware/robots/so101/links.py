"""The SO-101 as boxes. Frames, limits, masses and gains are those of TheRobotStudio's SO-ARM100 model."""

from dataclasses import dataclass

import numpy as np

from pairlab.joints import JOINTS

Vector = tuple[float, ...]
Box = tuple[Vector, Vector, Vector]
"""Centre and half-sizes in metres, and colour."""

PLASTIC, SERVO = (1.0, 0.82, 0.12, 1.0), (0.15, 0.15, 0.15, 1.0)
TOOL_POINT = (0.0156, 0.0, -0.096)
"""Between the open jaws, in the gripper's frame."""


@dataclass(frozen=True)
class Link:
    joint: str
    position: Vector
    quaternion: Vector
    limits: Vector
    mass: float
    centre_of_mass: Vector
    inertia: Vector
    """xx, yy, zz, xy, xz, yz in g cm²."""
    boxes: tuple[Box, ...] = ()
    jaw: Box | None = None
    """Of the whole arm, only the jaws collide."""
    torque: float = 3.35


# fmt: off
BASE: tuple[Box, ...] = (((0.0, 0.0, 0.01), (0.04, 0.045, 0.01), PLASTIC),
                         ((0.02, 0.0, 0.042), (0.03, 0.02, 0.022), SERVO))
LINKS = (
    Link("shoulder_pan", (0.0388353, 0, 0.0624), (0, 0, -1, 0), (-1.91986, 1.91986),
         0.100, (-0.03076, 0, -0.02527), (837.6, 810.4, 239.8, 0.8, -11.6, 1.5),
         (((-0.03, 0, -0.03), (0.018, 0.022, 0.035), PLASTIC),)),
    Link("shoulder_lift", (-0.0303992, -0.0182778, -0.0542), (0.5, -0.5, -0.5, -0.5), (-1.74533, 1.74533),
         0.103, (-0.08985, -0.00838, 0.01841), (408.0, 1473.2, 1424.9, -197.8, -0.4, 0.1),
         (((-0.055, 0, 0.018), (0.06, 0.011, 0.022), PLASTIC),
          ((-0.1126, -0.0155, 0.0187), (0.012, 0.023, 0.018), SERVO))),
    Link("elbow_flex", (-0.11257, -0.028, 0), (1, 0, 0, 1), (-1.69, 1.69),
         0.104, (-0.09807, 0.00324, 0.01828), (287.4, 1598.4, 1452.9, 74.1, 12.6, -0.5),
         (((-0.05, 0.002, 0.018), (0.055, 0.011, 0.022), PLASTIC),
          ((-0.1224, 0.0052, 0.0187), (0.023, 0.012, 0.018), SERVO))),
    Link("wrist_flex", (-0.1349, 0.0052, 0), (1, 0, 0, -1), (-1.65806, 1.65806),
         0.079, (-0.0001, -0.03861, 0.02812), (368.3, 253.9, 210.0, 0.2, -0.5, 36.4),
         (((0, -0.03, 0.02), (0.013, 0.03, 0.022), PLASTIC),)),
    Link("wrist_roll", (0, -0.0611, 0.0181), (0.0172091, -0.0172091, 0.706897, 0.706897), (-2.74385, 2.84121),
         0.087, (0.00021, 0.00025, -0.02519), (275.1, 433.7, 345.1, -3.4, -57.4, -0.5),
         (((0.005, 0, -0.0234), (0.023, 0.016, 0.022), SERVO),),
         jaw=((-0.0129, 0, -0.075), (0.005, 0.008, 0.029), PLASTIC)),
    # At the servo's full torque the jaw sinks 4 mm into the cube.
    Link("gripper", (0.0202, 0.0188, -0.0234), (1, 1, 0, 0), (-0.17453, 1.74533),
         0.012, (-0.00157, -0.03002, 0.01928), (66.1, 18.9, 52.9, -3.2, -0.1, -1.1),
         jaw=((-0.0083, -0.053, 0.0188), (0.004, 0.028, 0.008), PLASTIC), torque=1.0),
)
# fmt: on
MOTORS = tuple(f"{joint}.pos" for joint in JOINTS)
"""As LeRobot names the features."""
LOWER, UPPER = np.array([link.limits for link in LINKS]).T
JAWS = tuple(f"{link.joint}_jaw" for link in LINKS if link.jaw)

_UNITS_A_RADIAN = np.array([*[180 / np.pi] * 5, 100 / (UPPER[-1] - LOWER[-1])])
_ZERO = np.array([*[0.0] * 5, LOWER[-1]])


def to_motor_units(radians: np.ndarray) -> np.ndarray:
    """As LeRobot reports an SO-101: five joints in degrees, then the gripper from 0 to 100."""
    return ((radians - _ZERO) * _UNITS_A_RADIAN).astype(np.float32)


def to_radians(motor_units: np.ndarray) -> np.ndarray:
    return motor_units / _UNITS_A_RADIAN + _ZERO
