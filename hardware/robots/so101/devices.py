"""LeRobot's follower and leader, connected without a write or a prompt.

Their own `connect` cuts the torque to configure the motors, which drops an arm that was left holding.
"""

from collections.abc import Callable
from contextlib import suppress

from lerobot.motors import SerialMotorsBus
from lerobot.robots.so_follower import SO101Follower, SO101FollowerConfig
from lerobot.teleoperators.so_leader import SO101Leader, SO101LeaderConfig

from hardware.robots.so101.calibration import Calibration
from hardware.robots.so101.ports import Role
from pairlab.errors import UserError
from pairlab.joints import JOINTS

RETRIES = 3
BUS_ERRORS = (ConnectionError, RuntimeError)


def retried[T](step: Callable[[], T]) -> T:
    """For LeRobot's calls that take no `num_retry`, and so give up at one garbled answer."""
    for _ in range(RETRIES):
        with suppress(*BUS_ERRORS):
            return step()
    return step()


def make_device(role: Role, port: str, calibration: Calibration | None) -> SO101Follower | SO101Leader:
    common = {"port": port, "use_degrees": True, "num_read_retries": RETRIES}
    if calibration:
        common |= {"id": calibration.path.stem, "calibration_dir": calibration.path.parent}
    if role == "leader":
        return SO101Leader(SO101LeaderConfig(**common))
    # Otherwise even garbage collection cuts the torque.
    return SO101Follower(SO101FollowerConfig(**common, disable_torque_on_disconnect=False))


def connect_device(role: Role, port: str, calibration: Calibration) -> SO101Follower | SO101Leader:
    device = make_device(role, port, calibration)
    try:
        open_bus(role, device.bus)
        check_motors(role, device.bus, answering(device.bus))
        check_calibration(role, device.bus, calibration)
    except BaseException:
        device.bus.disconnect(disable_torque=False)
        raise
    return device


def open_bus(role: Role, bus: SerialMotorsBus) -> None:
    try:
        bus.connect(handshake=False)
    except ConnectionError as error:
        raise UserError(
            f"The {role}'s port {bus.port} does not open ({error.__cause__}). "
            "Check that it is the arm's, and close any other program that uses it."
        ) from None


def answering(bus: SerialMotorsBus) -> list[str]:
    return [joint for joint in JOINTS if bus.ping(joint, num_retry=1) is not None]


def check_motors(role: Role, bus: SerialMotorsBus, heard: list[str]) -> None:
    if not heard:
        raise UserError(
            f"No motor of the {role} answers. Check its power supply and the first motor's cable."
        )
    if silent := [joint for joint in JOINTS if joint not in heard]:
        raise UserError(
            f"The {role}'s {', '.join(silent)} gave no answer. Check the cable into {silent[0]}; "
            "a new motor first needs its id from `lerobot-setup-motors`."
        )
    bus.disconnect(disable_torque=False)
    try:
        retried(bus.connect)
    except BUS_ERRORS as error:  # the wrong model, or mixed firmware
        raise UserError(f"LeRobot refuses the {role}'s motors: {' '.join(str(error).split())}") from None


def check_calibration(role: Role, bus: SerialMotorsBus, calibration: Calibration) -> None:
    try:
        matches = retried(lambda: bus.is_calibrated)
    except BUS_ERRORS:
        raise UserError(f"The {role} stopped answering. Check its cables and its power supply.") from None
    if not matches:
        raise UserError(
            f"The motors on {bus.port} hold another calibration than {calibration.path}. If that is the "
            f"{role}'s port and not the other arm's, lay the arm down and run `{calibration.command}`."
        )
