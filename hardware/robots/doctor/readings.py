"""What the motors' readings say about an arm at rest."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hardware.robots.checks import Check
from hardware.robots.so101.calibration import Calibration
from hardware.robots.so101.kinematics import NEARLY_FOLDED_WITHIN, PITCH_JOINTS, degrees_from_folded
from hardware.robots.so101.ports import Role
from hardware.safety.vitals import COOLING, MIN_VOLTS
from pairlab.config.rig import GuardSettings
from pairlab.joints import JOINTS

MIN_IDLE_VOLTS = MIN_VOLTS + 0.5
"""A supply that gives less to an idle arm has no room to sag under load."""
WARM_WITHIN = 10
"""°C of the limit."""
MAX_OFFSET = 10.0
"""Degrees."""


@dataclass(frozen=True)
class Stance:
    degrees: Mapping[str, float]
    calibration: Calibration
    holding: bool

    @property
    def folded(self) -> bool:
        return degrees_from_folded(np.array([self.degrees[joint] for joint in JOINTS])) < NEARLY_FOLDED_WITHIN


def check_voltage(role: Role, tenths: Mapping[str, float], limits: Mapping[str, float]) -> Check:
    name = f"{role} voltage"
    for joint, value in tenths.items():
        if value < 10 * MIN_IDLE_VOLTS:
            fix = "Plug in the arm's power supply, and check its cables."
            return Check(name, "failed", f"{joint} has {value / 10:g} V, under {MIN_IDLE_VOLTS} V. {fix}")
        if value > limits[joint]:
            fix = "Unplug the power supply now: it may be the other arm's."
            return Check(
                name, "failed", f"{joint} has {value / 10:g} V, over its {limits[joint] / 10:g} V. {fix}"
            )
    return Check(name, "ok", f"{min(tenths.values()) / 10:g} to {max(tenths.values()) / 10:g} V.")


def check_temperature(role: Role, celsius: Mapping[str, float], guards: GuardSettings) -> Check:
    name, joint = f"{role} temperature", max(celsius, key=celsius.__getitem__)
    found = f"The warmest motor, {joint}, is at {celsius[joint]:g} °C."
    if celsius[joint] > guards.temperature - COOLING:
        fix = f"Lay the arm down, cut its power, and let it cool to {guards.temperature - COOLING} °C."
        return Check(name, "failed", f"{found} {fix}")
    if celsius[joint] >= guards.temperature - WARM_WITHIN:
        return Check(name, "warning", f"{found} Motion stops at {guards.temperature} °C, so let it rest.")
    return Check(name, "ok", found)


def check_offset(follower: Stance | None, leader: Stance | None) -> Check:
    """Arms that lie folded stand alike in the joints that fold. The others lie wherever they were left."""
    name = "leader offset"
    if not (follower and leader):
        return Check(name, "skipped", "It needs both arms, calibrated.")
    for joint in JOINTS[:-2]:  # wrist_roll has no end stops to go by
        short, full = sorted((follower, leader), key=lambda arm: arm.calibration.travel(joint))
        if (shift := (full.calibration.travel(joint) - short.calibration.travel(joint)) / 2) > MAX_OFFSET:
            found = f"The arms' ranges for {joint} differ so much that their zeros may be {shift:.0f}° apart."
            fix = f"Run `{short.calibration.command}`, and move every joint from end to end."
            return Check(name, "failed", f"{found} {fix}")
    if follower.holding or not (follower.folded and leader.folded):
        fix = "To measure it, lay both arms down folded alike, with the torque off, and run the doctor again."
        return Check(name, "warning", f"Not measured. {fix}")
    folding = [JOINTS[index] for index in PITCH_JOINTS]
    offsets = {joint: abs(follower.degrees[joint] - leader.degrees[joint]) for joint in folding}
    joint = max(offsets, key=offsets.__getitem__)
    found = f"Of the joints that fold, the arms differ most at {joint}, by {offsets[joint]:.0f}°."
    if offsets[joint] <= MAX_OFFSET:
        return Check(name, "ok", found)
    fix = "Pose them alike and try again. If it stays, calibrate both with `lerobot-calibrate`."
    return Check(name, "failed", f"{found} {fix}")
