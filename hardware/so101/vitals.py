"""What the follower's temperatures, voltages and loads mean. One odd reading never decides anything."""

from collections import defaultdict, deque
from collections.abc import Collection, Mapping

from hardware.faults import HeatError, MotorError, OverloadError, RigError
from hardware.so101.links import JOINTS
from pairlab.study.rig_settings import GuardSettings

REGISTERS = ("Present_Temperature", "Present_Voltage", "Present_Position", "Present_Load")
READINGS = 4
"""Kept of each register: about a second's worth."""
COOLING = 5
"""°C under the limit at which a hot motor may move again."""
LEAST_VOLTS = 4.5
STALLED_WITHIN = 3.0
"""Degrees."""


class Vitals:
    def __init__(self, settings: GuardSettings) -> None:
        self._settings = settings
        self._readings: dict[tuple[str, str], deque[float]] = defaultdict(lambda: deque(maxlen=READINGS))
        self._hot: dict[str, float] = {}
        self.release_at: dict[str, float] = {}
        """When each motor that is too hot loses its torque, on the clock that `note` is given."""
        self.fault: RigError | None = None

    def note(
        self, register: str, values: Mapping[str, float], *, powered: Collection[str], now: float
    ) -> None:
        for joint, value in values.items():
            self._readings[register, joint].append(value)
        limit = self._settings.temperature
        heat = {joint: self._usual("Present_Temperature", joint) or 0 for joint in JOINTS}
        self._hot = {
            joint: celsius
            for joint, celsius in heat.items()
            if celsius >= limit or (joint in self._hot and celsius > limit - COOLING)
        }
        self.release_at = {
            joint: self.release_at.get(joint, now + self._settings.countdown)
            for joint in powered
            if heat[joint] >= limit
        }
        self.fault = self._lack_of_power() or self._heat(powered)

    def overload(self) -> OverloadError | None:
        """Given once for each second of strain. The gripper strains in every grasp, at a limited torque."""
        for joint in JOINTS[:-1]:
            loads, places = self._readings["Present_Load", joint], self._readings["Present_Position", joint]
            strained = len(loads) == READINGS and min(map(abs, loads)) >= 1000 * self._settings.load
            if strained and max(places) - min(places) < STALLED_WITHIN:
                loads.clear()
                return OverloadError(f"The {joint} motor strained against something for a second.")
        return None

    def _usual(self, register: str, joint: str) -> float | None:
        latest = list(self._readings[register, joint])[-3:]
        return sorted(latest)[1] if len(latest) == 3 else None

    def _lack_of_power(self) -> MotorError | None:
        for joint in JOINTS:
            if (tenths := self._usual("Present_Voltage", joint)) is not None and tenths < 10 * LEAST_VOLTS:
                return MotorError(f"The {joint} motor has only {tenths / 10:g} V. Check the power supply.")
        return None

    def _heat(self, powered: Collection[str]) -> HeatError | None:
        for joint, celsius in self._hot.items():
            cool = f"cool to {self._settings.temperature - COOLING} °C"
            if joint in self.release_at:
                mend = "Park the arm or support it: the motor goes limp when the countdown ends."
            elif joint in powered:
                mend = f"Park and release the arm, and let it {cool}."
            else:
                mend = f"Its torque is off; let it {cool}."
            return HeatError(f"The {joint} motor is at {celsius} °C. {mend}")
        return None
