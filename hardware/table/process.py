"""`python -m hardware.table.process FOLDER JOB`: one sitting, from the doctor to the last key."""

import gc
import signal
import sqlite3
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from fastapi import APIRouter

from hardware.console.desk import PAGE_LOST, Desk, SittingClosedError
from hardware.console.live import live_routes
from hardware.console.review import review_routes
from hardware.console.screens import Screen
from hardware.rig import Rig
from hardware.table.address import serving_console
from hardware.table.preparation import prepared_rig
from hardware.table.resting import CARRY_ON, rest
from pairlab.errors import UserError
from pairlab.study.folder import Study

JOBS = {
    "record": "hardware.table.demonstrations:record_demonstrations",
    "evaluate": "hardware.table.trials:run_trials",
}
"""Imported only once the console is up, since they load LeRobot."""
SECONDS_UNATTENDED = 300
"""With neither a flow nor a page for this long, the table closes."""
SECONDS_UNATTENDED_AT_THE_END = 3
SECONDS_FOR_THE_LOCK = 10


def main(folder: str, job: str) -> None:
    study, desk = Study(folder), Desk()
    sys.setswitchinterval(0.0005)  # Python's own 5 ms would let any other thread make a tick late
    for ending in signal.SIGINT, signal.SIGTERM:
        signal.signal(ending, lambda *_: desk.closing.set())
    routes = live_routes(study, desk), review_routes(study, live=True), _flow_routes(desk)
    with study.table_lock().acquire(SECONDS_FOR_THE_LOCK), serving_console(study, *routes):
        threading.Thread(target=_keep_watch, args=(study, desk), daemon=True).start()
        with suppress(SittingClosedError):
            _sit_or_fail(study, desk, job)
        desk.ended = True
        desk.show(Screen("The sitting has ended", desk.failure or "All that was kept or scored is saved."))
        if desk.watched:
            time.sleep(0.5)  # for the page to learn that the silence to come is no fault


def _sit_or_fail(study: Study, desk: Desk, job: str) -> None:
    try:
        _sit(study, desk, job)
    except SittingClosedError:
        raise
    except UserError as mistake:
        desk.failure = str(mistake)
    except (OSError, sqlite3.OperationalError) as trouble:
        desk.failure = f"{trouble}. If the disk is full, free some space and run the same command again."
    except Exception as fault:
        desk.failure = f"The table failed ({fault}). The details are in {study.table / 'log'}."
        with suppress(OSError):
            traceback.print_exc()
    desk.ended = True
    desk.ask(Screen("The sitting has ended", desk.failure or "", sound="warning"))


def _sit(study: Study, desk: Desk, job: str) -> None:
    if job == "evaluate":
        from pairlab.training.startup import load_lerobot

        load_lerobot()
    work: Callable[[Study, Rig, Desk], bool] = resolve_name(JOBS[job])
    study.dataset.recover()
    while True:
        with prepared_rig(study, desk, leader=job == "record") as rig:
            gc.freeze()  # a full collection over LeRobot's imports would take several ticks
            desk.ended = work(study, rig, desk)
            if desk.ended:
                rest(rig, desk, Screen("All done", "Everything is saved."))
            text = "Everything is saved. Leave this open, or stop the command and run it again later."
            rest(rig, desk, Screen("On a break", text, [CARRY_ON]))


def _keep_watch(study: Study, desk: Desk) -> None:
    simulated = study.settings.rig.simulated
    while not desk.closing.wait(0.05):
        rig = desk.rig
        if rig and not simulated and not desk.watched and rig.state().arm == "moving":
            desk.stop(PAGE_LOST)
        patience = SECONDS_UNATTENDED_AT_THE_END if desk.ended else SECONDS_UNATTENDED
        if time.monotonic() - desk.attended_at > patience:
            desk.closing.set()
    desk.stop("The command was stopped.")


def _flow_routes(desk: Desk) -> APIRouter:
    router = APIRouter()

    @router.get("/status")
    async def status() -> dict[str, Any]:
        desk.attended_at = time.monotonic()
        is_open = desk.attended_at - desk.open_at < SECONDS_UNATTENDED_AT_THE_END
        return {"ended": desk.ended, "failure": desk.failure, "open": is_open, "alarm": desk.alarm}

    @router.post("/close")
    async def close() -> None:
        desk.closing.set()

    return router


if __name__ == "__main__":
    main(*sys.argv[1:])
