"""One trial's motion: the policy drives until time is up, it is ended, or something halts the arm."""

from collections.abc import Callable, Generator

from hardware.control.chunking import Driver
from hardware.control.loop import ticks
from hardware.control.timing import Timing
from hardware.robots.rig import Action, Observation, Rig
from hardware.safety.faults import HaltError
from pairlab.evaluation.planned import PlannedTrial
from pairlab.store.folder import Study


class Rollout:
    def __init__(self, study: Study, rig: Rig, planned: PlannedTrial) -> None:
        self.halt: HaltError | None = None
        self.timing = Timing(rig.fps)
        self.planned, self._rig, self._seconds = planned, rig, study.settings.plan.seconds
        self._driver: Driver | None = None

    def frames(
        self, driver_for: Callable[[PlannedTrial], Driver], *, ended: Callable[[], object] = lambda: False
    ) -> Generator[Observation]:
        """Drive the arm, and give each tick as a frame of the rollouts' dataset."""
        rig = self._rig
        try:
            self._driver = driver = driver_for(self.planned)

            def controller(observation: Observation) -> Action | None:
                return None if ended() else driver(observation)

            for observation, sent in ticks(rig, controller, seconds=self._seconds):
                yield self.timing.frame(observation, sent)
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
