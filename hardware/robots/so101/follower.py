"""The follower's bus, shared between threads. No goal ever goes to a motor whose torque is off."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import RLock

import numpy as np

from hardware.robots.so101.calibration import Calibration
from hardware.robots.so101.devices import BUS_ERRORS, RETRIES, answering, connect_device, open_bus, retried
from hardware.robots.so101.links import MOTORS
from hardware.robots.so101.ports import find_port
from hardware.safety.faults import DeadBusError, MotorError, RigError
from pairlab.config.rig import ArmSettings
from pairlab.errors import UserError
from pairlab.joints import JOINTS

DEAD_BUS = "The follower does not answer, so it cannot be stopped from here. Support it and cut its power."


class Follower:
    def __init__(self, settings: ArmSettings, port: str, calibration: Calibration) -> None:
        self._settings = settings
        self._robot = connect_device("follower", port, calibration)
        self._bus = self._robot.bus
        self._heard = list(JOINTS)
        self.robot_type: str = self._robot.name
        self.lock = RLock()
        self.fault: RigError | None = None
        self.powered: list[str] = []
        """The motors whose torque is on."""
        self.last_seen: dict[str, float] = {}
        """Each motor's position when it was last read."""
        self.check_torque()

    @property
    def lost(self) -> bool:
        return isinstance(self.fault, DeadBusError)

    def pose(self) -> np.ndarray:
        with self._talking(whole=True):
            seen = self._robot.get_observation()
            self.last_seen = {joint: seen[motor] for joint, motor in zip(JOINTS, MOTORS, strict=True)}
        return np.array([seen[motor] for motor in MOTORS], dtype=np.float32)

    def move(self, goal: np.ndarray) -> None:
        with self._talking(whole=True):
            self._robot.send_action(dict(zip(MOTORS, goal.tolist(), strict=True)))

    def read(self, register: str) -> dict[str, float]:
        """Of the motors that answer: positions in degrees, and anything else raw."""
        with self._talking():
            values = self._bus.sync_read(register, self._heard, num_retry=RETRIES)
            if register == "Present_Position":
                self.last_seen = self.last_seen | values
            return values

    def check_torque(self) -> list[str]:
        """The motors that have lost their torque unasked."""
        with self.lock:
            torque = self.read("Torque_Enable")
            lost = [joint for joint in self.powered if torque.get(joint) == 0]
            self.powered = [joint for joint in JOINTS if torque.get(joint, joint in self.powered)]
            return lost

    def engage(self) -> None:
        """Turn the torque on. The goals come first, because the motors still remember their last ones."""
        with self._talking(whole=True):
            self.check_torque()
            if unpowered := [joint for joint in JOINTS if joint not in self.powered]:
                self.powered = list(JOINTS)
                self._hold(unpowered)
                if len(unpowered) == len(JOINTS):
                    # It cuts the torque for a moment, so only on an arm that had none.
                    retried(self._robot.configure)
                else:
                    self._bus.enable_torque(unpowered, num_retry=RETRIES)

    def hold(self) -> None:
        with self._talking():
            self._hold(self._heard)

    def release(self, joints: Sequence[str] = JOINTS) -> None:
        with self._talking():
            self._bus.disable_torque([joint for joint in joints if joint in self._heard], num_retry=RETRIES)
            self.powered = [
                joint for joint in self.powered if joint not in joints or joint not in self._heard
            ]
            if self.fault and set(joints) - set(self._heard):
                raise self.fault

    def reconnect(self) -> None:
        """After a fault. Motors that have come back are held where they are."""
        with self.lock, suppress(UserError, *BUS_ERRORS):
            if not self._heard:
                self._bus.disconnect(disable_torque=False)
                self._bus.port = find_port("follower", self._settings)
                open_bus("follower", self._bus)
            if len(answering(self._bus)) == len(JOINTS) and self._bus.is_calibrated:
                torque = self._read("Torque_Enable", JOINTS)
                self.powered = [joint for joint in JOINTS if torque[joint]]
                self._hold([joint for joint in JOINTS if joint not in self._heard])
                self._heard, self.fault = list(JOINTS), None

    def close(self) -> None:
        with self.lock:
            self._heard, self.fault = [], RigError("The rig is closed.")
            self._bus.disconnect(disable_torque=False)

    def _read(self, register: str, joints: Sequence[str]) -> dict[str, int]:
        return self._bus.sync_read(register, joints, normalize=False, num_retry=RETRIES)

    def _hold(self, joints: Sequence[str]) -> None:
        # In ticks: by way of degrees, each hold would round a tick down.
        if powered := [joint for joint in joints if joint in self.powered]:
            self._bus.sync_write("Goal_Position", self._read("Present_Position", powered), normalize=False)

    @contextmanager
    def _talking(self, *, whole: bool = False) -> Iterator[None]:
        """`whole` needs all six motors."""
        with self.lock:
            if self.fault and (whole or not self._heard):
                raise self.fault.with_traceback(None)
            try:
                yield
            except BUS_ERRORS as error:
                self.fault = self._hold_what_answers()
                raise self.fault from error

    def _hold_what_answers(self) -> RigError:
        self._heard = answering(self._bus)
        try:
            self._hold(self._heard)
        except BUS_ERRORS:
            self._heard = []
        if not self._heard:
            return DeadBusError(DEAD_BUS)
        if silent := [joint for joint in JOINTS if joint not in self._heard]:
            return MotorError(
                f"The follower's {', '.join(silent)} gave no answer; the other motors hold. "
                f"Support the arm, cut its power and check the cable into {silent[0]}."
            )
        return MotorError("The follower missed several answers in a row. Check its cables and power supply.")
