"""LeRobot's calibration files."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from lerobot.motors import MotorCalibration
from lerobot.utils.constants import HF_LEROBOT_CALIBRATION, ROBOTS, TELEOPERATORS
from pydantic import TypeAdapter, ValidationError

from hardware.robots.so101.ports import Role
from pairlab.config.rig import RigSettings
from pairlab.errors import UserError
from pairlab.joints import DEGREES_A_TICK, JOINTS, MAX_TRAVEL

MAX_BYTES = 100_000
MIN_RANGE = 30.0
"""Degrees. Every joint, the gripper too, travels over three times as far."""


@dataclass(frozen=True)
class Calibration:
    path: Path
    motors: dict[str, MotorCalibration]
    command: str
    """Calibrates this arm again, into the same file."""

    def travel(self, joint: str) -> float:
        """Degrees from one end of the joint's range to the other. Zero lies halfway."""
        return (self.motors[joint].range_max - self.motors[joint].range_min) * DEGREES_A_TICK


def read_calibration(role: Role, settings: RigSettings, study_folder: Path, port: str) -> Calibration:
    """`port` is only for the command that a refusal names."""
    name = getattr(settings, role).calibration
    kinds = HF_LEROBOT_CALIBRATION / (ROBOTS if role == "follower" else TELEOPERATORS)
    folders = [kinds / f"so_{role}", kinds / f"{settings.kind}_{role}"]  # the second is an older LeRobot's
    if name.endswith(".json"):
        path = study_folder / Path(name).expanduser()
    else:
        paths = [folder / f"{name or f'my_{role}'}.json" for folder in folders]
        path = next((path for path in paths if path.is_file()), paths[0])
    options = {"type": f"{settings.kind}_{role}", "port": port, "id": path.stem}
    if path.parent != folders[0]:
        options["calibration_dir"] = str(path.parent)
    prefix = "robot" if role == "follower" else "teleop"
    command = shlex.join(["lerobot-calibrate", *(f"--{prefix}.{k}={v}" for k, v in options.items())])
    if not name or not path.is_file():
        known = sorted({file.stem for folder in folders for file in folder.glob("*.json")})
        cause = f"There is no calibration file {path}" if name else f"[rig.{role}] names no calibration"
        choice = f"Set `calibration` to one of {', '.join(known)}, or make" if known else "Make"
        raise UserError(f"{cause}. {choice} one with `{command}` and name its id there.")
    calibration = Calibration(path, _motors_in(path), command)
    if calibration.motors.keys() != set(JOINTS):
        raise UserError(
            f"{path} is in an old format, or is no calibration of this arm. "
            f"Move it away, and calibrate again with `{command}`."
        )
    for joint in JOINTS:
        if calibration.travel(joint) < MIN_RANGE:
            raise UserError(
                f"{path} gives {joint} only {calibration.travel(joint):.0f}° of travel. "
                f"Calibrate again with `{command}`, and move every joint from end to end."
            )
        if calibration.travel(joint) > MAX_TRAVEL and joint != "wrist_roll":
            raise UserError(
                f"{path} gives {joint} {calibration.travel(joint):.0f}° of travel, more than the joint has: "
                "its sweep crossed the encoder's seam, so its zero and its limits are wrong. Switch the arm "
                f"off and on, run `{command}`, and start with every joint in the middle of its range."
            )
    return calibration


def _motors_in(path: Path) -> dict[str, MotorCalibration]:
    with path.open("rb") as file:
        try:
            return TypeAdapter(dict[str, MotorCalibration]).validate_json(
                file.read(MAX_BYTES), extra="forbid"
            )
        except ValidationError as error:
            mistakes = error.errors()
            if all(mistake["type"] == "unexpected_keyword_argument" for mistake in mistakes):
                keys = ", ".join(".".join(map(str, mistake["loc"])) for mistake in mistakes)
                raise UserError(
                    f"LeRobot cannot read {path}, because it does not know {keys}. Delete that from the file."
                ) from None
            return {}
