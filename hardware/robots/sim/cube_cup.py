"""The task: put an object, by default a cube, into a container, by default a cup. Lengths are in metres."""

import mujoco
import numpy as np

from hardware.robots.sim import arm, props
from hardware.robots.sim.layout import containers_of, lay_out, objects_of
from pairlab.config.scene import PLAIN, Scene
from pairlab.design.placement import Placement
from pairlab.stages import STAGES, Stage

TIME_STEP = 0.005
APPROACHED_WITHIN = 0.03
LIFTED_ABOVE = 0.0325
PLACED_BELOW = 0.03
TRUE_POSITIONS = ("cube.x", "cube.y", "cube.z", "cup.x", "cup.y")
"""Of the object and the container that the task names, whatever their shapes."""
WRONG_OBJECT, WRONG_CONTAINER = "wrong object", "wrong container"


class CubeCup:
    """The physics, and the judge that watches it. Objects move only by contact and gravity."""

    def __init__(self, scene: Scene = PLAIN) -> None:
        self._build(scene)

    def _build(self, scene: Scene) -> None:
        self.shown, self._bodies = scene, _bodies_of(scene)
        spec = mujoco.MjSpec()
        spec.compiler.degree = False
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
        spec.option.impratio = 10
        arm.add_arm(spec)
        props.add_table(spec, scene.table)
        objects = {f"object{number}": look for number, look in enumerate(objects_of(scene))}
        for name, look in objects.items():
            props.add_object(spec, name, look)
        for number, look in enumerate(containers_of(scene)):
            props.add_container(spec, f"container{number}", look)
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        self._poses = [self.data.joint(name).qpos for name in objects]
        self._geoms = [self.model.geom(name).id for name in objects]
        self._containers = [props.CONTAINERS[look.shape] for look in containers_of(scene)]
        self.cube = self._poses[0]
        """The named object's position, then its quaternion: a live view."""
        self.cup = self.data.mocap_pos[0]
        self.joints = self.data.qpos[: len(arm.JOINTS)]
        self._tool = self.data.site("tool").xpos
        self._jaw_geoms = {self.model.geom(jaw).id for jaw in arm.JAWS}
        self._forget()

    def _forget(self) -> None:
        self.stages: list[Stage] = ["none"] * len(self._poses)
        """The furthest stage of each object, in the order of `objects_of`."""
        self._misplaced = False

    def reset(self, placement: Placement, scene: Scene = PLAIN) -> None:
        """Other objects, containers or another table make a new `model` and `data`."""
        objects, containers = lay_out(placement, scene)
        if _bodies_of(scene) != self._bodies:
            self._build(scene)
        self.shown = scene
        mujoco.mj_resetData(self.model, self.data)
        self.joints[:] = self.data.ctrl[:] = arm.HOME
        for pose, one in zip(self._poses, objects, strict=True):
            half_yaw = np.radians(one.yaw) / 2
            pose[:] = *one.at, props.HALF_HEIGHT, np.cos(half_yaw), 0, 0, np.sin(half_yaw)
        self.data.mocap_pos[:, :2] = [one.at for one in containers]
        mujoco.mj_forward(self.model, self.data)
        self._forget()

    def advance(self, joint_goals: np.ndarray, *, seconds: float) -> None:
        self.data.ctrl[:] = joint_goals
        steps = int(np.ceil(seconds / TIME_STEP - 1e-9))
        self.model.opt.timestep = seconds / steps
        mujoco.mj_step(self.model, self.data, nstep=steps)
        mujoco.mj_kinematics(self.model, self.data)  # a step leaves the geoms where they were before it
        self.stages = [
            max(stage, self._present_stage(number), key=STAGES.index)
            for number, stage in enumerate(self.stages)
        ]
        if len(self._containers) > 1 and self._present_stage(0, container=1) == "place":
            self._misplaced = True

    @property
    def stage(self) -> Stage:
        """The furthest that the named object has come on its way to the named container."""
        return self.stages[0]

    @property
    def mistakes(self) -> list[str]:
        """Whether another object was held, and whether the named one was let go in another container."""
        held_another = any(STAGES.index(stage) >= STAGES.index("grasp") for stage in self.stages[1:])
        return [
            tag for tag, made in ((WRONG_OBJECT, held_another), (WRONG_CONTAINER, self._misplaced)) if made
        ]

    def true_positions(self) -> np.ndarray:
        return np.array([*self.cube[:3], *self.cup[:2]], dtype=np.float32)

    def _present_stage(self, number: int, *, container: int = 0) -> Stage:
        contacts, at, shape = self.data.contact.geom, self._poses[number][:3], self._containers[container]
        touching = set(contacts[(contacts == self._geoms[number]).any(axis=1)].flat)
        jaws_on_it = len(touching & self._jaw_geoms)
        is_over = shape.distance(at[:2] - self.data.mocap_pos[container, :2]) < shape.radius
        on_another = bool(touching & set(self._geoms) - {self._geoms[number]})
        if is_over and (at[2] < PLACED_BELOW or on_another) and jaws_on_it == 0:
            return "place"
        if jaws_on_it == len(self._jaw_geoms):
            if at[2] <= LIFTED_ABOVE:
                return "grasp"
            return "transport" if is_over else "lift"
        return "approach" if np.linalg.norm(self._tool - at) < APPROACHED_WITHIN else "none"


def _bodies_of(scene: Scene) -> tuple[object, ...]:
    return scene.table, objects_of(scene), containers_of(scene)
