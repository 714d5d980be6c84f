"""The simulator as a LeRobot `Robot`, with the SO-101's feature names and units."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from lerobot.robots import Robot, RobotConfig

from hardware.robots.sim import arm
from hardware.robots.sim.camera import RayCamera
from hardware.robots.sim.cube_cup import CubeCup
from hardware.robots.so101.links import MOTORS


@RobotConfig.register_subclass("so101_sim")
@dataclass(kw_only=True)
class SimulatedSO101Config(RobotConfig):
    fps: int = 10
    """Each action advances the physics by one tick of this rate."""
    views: dict[str, tuple[int, int]] = field(default_factory=lambda: {"front": (64, 96)})
    """Height and width of each camera's image."""


class SimulatedSO101(Robot):
    config_class = SimulatedSO101Config
    name = "so101_sim"
    is_calibrated = True
    is_connected = False

    def __init__(self, config: SimulatedSO101Config) -> None:
        super().__init__(config)
        self.config = config
        self.scene = CubeCup()
        self._cameras = {view: RayCamera(view, height=h, width=w) for view, (h, w) in config.views.items()}

    @property
    def action_features(self) -> dict[str, Any]:
        return dict.fromkeys(MOTORS, float)

    @property
    def observation_features(self) -> dict[str, Any]:
        return self.action_features | {view: camera.shape for view, camera in self._cameras.items()}

    def get_observation(self) -> dict[str, Any]:
        model, data = self.scene.model, self.scene.data
        positions = dict(zip(MOTORS, arm.to_motor_units(self.scene.joints).tolist(), strict=True))
        return positions | {view: camera.render(model, data) for view, camera in self._cameras.items()}

    def send_action(self, action: dict[str, float]) -> dict[str, float]:
        goals = arm.to_radians(np.array([action[motor] for motor in MOTORS]))
        self.scene.advance(goals, seconds=1 / self.config.fps)
        return action

    def connect(self, calibrate: bool = True) -> None:
        self.is_connected = True

    def disconnect(self) -> None:
        self.is_connected = False

    def calibrate(self) -> None:
        """The simulated joints are exact."""

    def configure(self) -> None:
        """The model holds the servos' gains."""
