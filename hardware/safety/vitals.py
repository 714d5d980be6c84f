"""What the follower's temperatures, voltages and loads mean. One odd reading never decides anything."""

from collections import defaultdict, deque
from collections.abc import Collection, Mapping

from hardware.safety.faults import HeatError, MotorError, OverloadError, RigError
from pairlab.config.rig import GuardSettings
from pairlab.joints import JOINTS

REGISTERS = ("Present_Temperature", "Present_Voltage", "Present_Position", "Present_Load")
READINGS = 4
"""Kept of each register: about a second's worth."""
COOLING = 5
"""°C under the limit at which a hot motor may move again."""
MIN_VOLTS = 4.0
"""The servos are rated down to this, and a 5 V supply sags towards it under load."""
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
        self.last_stall: tuple[str, float] | None = None
        """The joint that last strained without moving, however briefly, and when."""

    def note(
        self, register: str, values: Mapping[str, float], *, powered: Collection[str], now: float
    ) -> None:
        for joint, value in values.items():
            self._readings[register, joint].append(value)
        if register == "Present_Load" and (stalled := self._stalled(loads=1, places=2)):
            self.last_stall = stalled, now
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
        """Given once for each second of strain."""
        if joint := self._stalled(loads=READINGS, places=READINGS):
            self._readings["Present_Load", joint].clear()
            return OverloadError(f"The {joint} motor strained against something for a second.")
        return None

    def _stalled(self, *, loads: int, places: int) -> str | None:
        """By that many of the latest readings. The gripper strains in every grasp, at a limited torque."""
        for joint in JOINTS[:-1]:
            load, place = (
                self._latest("Present_Load", joint, loads),
                self._latest("Present_Position", joint, places),
            )
            strained = load and min(map(abs, load)) >= 1000 * self._settings.load
            if strained and place and max(place) - min(place) < STALLED_WITHIN:
                return joint
        return None

    def _latest(self, register: str, joint: str, count: int) -> list[float]:
        """Empty until there are that many."""
        readings = list(self._readings[register, joint])
        return readings[-count:] if len(readings) >= count else []

    def _usual(self, register: str, joint: str) -> float | None:
        latest = self._latest(register, joint, 3)
        return sorted(latest)[1] if latest else None

    def _lack_of_power(self) -> MotorError | None:
        """Three low readings in a row, by when a stall that caused them has been seen."""
        for joint in JOINTS:
            if (tenths := self._latest("Present_Voltage", joint, 3)) and max(tenths) < 10 * MIN_VOLTS:
                return MotorError(
                    f"The {joint} motor has only {tenths[-1] / 10:g} V. Check the power supply."
                )
        return None

    def _heat(self, powered: Collection[str]) -> HeatError | None:
        for joint, celsius in self._hot.items():
            cool = f"cool to {self._settings.temperature - COOLING} °C"
            if joint in self.release_at:
                fix = "Park the arm or support it: the motor's torque is cut when the countdown ends."
            elif joint in powered:
                fix = f"Park and release the arm, and let it {cool}."
            else:
                fix = f"Its torque is off; let it {cool}."
            return HeatError(f"The {joint} motor is at {celsius} °C. {fix}")
        return None
