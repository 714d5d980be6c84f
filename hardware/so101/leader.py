"""The leader arm, as a controller."""

from pathlib import Path

import numpy as np
from lerobot.teleoperators.so_leader import SO101Leader

from hardware.faults import LeaderError
from hardware.rig import Action, Observation
from hardware.so101.calibration import read_calibration
from hardware.so101.devices import BUS_ERRORS, connect_device
from hardware.so101.links import MOTORS
from hardware.so101.ports import find_port
from pairlab.errors import UserError
from pairlab.study.rig_settings import RigSettings

SILENT = "The leader arm does not answer. Check its cables and its power supply."


class Leader:
    def __init__(self, settings: RigSettings, study_folder: Path) -> None:
        self._settings = settings
        self._study_folder = study_folder
        self._device: SO101Leader | None = None

    def connect(self) -> None:
        """Nothing is written before the calibration has shown that this is not the follower."""
        if self._device is not None:
            return
        try:
            port = find_port("leader", self._settings.leader)
            calibration = read_calibration("leader", self._settings, self._study_folder, port)
            self._device = device = connect_device("leader", port, calibration)
            device.configure()
        except UserError as mistake:
            if self._settings.leader.named:
                raise LeaderError(str(mistake)) from None
            raise
        except BUS_ERRORS:
            self.close()
            raise LeaderError(SILENT) from None

    def __call__(self, _observation: Observation) -> Action:
        self.connect()
        assert self._device is not None
        try:
            action = self._device.get_action()
        except BUS_ERRORS:
            self.close()
            raise LeaderError(SILENT) from None
        return np.array([action[motor] for motor in MOTORS], dtype=np.float32)

    def close(self) -> None:
        if self._device is not None:
            self._device.bus.disconnect(disable_torque=False)
        self._device = None
