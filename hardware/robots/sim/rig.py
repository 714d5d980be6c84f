"""The simulated table behind the `Rig` protocol."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from threading import Lock

import numpy as np
from lerobot.utils.constants import ACTION, OBS_ENV_STATE, OBS_STR
from lerobot.utils.feature_utils import build_dataset_frame, hw_to_dataset_features

from hardware.robots.rig import Action, Controller, Observation, RigState, TickResult
from hardware.robots.sim import arm
from hardware.robots.sim.camera import VIEWS
from hardware.robots.sim.cube_cup import TRUE_POSITIONS
from hardware.robots.sim.demonstrator import plan_demonstration
from hardware.robots.sim.robot import SimulatedSO101, SimulatedSO101Config
from hardware.robots.so101.links import MOTORS
from hardware.robots.so101.taught import TaughtPoses
from hardware.safety.faults import StoppedError
from hardware.safety.guards import checked
from pairlab.config.scene import PLAIN, Scene
from pairlab.design.placement import Placement
from pairlab.errors import UserError, suggest
from pairlab.stages import Stage


class SimRig:
    """Runs as fast as it can and needs no word to start. Nothing here can break, so nothing is clamped."""

    def __init__(self, *, fps: int, cameras: Mapping[str, tuple[int, int]]) -> None:
        """`cameras` gives each view's height and width in pixels."""
        for view in cameras.keys() - VIEWS.keys():
            raise UserError(f"The simulator has no camera {view!r}. {suggest(view, VIEWS)}")
        self.robot = SimulatedSO101(SimulatedSO101Config(fps=fps, views=dict(cameras)))
        self.robot.connect()
        self.scene = self.robot.scene
        self.fps = fps
        self.robot_type: str = self.robot.name
        self._sensed = hw_to_dataset_features(self.robot.observation_features, OBS_STR)
        truth = {"dtype": "float32", "shape": (len(TRUE_POSITIONS),), "names": list(TRUE_POSITIONS)}
        self.features = (
            hw_to_dataset_features(self.robot.action_features, ACTION) | self._sensed | {OBS_ENV_STATE: truth}
        )
        self.taught: TaughtPoses | None = None
        self._stopped = self._moving = False
        self._ticks = 0
        self._scene_in_use = Lock()

    def go(self) -> None:
        self._stopped = False

    def stop(self) -> None:
        self._stopped = True

    def state(self) -> RigState:
        return RigState("moving" if self._moving else "holding", self._stopped)

    def pose(self) -> np.ndarray:
        with self._scene_in_use:
            return arm.to_motor_units(self.scene.joints)

    leader_pose = pose

    def images(self) -> dict[str, np.ndarray]:
        with self._scene_in_use:
            seen = self.robot.get_observation()
        return {view: seen[view] for view in self.robot.config.views}

    def image(self) -> np.ndarray:
        with self._scene_in_use:
            return self.robot.render("front", 360, 540)

    @contextmanager
    def motion(self) -> Iterator[None]:
        self._moving, self._ticks = True, 0
        try:
            yield
        finally:
            self._moving = False

    def observe(self) -> Observation:
        with self._scene_in_use:
            sensed = build_dataset_frame(self._sensed, self.robot.get_observation(), OBS_STR)
            return sensed | {OBS_ENV_STATE: self.scene.true_positions()}

    def send(self, action: Action) -> TickResult:
        if self._stopped:
            raise StoppedError("The arm was stopped.")
        with self._scene_in_use:
            self.robot.send_action(dict(zip(MOTORS, checked(action).tolist(), strict=True)))
        self._ticks += 1
        return TickResult(action, at=(self._ticks - 1) / self.fps)

    def place(self, placement: Placement, scene: Scene = PLAIN) -> None:
        with self._scene_in_use:
            self.scene.reset(placement, scene)

    def demonstrator(self) -> Controller:
        actions = iter(arm.to_motor_units(plan_demonstration(self.scene, fps=self.fps)))
        return lambda _observation: next(actions, None)

    def stage(self) -> Stage:
        return self.scene.stage

    def mistakes(self) -> list[str]:
        return self.scene.mistakes

    def close(self) -> None:
        """Time stands still between ticks, so there is nothing to home, park, release or close."""

    home = park = release = keep_references = close

    def teach(self, poses: TaughtPoses) -> None:
        """The simulator knows its table."""
