"""A flow's hold on the table's process: it starts it or attaches to it, and can be killed without it."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx

from hardware.table.address import choose_port, console_links, console_secret
from pairlab.errors import UserError
from pairlab.files import write_whole
from pairlab.naming import digest
from pairlab.study.folder import Study

MOST_QUICK_DEATHS = 3
SECONDS_OF_A_SOUND_LIFE = 60
SECONDS_TO_CLOSE = 120
"""Loading a policy cannot be interrupted. The arm holds from the first moment."""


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
        return (self._child is not None and self._child.poll() is None) or self._study.table_is_held()

    def status(self) -> dict[str, Any]:
        """Empty while the table does not answer."""
        with suppress(httpx.HTTPError):
            return dict(self._http.get(f"{console_links(self._study)[0]}status").raise_for_status().json())
        return {}

    def open(self, job: str, inputs: object) -> None:
        """Attach to a table that is at this very work, or else start one."""
        self._job, path = job, self._study.table / "work"
        work = digest(job, inputs, self._study.settings.model_dump(mode="json"))
        if self.alive and path.exists() and path.read_text() == work and not self.status().get("ended"):
            return
        self.close()
        write_whole(path, work)
        self._start()

    def keep_up(self) -> None:
        """Call this while there is work left. It raises the table's failure, and replaces a killed table."""
        if not self.alive:
            self._start()
        status = self.status()
        if failure := status.get("failure"):
            raise UserError(failure)
        if (alarm := status.get("alarm")) and alarm != self._alarm:  # there may be no page to sound it
            print(f"\a{alarm}", file=sys.stderr)
        self._alarm = alarm

    def leave(self) -> None:
        """An operator whose page is still open keeps the table, to park the arm."""
        if self._study.settings.rig.simulated or not self.status().get("open"):
            self.close()

    def close(self) -> None:
        deadline = time.monotonic() + SECONDS_TO_CLOSE
        while self.alive:
            if time.monotonic() > deadline:
                raise UserError(
                    f"The table's process does not close. Its log is {self._study.table / 'log'}."
                )
            with suppress(httpx.HTTPError):
                self._http.post(f"{console_links(self._study)[0]}close")
            time.sleep(0.1)

    def _start(self) -> None:
        now, log = time.monotonic(), self._study.table / "log"
        self._starts = [start for start in self._starts if now - start < SECONDS_OF_A_SOUND_LIFE] + [now]
        if len(self._starts) > MOST_QUICK_DEATHS:
            raise UserError(f"The table's process keeps ending. Its log is {log}.")
        choose_port(self._study)
        # -P keeps somebody else's `hardware/` in the working folder off the import path.
        command = [sys.executable, "-P", "-m", "hardware.table.process", str(self._study.folder), self._job]
        with log.open("ab") as output:
            self._child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
            )


def dismiss_table(study: Study) -> None:
    """One that a killed flow left behind must not write beside work that needs none."""
    if study.table_is_held():
        Table(study).close()


@contextmanager
def at_the_table(study: Study, job: str, inputs: object = None) -> Iterator[Table]:
    """Ctrl-C, a cancelled run and the table's own failure close it. It outlives any other fault."""
    table = Table(study)
    try:
        table.open(job, inputs)
        yield table
        table.leave()
    except BaseException as ending:
        if isinstance(ending, UserError) or not isinstance(ending, Exception):
            table.close()
        raise
