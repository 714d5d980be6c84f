"""A flow's hold on the table's process: it starts it or attaches to it, and can be killed without it."""

import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx

from hardware.operator.address import choose_port, console_links, console_secret
from pairlab.config.parsing import STUDY_FILE
from pairlab.errors import UserError
from pairlab.files import write_whole
from pairlab.naming import digest
from pairlab.store.folder import Study

MAX_QUICK_DEATHS = 3
SECONDS_OF_A_SOUND_LIFE = 60
SECONDS_TO_CLOSE = 120
"""Loading a policy cannot be interrupted. The arm holds from the first moment."""
PARKING = "park"
"""The job of a table that only puts the arm away."""


class RigEditedError(UserError):
    def __init__(self) -> None:
        super().__init__("[rig] in study.toml has changed, so the command must start the sitting anew.")


class Table:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._child: subprocess.Popen[bytes] | None = None
        self._alarm: str | None = None
        self._starts: list[float] = []
        headers = {"authorization": f"Bearer {console_secret(study)}"}
        self._http = httpx.Client(headers=headers, trust_env=False, verify=False, timeout=2)

    @property
    def alive(self) -> bool:
        return (self._child is not None and self._child.poll() is None) or self._study.console_is_open()

    def status(self) -> dict[str, Any]:
        """Empty while the table does not answer."""
        with suppress(httpx.HTTPError):
            return dict(self._http.get(f"{console_links(self._study)[0]}status").raise_for_status().json())
        return {}

    def open(self, job: str, inputs: object) -> None:
        """Attach to a table that is at this very work, or else start one."""
        self._job, path = job, self._study.table / "work"
        work = digest(job, inputs, self._study.settings.model_dump(mode="json"))
        status = self.status()
        if (
            self.alive
            and path.exists()
            and path.read_text() == work
            and not (status.get("ended") or status.get("dismissed"))
        ):
            return
        if status.get("hot"):  # a new table would start its countdown anew
            raise UserError(status["alarm"])
        self.close()
        write_whole(path, work)
        self._start()

    def keep_up(self) -> None:
        """Call this while there is work left. It raises the table's failure, and replaces a killed table."""
        if not self.alive:
            self._start()
        if (status := self.status()).get("edited"):
            raise RigEditedError
        if failure := status.get("failure"):
            raise UserError(failure)
        self.ring(status)

    def ring(self, status: dict[str, Any]) -> None:
        """Sound a new alarm in the terminal: there may be no page to do it."""
        alarm = status.get("alarm")
        if alarm and not self._alarm:
            print(f"\a{alarm}", file=sys.stderr)
        self._alarm = alarm

    def call_for_parking(self) -> None:
        self._post("call-for-parking")

    def leave(self) -> None:
        """Once the work is done. The table stays for an operator whose page is still open."""
        if not (status := self.status()).get("open"):
            self.dismiss()
        else:
            self._tell_of_torque(status)

    def dismiss(self) -> None:
        """End the work. The process stays to watch an arm that has torque."""

        def only_watches() -> bool:
            status = self.status()
            return bool(status and status["ended"] and not status["working"] and _has_torque(status))

        self._post_until("dismiss", only_watches)
        self._tell_of_torque(self.status())

    def close(self) -> None:
        self._post_until("close", lambda: False)

    def _tell_of_torque(self, status: dict[str, Any]) -> None:
        command = shlex.join(["pairlab", "park", str(self._study.folder)])
        if status.get("arm") == "lost":
            print("The arm does not answer. If it holds, support it and cut its power.", file=sys.stderr)
        elif _has_torque(status):
            print(f"The arm still has torque, and is watched. To put it away: {command}", file=sys.stderr)

    def _post_until(self, path: str, enough: Callable[[], bool]) -> None:
        deadline = time.monotonic() + SECONDS_TO_CLOSE
        while self.alive:
            if time.monotonic() > deadline:
                raise UserError(
                    f"The table's process does not close. Its log is {self._study.table / 'log'}."
                )
            self._post(path)
            if enough():
                return
            time.sleep(0.1)

    def _post(self, path: str) -> None:
        with suppress(httpx.HTTPError):
            self._http.post(f"{console_links(self._study)[0]}{path}")

    def _start(self) -> None:
        now, log = time.monotonic(), self._study.table / "log"
        self._starts = [start for start in self._starts if now - start < SECONDS_OF_A_SOUND_LIFE] + [now]
        if len(self._starts) > MAX_QUICK_DEATHS:
            raise UserError(f"The table's process keeps ending. Its log is {log}.")
        choose_port(self._study)
        # -P keeps somebody else's `hardware/` in the working folder off the import path.
        module = "hardware.operator.process"
        command = [sys.executable, "-P", "-m", module, str(self._study.folder), self._job]
        with log.open("ab") as output:
            self._child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
            )
        while self._child.poll() is None and not self.status():  # so that its link works once it is printed
            time.sleep(0.05)


def _has_torque(status: dict[str, Any]) -> bool:
    return status.get("arm") not in (None, "off")


def study_for_parking(folder: Path | str) -> Study:
    """A mistake in study.toml must keep nobody from the arm, so the last sitting's settings then serve."""
    try:
        return Study(folder)
    except UserError:
        if not Path(folder, ".table", STUDY_FILE).exists():
            raise
    return Study(folder, settings_in=".table")


def watch_arm(study: Study) -> None:
    """Leave a table behind that watches the arm for as long as it has torque."""
    table = Table(study)
    table.open(PARKING, None)
    table.dismiss()


def dismiss_table(study: Study) -> None:
    """One that a killed flow left behind must not write beside work that needs none."""
    if study.table_is_held():
        Table(study).close()


@contextmanager
def at_the_table(study: Study, job: str, inputs: object = None) -> Iterator[Table]:
    """Ctrl-C, a cancelled run and the table's own failure end its work. It outlives any other fault."""
    table = Table(study)
    try:
        table.open(job, inputs)
        yield table
        table.leave()
    except RigEditedError:
        table.close()
        raise
    except BaseException as ending:
        if isinstance(ending, UserError) or not isinstance(ending, Exception):
            table.dismiss()
        raise
