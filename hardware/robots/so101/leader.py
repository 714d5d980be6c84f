"""The leader arm's bus, shared between threads. It is connected when it is first needed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import RLock

import numpy as np
from lerobot.teleoperators.so_leader import SO101Leader

from hardware.robots.rig import Action, Controller, Observation
from hardware.robots.so101.calibration import read_calibration
from hardware.robots.so101.devices import BUS_ERRORS, connect_device, retried
from hardware.robots.so101.kinematics import ROLL
from hardware.robots.so101.links import MOTORS
from hardware.robots.so101.ports import find_port
from hardware.safety.faults import LeaderError
from pairlab.config.rig import RigSettings
from pairlab.errors import UserError

SILENT = "The leader arm does not answer. Check its cables and its power supply."


class Leader:
    def __init__(self, settings: RigSettings, study_folder: Path) -> None:
        self._settings = settings
        self._study_folder = study_folder
        self._device: SO101Leader | None = None
        self._lock = RLock()

    def connect(self) -> SO101Leader:
        """Nothing is written before the calibration has shown that this is not the follower."""
        with self._talking():
            if self._device is None:
                try:
                    port = find_port("leader", self._settings.leader)
                    calibration = read_calibration("leader", self._settings, self._study_folder, port)
                    self._device = connect_device("leader", port, calibration)
                except UserError as mistake:
                    raise LeaderError(str(mistake)) from None
                retried(self._device.configure)
            return self._device

    def pose(self) -> np.ndarray:
        with self._talking():
            action = self.connect().get_action()
        return np.array([action[motor] for motor in MOTORS], dtype=np.float32)

    def controller(self) -> Controller:
        """Past the encoder's seam wrist_roll counts on, so that the follower does not spin round."""
        self.connect()
        roll: float | None = None

        def follow(_observation: Observation) -> Action:
            nonlocal roll
            pose = self.pose()
            if roll is not None:
                pose[ROLL] += 360 * round((roll - pose[ROLL]) / 360)
            roll = pose[ROLL]
            return pose

        return follow

    def close(self) -> None:
        with self._lock:
            if self._device is not None:
                self._device.bus.disconnect(disable_torque=False)
            self._device = None

    @contextmanager
    def _talking(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except BUS_ERRORS:
                self.close()
                raise LeaderError(SILENT) from None
