"""Progress, in the terminal and in the Prefect UI."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock
from typing import cast
from uuid import UUID

import httpx
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, Task, TextColumn, TimeRemainingColumn

from pairlab.report.tables import markdown_text

SECONDS_BETWEEN_UPDATES = 3.0
terminal = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
_bars = Progress(
    TextColumn("{task.description}", markup=False),
    BarColumn(bar_width=20),
    MofNCompleteColumn(),
    TimeRemainingColumn(compact=True, elapsed_when_finished=True),
    TextColumn("{task.fields[detail]}", markup=False),
    console=terminal,
    refresh_per_second=2,
    transient=True,
    disable=not terminal.is_terminal,
)
"""One display for all, since runs that train side by side each have a line."""
_adding_or_removing = Lock()


class Meter:
    def __init__(self, line: Task) -> None:
        self._line = line
        self._artifact = cast(
            UUID, create_progress_artifact(0.0, description=markdown_text(line.description))
        )
        self._published_at = time.monotonic()

    def advance(self) -> None:
        _bars.advance(self._line.id)
        self._publish_if_due()

    def reach(self, done: int, *, of: int, detail: str) -> None:
        _bars.update(self._line.id, completed=done, total=of, detail=detail)
        self._publish_if_due()

    def end(self) -> None:
        """The work is whole, though it may have needed less than its total."""
        _bars.update(self._line.id, total=self._line.completed)

    def publish(self) -> None:
        with suppress(httpx.HTTPError):  # the work goes on while the server is away
            update_progress_artifact(self._artifact, self._line.percentage)
        self._published_at = time.monotonic()

    def _publish_if_due(self) -> None:
        if time.monotonic() - self._published_at > SECONDS_BETWEEN_UPDATES:
            self.publish()


@contextmanager
def progress(title: str, *, total: int) -> Iterator[Meter]:
    if not terminal.is_terminal:  # a log shows the bar only at its end
        terminal.print(f"{title}...")
    with _adding_or_removing:
        _bars.add_task(title, total=total, detail="")
        line = _bars.tasks[-1]
        _bars.start()
    try:
        meter = Meter(line)
        yield meter
        meter.publish()
    finally:
        with _adding_or_removing:
            _bars.remove_task(line.id)
            if not _bars.tasks:
                _bars.stop()
            terminal.print(_bars.make_tasks_table([line]))
