"""The checks of both arms. They only read."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from lerobot.motors import SerialMotorsBus

from hardware.robots.checks import HOLDING, Check
from hardware.robots.doctor.readings import Stance, check_offset, check_temperature, check_voltage
from hardware.robots.so101.calibration import Calibration, read_calibration
from hardware.robots.so101.devices import (
    BUS_ERRORS,
    RETRIES,
    answering,
    check_calibration,
    check_motors,
    make_device,
    open_bus,
)
from hardware.robots.so101.ports import Role, find_port, lock_port
from hardware.robots.so101.taught import TaughtFile
from pairlab.config.rig import RigSettings
from pairlab.errors import UserError

TOPICS = ("port", "motors", "voltage", "temperature", "calibration")


@dataclass
class _Findings:
    role: Role
    checks: dict[str, Check] = field(default_factory=dict)
    calibration: Calibration | None = None
    stance: Stance | None = None

    def attempt[T](self, topic: str, step: Callable[[], T], passed: Callable[[T], str]) -> T | None:
        """A refusal becomes a failed check, so that the other checks still run."""
        try:
            result = step()
        except UserError as mistake:
            self.checks[topic] = Check(f"{self.role} {topic}", "failed", str(mistake))
            return None
        self.checks[topic] = Check(f"{self.role} {topic}", "ok", passed(result))
        return result

    def in_order(self) -> list[Check]:
        unreached = "The motors were not reached."
        return [self.checks.get(t) or Check(f"{self.role} {t}", "skipped", unreached) for t in TOPICS]


def check_arms(settings: RigSettings, folder: Path, locks: ExitStack, *, leader: bool) -> list[Check]:
    """The follower's lock is left with `locks`."""
    follower = _examine("follower", settings, folder, locks)
    checks = follower.in_order()
    if leader:
        other = _examine("leader", settings, folder, locks)
        checks += [*other.in_order(), check_offset(follower.stance, other.stance)]
    if follower.calibration:
        checks.append(_check_taught(folder, follower.calibration))
    return checks


def _examine(role: Role, settings: RigSettings, folder: Path, locks: ExitStack) -> _Findings:
    found = _Findings(role)
    port = found.attempt("port", lambda: find_port(role, getattr(settings, role)), str)
    found.calibration = found.attempt(
        "calibration",
        lambda: read_calibration(role, settings, folder, port or "PORT"),
        lambda calibration: f"{calibration.path} loads, and was not compared with the motors.",
    )
    if port:
        if role == "follower":
            locks.callback(lock_port(port).release)
        device = make_device(role, port, found.calibration)
        try:
            found.attempt("port", lambda: open_bus(role, device.bus), lambda _: port)
            if device.bus.is_connected:
                _examine_motors(found, device.bus, settings)
        except BUS_ERRORS:
            fix = "They answer only now and then. Check their cables and the power supply."
            found.checks["motors"] = Check(f"{role} motors", "failed", fix)
        finally:
            device.bus.disconnect(disable_torque=False)
    return found


def _examine_motors(found: _Findings, bus: SerialMotorsBus, settings: RigSettings) -> None:
    role, calibration, heard = found.role, found.calibration, answering(bus)

    def read(register: str) -> dict[str, float]:
        """The median of three, as a servo now and then reports nonsense."""
        readings = [bus.sync_read(register, heard, num_retry=RETRIES) for _ in range(3)]
        return {joint: sorted(reading[joint] for reading in readings)[1] for joint in heard}

    holding = bool(heard) and any(read("Torque_Enable").values())
    if heard:
        found.checks["voltage"] = check_voltage(role, read("Present_Voltage"), read("Max_Voltage_Limit"))
        found.checks["temperature"] = check_temperature(role, read("Present_Temperature"), settings.guards)
    summary = HOLDING if holding else "All six answer, and their torque is off."
    found.attempt("motors", lambda: check_motors(role, bus, heard), lambda _: summary)
    if calibration and found.checks["motors"].status == "ok":
        matching = f"The motors hold {calibration.path}."
        found.attempt("calibration", lambda: check_calibration(role, bus, calibration), lambda _: matching)
        if found.checks["calibration"].status == "ok":
            found.stance = Stance(read("Present_Position"), calibration, holding)


def _check_taught(folder: Path, calibration: Calibration) -> Check:
    try:
        untaught = TaughtFile(folder, calibration.path).read().untaught
    except UserError as mistake:
        return Check("taught poses", "failed", str(mistake))
    if untaught:
        fix = f"Still to teach: {', '.join(untaught)}. The console asks for that before the arm moves."
        return Check("taught poses", "warning", fix)
    return Check("taught poses", "ok", "The wrist, the floor, home and rest are taught.")
