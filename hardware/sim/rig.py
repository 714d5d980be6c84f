"""The simulated table behind the `Rig` protocol."""

from collections.abc import Mapping

import numpy as np
from lerobot.utils.constants import ACTION, OBS_ENV_STATE, OBS_STR
from lerobot.utils.feature_utils import build_dataset_frame, hw_to_dataset_features

from hardware.rig import Action, Controller, Observation
from hardware.sim import arm
from hardware.sim.camera import VIEWS, RayCamera
from hardware.sim.cube_cup import TRUE_POSITIONS
from hardware.sim.demonstrator import plan_demonstration
from hardware.sim.robot import MOTORS, SimulatedSO101, SimulatedSO101Config
from pairlab.design.placement import Placement
from pairlab.errors import UserError, suggest
from pairlab.stages import Stage


class SimRig:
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

    def place(self, placement: Placement) -> None:
        self.scene.reset(placement)

    def observe(self) -> Observation:
        sensed = build_dataset_frame(self._sensed, self.robot.get_observation(), OBS_STR)
        return sensed | {OBS_ENV_STATE: self.scene.true_positions()}

    def send(self, action: Action) -> None:
        self.robot.send_action(dict(zip(MOTORS, action.tolist(), strict=True)))

    def demonstrator(self) -> Controller:
        actions = iter(arm.to_motor_units(plan_demonstration(self.scene, fps=self.fps)))
        return lambda _observation: next(actions, None)

    def stage(self) -> Stage:
        return self.scene.stage

    def picture(self) -> np.ndarray:
        return RayCamera("front", height=360, width=540).render(self.scene.model, self.scene.data)
