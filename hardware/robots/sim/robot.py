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
        self._cameras: dict[tuple[object, ...], RayCamera] = {}

    @property
    def action_features(self) -> dict[str, Any]:
        return dict.fromkeys(MOTORS, float)

    @property
    def observation_features(self) -> dict[str, Any]:
        return self.action_features | {view: (*size, 3) for view, size in self.config.views.items()}

    def get_observation(self) -> dict[str, Any]:
        positions = dict(zip(MOTORS, arm.to_motor_units(self.scene.joints).tolist(), strict=True))
        return positions | {view: self.render(view, *size) for view, size in self.config.views.items()}

    def render(self, view: str, height: int, width: int) -> np.ndarray:
        """In the present scene's light, and from the pose that it gives this camera."""
        scene = self.scene
        pose = scene.shown.poses.get(view, "centre")
        if (key := (view, height, width, pose)) not in self._cameras:
            self._cameras[key] = RayCamera(view, height=height, width=width, pose=pose)
        return self._cameras[key].render(scene.model, scene.data, scene.shown.light)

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
