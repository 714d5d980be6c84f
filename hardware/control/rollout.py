"""One trial's motion: the policy drives until time is up, it is ended, or something halts the arm."""

from collections.abc import Callable, Generator
from typing import Any

import numpy as np

from hardware.control.chunking import Driver
from hardware.control.loop import ticks
from hardware.control.timing import Timing
from hardware.robots.rig import Action, Observation, Rig
from hardware.safety.faults import HaltError
from pairlab.dataset.episode import TIMING
from pairlab.errors import UserError
from pairlab.evaluation.planned import PlannedTrial
from pairlab.store.folder import Study

TRIAL = {"trial": {"dtype": "int64", "shape": (1,), "names": None}}


def trial_label(trial: int) -> Observation:
    return dict.fromkeys(TRIAL, np.array([trial]))


class Rollout:
    def __init__(self, study: Study, rig: Rig, planned: PlannedTrial, trial: int) -> None:
        self.halt: HaltError | None = None
        self.timing = Timing(rig.fps)
        self._rig, self._planned, self._trial, self._seconds = (
            rig,
            planned,
            trial,
            study.settings.plan.seconds,
        )
        self._driver: Driver | None = None

    def frames(
        self, driver_for: Callable[[PlannedTrial], Driver], *, ended: Callable[[], object] = lambda: False
    ) -> Generator[Observation]:
        """Drive the arm, and give each tick as a frame of the rollouts' dataset."""
        rig, label = self._rig, trial_label(self._trial)
        try:
            self._driver = driver = driver_for(self._planned)

            def controller(observation: Observation) -> Action | None:
                return None if ended() else driver(observation)

            for observation, sent in ticks(rig, controller, seconds=self._seconds):
                yield self.timing.frame(observation, sent) | label
                if rig.stage() == "place":
                    return
        except HaltError as halt:
            self.halt = halt

    def measured(self) -> dict[str, object]:
        """The trial's columns in the ledger."""
        return {
            "seconds": self.timing.ticks / self._rig.fps,
            "remark": self.halt and str(self.halt),
            "clamped_ticks": self.timing.clamped,
            "late_ticks": self.timing.late,
            "stalled_ticks": self._driver.stalled if self._driver else 0,
        }


def rollout_dataset(study: Study, rig: Rig) -> dict[str, Any]:
    """The writer's options, once they are known to fit the rollouts so far."""
    if info := study.rollout_dataset.info():
        kept = {key: one["shape"] for key, one in info["features"].items() if key.startswith("observation.")}
        given = {key: list(one["shape"]) for key, one in rig.features.items() if key != "action"}
        if (kept, info["fps"]) != (given, rig.fps):
            raise UserError(
                "The rollouts so far have other cameras or another rate than [rig] now gives. "
                f"Move {study.rollout_dataset.root} away; the scores stay."
            )
    return {"fps": rig.fps, "features": rig.features | TIMING | TRIAL, "robot_type": rig.robot_type}
