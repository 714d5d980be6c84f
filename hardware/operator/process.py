"""`python -m hardware.operator.process FOLDER JOB`: a sitting, from the doctor until the arm is put away."""

import gc
import signal
import sqlite3
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pkgutil import resolve_name
from typing import Any

from fastapi import APIRouter

from hardware.console.live import live_routes
from hardware.console.notices import alarm
from hardware.console.presence import SECONDS_BETWEEN_PAGES
from hardware.console.review import review_routes
from hardware.console.screens import Screen
from hardware.console.state import Desk, SittingClosedError
from hardware.operator.address import serving_console
from hardware.operator.client import PARKING, RigEditedError
from hardware.operator.resting import CARRY_ON, PUT_AWAY, rest, rig_at_the_desk
from hardware.robots.rig import Rig
from hardware.robots.so101.ports import Handover
from hardware.safety.faults import HaltError
from pairlab.errors import UserError
from pairlab.store.folder import Study

JOBS = {
    "record": "hardware.operator.demonstrations:record_demonstrations",
    "evaluate": "hardware.operator.trials:run_trials",
}
"""Imported only once the console is up, since they load LeRobot."""
SECONDS_UNATTENDED = 300
"""With no flow, no page and no torque for this long, the table closes."""
SECONDS_FOR_THE_LOCK = 10
PAGE_LOST = "The console's page was lost or hidden, so the arm was stopped."
ENDED = "The sitting has ended"


class TableProcess:
    def __init__(self, study: Study) -> None:
        self._study, self._desk = study, Desk(simulated=study.settings.rig.simulated)
        self._working = True
        self._dismissed = False
        """The command has ended. The work ends too, and the process once the arm has no torque."""
        self._closing = False
        """The process must end now."""
        self._arm: str | None = None
        """What a real arm was last seen to do."""
        self._handover, self._handing_over = Handover(study.settings.rig.follower), threading.Lock()

    def run(self, job: str) -> None:
        study, desk = self._study, self._desk
        for ending in signal.SIGINT, signal.SIGTERM:
            signal.signal(ending, lambda *_: setattr(self, "_closing", True))
        routes = live_routes(study, desk), review_routes(study, live=True), self._flow_routes()
        with study.table_lock().acquire(SECONDS_FOR_THE_LOCK), serving_console(study, *routes):
            threading.Thread(target=self._keep_watch, daemon=True).start()
            if job != PARKING:
                self._work_or_fail(job)
            self._working = False
            desk.show(Screen(ENDED, self._see_off(PUT_AWAY if job == PARKING else ENDED)))
            if desk.presence.was_open():
                time.sleep(0.7)  # for the pages to learn that the silence to come is no fault

    def _work_or_fail(self, job: str) -> None:
        desk = self._desk
        try:
            self._work(job)
        except SittingClosedError:
            pass
        except UserError as mistake:
            desk.failure = mistake
        except (OSError, sqlite3.OperationalError) as trouble:
            fix = "If the disk is full, free some space and run the same command again."
            desk.failure = UserError(f"{trouble}. {fix}")
        except Exception as fault:
            log = self._study.table / "log"
            desk.failure = UserError(f"The table failed ({fault}). The details are in {log}.")
            with suppress(OSError):
                traceback.print_exc()
        with self._handing_over:  # or the table could close before it has looked at the arm once more
            desk.ended = False
            self._handover.withdraw()

    def _work(self, job: str) -> None:
        study, desk = self._study, self._desk
        if job == "evaluate":
            from pairlab.policies.startup import load_lerobot

            load_lerobot()
        from hardware.operator.preparation import prepared_rig  # loads LeRobot

        work: Callable[[Study, Rig, Desk], None] = resolve_name(JOBS[job])
        study.dataset.recover()
        while True:
            with prepared_rig(study, desk, leader=job == "record") as rig:
                gc.freeze()  # a full collection over LeRobot's imports would take several ticks
                work(study, rig, desk)
                text = "Everything is saved. Leave this open, or stop the command and run it again later."
                rest(desk, Screen("On a break", text, [CARRY_ON]))

    def _see_off(self, title: str) -> str:
        """Watch the arm for as long as it has torque, and give the last page's words."""
        desk = self._desk

        with ExitStack() as opened:
            try:
                if not (desk.simulated or self._closing):
                    self._arm = (
                        opened.enter_context(rig_at_the_desk(self._study, desk, cameras=False)).state().arm
                    )
            except (UserError, HaltError, OSError) as trouble:
                desk.failure = desk.failure or (UserError(trouble) if title == PUT_AWAY else None)
            text = str(desk.failure or "All that was kept or scored is saved.")
            desk.interrupted.clear()
            desk.presence.attend()
            desk.ended = True
            with suppress(SittingClosedError):
                screen = Screen(title, text, sound="warning" if desk.failure else None)
                rest(desk, screen, unless=lambda: self._dismissed and (not desk.rig or self._arm == "limp"))
        if desk.simulated or self._arm == "limp":
            return text
        return f"{text} Nothing here watches the arm now. If it has torque, run pairlab park."

    def _keep_watch(self) -> None:
        desk, presence = self._desk, self._desk.presence
        while True:
            time.sleep(0.05)
            if (state := desk.state) and not desk.simulated:
                self._arm = state.arm
                if state.arm == "moving" and not presence.watched:
                    desk.stop(PAGE_LOST)
            if desk.powered:
                presence.attend()
            patience = SECONDS_BETWEEN_PAGES if desk.ended else SECONDS_UNATTENDED
            if presence.seconds_unattended > patience or self._arm_is_handed_over():
                self._closing = True
            if self._closing or (self._dismissed and self._working):
                desk.interrupted.set()
                desk.stop("The command was stopped.")

    def _arm_is_handed_over(self) -> bool:
        """A table that only watches the arm gives way to the doctor, or to another study."""
        desk = self._desk
        with self._handing_over:
            taken_up = self._handover.taken_up
            idle = desk.ended and not (self._working and desk.presence.was_open())
            (self._handover.offer if idle and self._arm in ("holding", "limp") else self._handover.withdraw)()
        return taken_up

    def _flow_routes(self) -> APIRouter:
        router, desk = APIRouter(), self._desk

        @router.get("/status")
        async def status() -> dict[str, Any]:
            desk.presence.attend()
            state = desk.state
            return {
                "ended": desk.ended,
                "working": self._working,
                "failure": desk.failure and str(desk.failure),
                "edited": isinstance(desk.failure, RigEditedError),
                "open": desk.presence.was_open(),
                "alarm": alarm(state),
                "arm": state.arm if state and not desk.simulated else None,
            }

        @router.post("/dismiss")
        async def dismiss() -> None:
            self._dismissed = True

        @router.post("/close")
        async def close() -> None:
            self._closing = True

        return router


if __name__ == "__main__":
    sys.setswitchinterval(0.0005)  # Python's own 5 ms would let any other thread make a tick late
    TableProcess(Study(sys.argv[1])).run(sys.argv[2])
