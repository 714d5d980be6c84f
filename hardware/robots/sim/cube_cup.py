"""The task: put a cube into a cup. Lengths are in metres."""

import mujoco
import numpy as np

from hardware.robots.sim import arm
from pairlab.design.placement import Placement
from pairlab.errors import UserError
from pairlab.stages import STAGES, Stage

TIME_STEP = 0.005
CUBE_HALF_SIZE = 0.0125
CUBE_MASS = 0.015
CUP_RADIUS = 0.035
CUP_HEIGHT = 0.045
CUP_WALLS = 12
CUP_WALL_HALF_THICKNESS = 0.0015
APPROACHED_WITHIN = 0.03
LIFTED_ABOVE = 0.0325
PLACED_BELOW = 0.03
TRUE_POSITIONS = ("cube.x", "cube.y", "cube.z", "cup.x", "cup.y")


class CubeCup:
    """The physics, and the judge that watches it. The cube moves only by contact and gravity."""

    def __init__(self) -> None:
        self.model = _build_model()
        self.data = mujoco.MjData(self.model)
        self.stage: Stage = "none"
        self.cube = self.data.joint("cube").qpos
        """Position, then quaternion: a live view."""
        self.cup = self.data.mocap_pos[0]
        self.joints = self.data.qpos[: len(arm.JOINTS)]
        self._tool = self.data.site("tool").xpos
        self._cube_geom = self.model.geom("cube").id
        self._jaw_geoms = {self.model.geom(jaw).id for jaw in arm.JAWS}

    def reset(self, placement: Placement) -> None:
        assert placement.target_at and placement.goal_at, "the study's settings demand positions"
        mujoco.mj_resetData(self.model, self.data)
        half_yaw = np.radians(placement.target_yaw) / 2
        self.joints[:] = self.data.ctrl[:] = arm.HOME
        self.cube[:2] = np.add(placement.target_at, placement.target_shift)
        self.cube[2:] = CUBE_HALF_SIZE, np.cos(half_yaw), 0, 0, np.sin(half_yaw)
        self.cup[:2] = np.add(placement.goal_at, placement.goal_shift)
        if np.linalg.norm(self.cube[:2] - self.cup[:2]) < CUP_RADIUS + CUBE_HALF_SIZE:
            raise UserError(
                f"On {placement.condition} the cube would start in the cup or against it. "
                "Move one of the two levels, or list the pair under `forbidden` in [pairs]."
            )
        mujoco.mj_forward(self.model, self.data)
        self.stage = "none"

    def advance(self, joint_goals: np.ndarray, *, seconds: float) -> None:
        self.data.ctrl[:] = joint_goals
        steps = int(np.ceil(seconds / TIME_STEP - 1e-9))
        self.model.opt.timestep = seconds / steps
        mujoco.mj_step(self.model, self.data, nstep=steps)
        mujoco.mj_kinematics(self.model, self.data)  # a step leaves the geoms where they were before it
        self.stage = max(self.stage, self._present_stage(), key=STAGES.index)

    def true_positions(self) -> np.ndarray:
        return np.array([*self.cube[:3], *self.cup[:2]], dtype=np.float32)

    def _present_stage(self) -> Stage:
        contacts = self.data.contact.geom
        touching = set(contacts[(contacts == self._cube_geom).any(axis=1)].flat)
        jaws_on_cube = len(touching & self._jaw_geoms)
        over_cup = np.linalg.norm(self.cube[:2] - self.cup[:2]) < CUP_RADIUS
        if over_cup and self.cube[2] < PLACED_BELOW and jaws_on_cube == 0:
            return "place"
        if jaws_on_cube == len(self._jaw_geoms):
            if self.cube[2] <= LIFTED_ABOVE:
                return "grasp"
            return "transport" if over_cup else "lift"
        return "approach" if np.linalg.norm(self._tool - self.cube[:3]) < APPROACHED_WITHIN else "none"


def _build_model() -> mujoco.MjModel:
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.impratio = 10
    arm.add_arm(spec)
    world, box = spec.worldbody, mujoco.mjtGeom.mjGEOM_BOX
    world.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), rgba=(0.8, 0.8, 0.78, 1))

    cube = world.add_body(name="cube")
    cube.add_freejoint(name="cube")
    cube.add_geom(name="cube", type=box, size=[CUBE_HALF_SIZE] * 3, mass=CUBE_MASS, rgba=(0.9, 0.1, 0.1, 1))

    cup = world.add_body(name="cup", mocap=True)
    reach = CUP_RADIUS + CUP_WALL_HALF_THICKNESS
    half_width = (reach + CUP_WALL_HALF_THICKNESS) * np.tan(np.pi / CUP_WALLS)
    for angle in np.arange(CUP_WALLS) * 2 * np.pi / CUP_WALLS:
        cup.add_geom(
            type=box,
            pos=(reach * np.cos(angle), reach * np.sin(angle), CUP_HEIGHT / 2),
            quat=(np.cos(angle / 2), 0, 0, np.sin(angle / 2)),
            size=(CUP_WALL_HALF_THICKNESS, half_width, CUP_HEIGHT / 2),
            rgba=(0.1, 0.35, 0.9, 1),
        )
    return spec.compile()
