"""Progress, in the terminal and in the Prefect UI."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import cast
from uuid import UUID

import httpx
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from pairlab.report.tables import markdown_text

SECONDS_BETWEEN_UPDATES = 3.0
terminal = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


class Meter:
    def __init__(self, bar: Progress, title: str, total: int) -> None:
        self._bar = bar
        self._line = bar.add_task(title, total=total, detail="")
        self._artifact = cast(UUID, create_progress_artifact(0.0, description=markdown_text(title)))
        self._published_at = time.monotonic()

    def advance(self) -> None:
        self._bar.advance(self._line)
        self._publish_if_due()

    def reach(self, done: int, *, of: int, detail: str) -> None:
        self._bar.update(self._line, completed=done, total=of, detail=detail)
        self._publish_if_due()

    def publish(self) -> None:
        with suppress(httpx.HTTPError):  # the work goes on while the server is away
            update_progress_artifact(self._artifact, self._bar.tasks[0].percentage)
        self._published_at = time.monotonic()

    def _publish_if_due(self) -> None:
        if time.monotonic() - self._published_at > SECONDS_BETWEEN_UPDATES:
            self.publish()


@contextmanager
def progress(title: str, *, total: int) -> Iterator[Meter]:
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=20),
        MofNCompleteColumn(),
        TimeRemainingColumn(compact=True, elapsed_when_finished=True),
        TextColumn("{task.fields[detail]}", markup=False),
    )
    if not terminal.is_terminal:  # a log shows the bar only at its end
        terminal.print(f"{title}...")
    with Progress(*columns, console=terminal, refresh_per_second=2) as bar:
        meter = Meter(bar, title, total)
        yield meter
        meter.publish()
