"""The control loop, the same for demonstrations and trials."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hardware.rig import Action, Controller, Observation, Rig
from pairlab.stages import Stage


class ActionNotFiniteError(Exception):
    """The controller asked for NaN or infinity, which never reaches the arm."""


@dataclass(frozen=True)
class Outcome:
    stage: Stage
    seconds: float
    note: str | None = None


def drive(rig: Rig, controller: Controller, *, seconds: float) -> Iterator[tuple[Observation, Action]]:
    """Let `controller` move the arm until it ends or time is up, and give what it saw and did each tick."""
    for _ in range(round(seconds * rig.fps)):
        observation = rig.observe()
        action = controller(observation)
        if action is None:
            return
        if not np.isfinite(action).all():
            raise ActionNotFiniteError("The policy gave an action that is not finite.")
        rig.send(action)
        yield observation, action


def roll_out(rig: Rig, policy: Controller, *, seconds: float) -> Outcome:
    """One trial from the present placement. It ends at success, at a bad action or when time is up."""
    ticks, note = 0, None
    try:
        for _ in drive(rig, policy, seconds=seconds):
            ticks += 1
            if rig.stage() == "place":
                break
    except ActionNotFiniteError as fault:
        note = str(fault)
    return Outcome(rig.stage(), ticks / rig.fps, note)
