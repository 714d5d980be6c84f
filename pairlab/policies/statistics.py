"""What a checkpoint's normalisation statistics say about the joints that it was trained on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from pairlab.joints import (
    ACTION,
    ARM,
    JOINTS,
    STATE,
    fitting_spans,
    foreign_unit,
    unit_by_bounds,
    unit_by_ticks,
    wrapped_joint,
)
from pairlab.policies.checks import read_config
from pairlab.settings import Unit

Figures = dict[str, np.ndarray]
"""Six values for each statistic, such as `mean`."""


@dataclass(frozen=True)
class JointStatistics:
    unit: Unit | None = None
    """None where it is not proved."""
    states: np.ndarray | None = None
    """Each joint's lowest value in training, and in a second row its highest."""
    fault: str | None = None
    """Why it must not drive an arm, as a phrase that follows "its checkpoint"."""


def joint_statistics(folder: Path, *, by_pairlab: bool = False) -> JointStatistics:
    """A fault is returned and not raised, so that trials which are already scored can still be reported."""
    config = read_config(folder)
    try:
        state = _figures(folder, "policy_preprocessor*.safetensors", STATE)
        action = _figures(folder, "policy_postprocessor*.safetensors", ACTION)
    except (SafetensorError, TypeError) as error:
        return JointStatistics(fault=f"has statistics that cannot be read ({error})")
    used = {ACTION: action} | ({STATE: state} if STATE in (config.get("input_features") or ()) else {})
    for key, figures in used.items():
        if not figures:
            return JointStatistics(fault=f"has no statistics of {key} for the SO-101's six joints")
    # Relative actions are small offsets from the state, which say nothing of the unit.
    absolute = {STATE: state} if config.get("use_relative_actions") and state else used
    for key, figures in absolute.items():
        reach = np.abs(_reached(figures)[:, ARM]).max()
        if unit := foreign_unit(reach):
            return JointStatistics(fault=f"has an {key} that reaches {reach:.4g}, as if in {unit}")
    sensed = state or action
    bounds = _reached(sensed) if {"min", "max"} <= sensed.keys() else None
    proved = None if bounds is None else unit_by_ticks(bounds)
    spans = fitting_spans(bounds) if bounds is not None and proved == "percent" else None
    if joint := wrapped_joint(fitting[0] for fitting in spans or ()):
        fault = f"learnt under a calibration whose sweep of {joint} crossed the encoder's seam"
        return JointStatistics(proved, fault=fault)
    proved = proved or unit_by_bounds(_reached(sensed), _reached(action))
    return JointStatistics(proved or ("degrees" if by_pairlab else None), bounds if state else None)


def _figures(folder: Path, files: str, feature: str) -> Figures:
    """Nothing unless all are finite and for six joints. Without them LeRobot passes values on unscaled."""
    found = {}
    for path in sorted(folder.glob(files)):
        with safe_open(path, "numpy") as file:
            for key in file.keys():  # noqa: SIM118 (it is no dictionary)
                of, _, statistic = key.rpartition(".")
                if of == feature and statistic != "count":
                    found[statistic] = file.get_tensor(key).ravel()
    return found if all(len(one) == len(JOINTS) and np.isfinite(one).all() for one in found.values()) else {}


def _reached(figures: Figures) -> np.ndarray:
    """Rows of values whose magnitudes the data is known to have reached."""
    if {"min", "max"} <= figures.keys():
        return np.array([figures["min"], figures["max"]])
    rows = [values for statistic, values in figures.items() if statistic != "std"]
    if "std" in figures:
        rows.append(np.hypot(figures.get("mean", 0), figures["std"]))
    return np.array(rows or list(figures.values()))
