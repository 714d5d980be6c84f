"""`python -m hardware.operator.process FOLDER JOB`: a sitting, from the doctor until the arm is put away."""

import gc
import shutil
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from fastapi import APIRouter

from hardware.console.live import live_routes
from hardware.console.notices import UNWATCHED, alarm
from hardware.console.presence import SECONDS_BETWEEN_PAGES
from hardware.console.review import review_routes
from hardware.console.screens import Screen
from hardware.console.state import ConsoleState, SittingClosedError
from hardware.operator.address import serving_console
from hardware.operator.client import PARKING, RigEditedError, study_for_parking
from hardware.operator.resting import CARRY_ON, PUT_AWAY, drop_rig, rest, take_rig
from hardware.robots.rig import Rig
from hardware.robots.so101.ports import Handover
from hardware.safety.faults import HaltError
from pairlab.config.parsing import STUDY_FILE
from pairlab.errors import UserError
from pairlab.store.folder import Study

JOBS = {
    "record": "hardware.operator.demonstrations:record_demonstrations",
    "evaluate": "hardware.operator.trials:run_trials",
}
"""Imported only once the console is up, since they load LeRobot."""
SECONDS_UNATTENDED = 300
"""With neither a flow nor a page for this long, the work ends."""
SECONDS_FOR_THE_LOCK = 10
PAGE_LOST = "The console's page was lost or hidden, so the arm was stopped."
ENDED = "The sitting has ended"


class TableProcess:
    def __init__(self, study: Study) -> None:
        self._study, self._console = study, ConsoleState(simulated=study.settings.rig.simulated)
        self._working = True
        self._dismissed = False
        """Nobody needs the table. Its work ends, and the process does once the arm has no torque."""
        self._closing = False
        """The process must end now."""
        self._arm: str | None = None
        """What a real arm was last seen to do."""
        self._handover = Handover(study.settings.rig.follower)

    def run(self, job: str) -> None:
        study, console = self._study, self._console
        for ending in signal.SIGINT, signal.SIGTERM:
            signal.signal(ending, lambda *_: setattr(self, "_closing", True))
        routes = live_routes(study, console), review_routes(study, live=True), self._flow_routes()
        with study.console_lock().acquire(SECONDS_FOR_THE_LOCK), serving_console(study, *routes):
            threading.Thread(target=self._keep_watch, daemon=True).start()
            if job != PARKING:
                self._work_or_fail(job)
            self._working = False
            console.show(Screen(ENDED, self._see_off(PUT_AWAY if job == PARKING else ENDED)))
            if console.presence.was_open():
                time.sleep(0.7)  # for the pages to learn that the silence to come is no fault

    def _work_or_fail(self, job: str) -> None:
        console = self._console
        try:
            with self._study.table_lock().acquire(SECONDS_FOR_THE_LOCK):
                self._work(job)
        except SittingClosedError:
            pass
        except UserError as mistake:
            console.failure = mistake
        except OSError as trouble:
            fix = "If the disk is full, free some space and run the same command again."
            console.failure = UserError(f"{trouble}. {fix}")
        except Exception as fault:
            log = self._study.table / "log"
            console.failure = UserError(f"The table failed ({fault}). The details are in {log}.")
            with suppress(OSError):
                traceback.print_exc()
        console.ended = False

    def _work(self, job: str) -> None:
        study, console = self._study, self._console
        shutil.copyfile(study.folder / STUDY_FILE, study.table / STUDY_FILE)  # for `study_for_parking`
        from hardware.operator.preparation import prepared_rig  # loads LeRobot

        work: Callable[[Study, Rig, ConsoleState], None] = resolve_name(JOBS[job])
        study.dataset.recover()
        while True:
            rig = prepared_rig(study, console, leader=job == "record")
            gc.freeze()  # a full collection over LeRobot's imports would take several ticks
            work(study, rig, console)
            text = "Everything is saved. Leave this open, or stop the command and run it again later."
            rest(console, Screen("On a break", text, [CARRY_ON]))

    def _see_off(self, title: str) -> str:
        """Watch the arm for as long as it has torque, and give the last page's words."""
        console, state = self._console, self._console.rig_state
        try:
            if console.simulated:
                drop_rig(console)
            elif not (self._closing or (state and state.fault)):  # a faulty arm might not open again
                self._arm = None
                self._arm = take_rig(self._study, console, cameras=False).state().arm
        except (UserError, HaltError, OSError) as trouble:
            if title == PUT_AWAY:
                console.failure = UserError(f"{trouble} {UNWATCHED}")
        text = str(console.failure or "All that was kept or scored is saved.")
        console.interrupted.clear()
        console.presence.wait_anew()
        console.ended = True
        with suppress(SittingClosedError):
            screen = Screen(title, text, sound="warning" if console.failure else None)
            rest(console, screen, unless=self._nothing_is_left)
        drop_rig(console)
        if console.simulated or self._arm == "off" or isinstance(console.failure, RigEditedError):
            return text
        return f"{text} Nothing here watches the arm now. If it has torque, run pairlab park."

    def _nothing_is_left(self) -> bool:
        console, state = self._console, self._console.rig_state
        if state is None or console.simulated:
            return self._dismissed
        self._arm = state.arm
        if self._handover.taken_up:
            return True
        # The doctor or another study may have the arm, but not while a hot motor's countdown runs.
        (self._handover.offer if state.release_in is None else self._handover.withdraw)()
        if state.arm == "lost":  # its cable may come back
            return console.presence.seconds_unattended > SECONDS_UNATTENDED
        if state.arm != "off":
            console.presence.wait_anew()
        return self._dismissed and state.arm == "off"

    def _keep_watch(self) -> None:
        console, presence = self._console, self._console.presence
        while True:
            time.sleep(0.05)
            if (state := console.rig_state) and not console.simulated:
                self._arm = state.arm
                if state.arm == "moving" and not presence.watched:
                    console.stop(PAGE_LOST)
            if presence.seconds_unattended > (SECONDS_BETWEEN_PAGES if console.ended else SECONDS_UNATTENDED):
                self._dismissed = True
            if self._closing or (self._dismissed and self._working):
                console.interrupted.set()
                console.stop("The command was stopped.")

    def _flow_routes(self) -> APIRouter:
        router, console = APIRouter(), self._console

        @router.get("/status")
        async def status() -> dict[str, Any]:
            console.presence.hear_command()
            state = console.rig_state
            return {
                "ended": console.ended,
                "working": self._working,
                "dismissed": self._dismissed,
                "failure": console.failure and str(console.failure),
                "edited": isinstance(console.failure, RigEditedError),
                "open": console.presence.was_open(),
                "alarm": alarm(state),
                "hot": bool(state and state.release_in is not None),
                "arm": self._arm,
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
    folder, job = sys.argv[1:]
    TableProcess(study_for_parking(folder) if job == PARKING else Study(folder)).run(job)
