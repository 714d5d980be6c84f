"""The unit of each episode's joints, and what turns it into degrees. A merged dataset may mix several."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pairlab.errors import UserError
from pairlab.joints import (
    ACTION,
    ARM,
    DEGREES_A_TICK,
    JOINTS,
    STATE,
    Scale,
    fitting_spans,
    foreign_unit,
    is_on_degree_ticks,
    unit_by_bounds,
    unit_by_ticks,
    wrapped_joint,
)
from pairlab.settings import Unit
from pairlab.store.datasets.columns import Columns

MIN_DISTINCT_VALUES = 20
"""So many are all even ticks, which would hide a range twice as long, only once in a million."""
ASK_FOR_CALIBRATION = "Give --calibration, or `calibration` in [follow], with the follower's .json file"


@dataclass(frozen=True)
class Reading:
    """Of one episode. Its `problem` matters only if the episode is to be adopted."""

    unit: Unit | None = None
    scale: Scale | None = None
    problem: str | None = None
    """A sentence, less its subject: "The joints in episode 3 of cubes"."""

    def in_degrees(self, columns: Columns) -> Columns:
        if self.scale is None:
            return columns
        return columns | {key: self.scale.to_degrees(columns[key]) for key in (ACTION, STATE)}


def read_units(
    episodes: list[Columns], *, calibration: Path | None, stated: Unit | None, assume_degrees: bool
) -> list[Reading]:
    """`stated` and `assume_degrees` are for episodes whose values prove nothing."""
    scale = _calibrated(calibration) if calibration else None
    readings = {n: found for n, one in enumerate(episodes) if (found := _at_sight(one, scale))}
    states = {n: one[STATE] for n, one in enumerate(episodes) if n not in readings}
    for numbers, spans in _recorded_alike(states):
        if calibration:
            problem = (
                f"were not recorded with {calibration.name}: they do not fall on that calibration's motor "
                "steps. Give the follower's file as it was at the time, or none."
            )
            found = Reading("percent", problem=problem)
        else:
            found = _by_own_ranges([states[number] for number in numbers], spans)
        readings |= dict.fromkeys(numbers, found)
    if smoothed := [one for number, one in enumerate(episodes) if number not in readings]:
        proved = unit_by_bounds(*(np.concatenate([one[key] for one in smoothed]) for key in (STATE, ACTION)))
        doubted = calibration or any(one.unit == "percent" for one in readings.values())
        rest = _as_told(proved or stated or ("degrees" if assume_degrees and not doubted else None), scale)
        readings = dict.fromkeys(range(len(episodes)), rest) | readings
    return [
        _unless_contradicted(_unless_wrapped(readings[number]), stated) for number in range(len(episodes))
    ]


def _at_sight(columns: Columns, calibrated: Scale | None) -> Reading | None:
    reach = max(np.abs(columns[key][:, ARM]).max() for key in (ACTION, STATE))
    if unit := foreign_unit(reach):
        return Reading(
            problem=f"reach {reach:.4g}, so they seem to be in {unit}. Convert them to degrees, with the "
            "gripper from 0 to 100."
        )
    if is_on_degree_ticks(columns[STATE]):
        return Reading("degrees")
    if calibrated and is_on_degree_ticks(calibrated.to_degrees(columns[STATE])):
        return Reading("percent", calibrated)
    return None


def _recorded_alike(states: dict[int, np.ndarray]) -> Iterator[tuple[list[int], list[np.ndarray]]]:
    """Each run of episodes in percent that one calibration explains, with the spans that fit them all."""
    numbers: list[int] = []
    spans: list[np.ndarray] = []
    for number, state in states.items():
        if numbers and (fewer := fitting_spans(state, spans)):
            numbers.append(number)
            spans = fewer
        elif unit_by_ticks(state) == "percent":
            if numbers:
                yield numbers, spans
            numbers, spans = [number], fitting_spans(state) or []
    if numbers:
        yield numbers, spans


def _by_own_ranges(states: list[np.ndarray], spans: list[np.ndarray]) -> Reading:
    for joint, fitting in enumerate(spans):
        distinct = len(np.unique(np.concatenate([state[:, joint] for state in states])))
        if len(fitting) > 1 and (distinct < MIN_DISTINCT_VALUES or (fitting % fitting[0]).any()):
            problem = (
                f"run from -100 to 100, LeRobot's earlier unit, and {JOINTS[joint]} moves too little to show "
                f"its range. {ASK_FOR_CALIBRATION} from that recording."
            )
            return Reading("percent", problem=problem)
    return Reading("percent", _of_ticks([fitting[0] for fitting in spans]))


def _as_told(unit: Unit | None, calibrated: Scale | None) -> Reading:
    if unit is None:
        return Reading(
            problem="do not show their unit, and the wrong one would move the arm wrongly. If they are in "
            'degrees, give --unit degrees, or `unit = "degrees"` in [follow]. If they run from -100 to 100, '
            "as with `use_degrees` off, give the unit percent and the follower's calibration."
        )
    if unit == "percent" and calibrated is None:
        problem = (
            "run from -100 to 100, LeRobot's earlier unit, and no longer fall on motor steps that would show "
            f"their ranges. {ASK_FOR_CALIBRATION} from that recording."
        )
        return Reading(unit, problem=problem)
    return Reading(unit, calibrated if unit == "percent" else None)


def _unless_wrapped(reading: Reading) -> Reading:
    spans = () if reading.scale is None else reading.scale.degrees_a_unit * 200 / DEGREES_A_TICK
    if joint := wrapped_joint(spans):
        problem = (
            f"were recorded with a calibration whose sweep of {joint} crossed the encoder's seam, so that "
            "joint's zero is unknown and a sound arm cannot follow them. Record them again."
        )
        return Reading(reading.unit, reading.scale, problem)
    return reading


def _unless_contradicted(reading: Reading, stated: Unit | None) -> Reading:
    if not stated or reading.unit in (None, stated):
        return reading
    problem = f"are in {reading.unit}, as their values show, and not in {stated}. Leave the unit out."
    return Reading(reading.unit, reading.scale, problem)


def _calibrated(calibration: Path) -> Scale:
    try:
        motors = json.loads(calibration.read_bytes())
        return _of_ticks(
            [
                (motors[joint]["range_max"] - motors[joint]["range_min"])
                * (-1 if motors[joint]["drive_mode"] else 1)
                for joint in JOINTS[ARM]
            ]
        )
    except (OSError, ValueError, LookupError, TypeError):
        raise UserError(
            f"{calibration} is no calibration of an SO-101 with a range for each joint. Give the .json file "
            "that `lerobot-calibrate` wrote for the follower."
        ) from None


def _of_ticks(spans: list[int]) -> Scale:
    return Scale.of_percent(np.array(spans) * DEGREES_A_TICK)
