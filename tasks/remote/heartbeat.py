"""How a run on a worker tells its parent that it lives and how far it is, and learns that it is unwanted."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from uuid import UUID

import httpx
from prefect import get_client
from prefect.runtime import flow_run

from pairlab.errors import UserError
from pairlab.training.run import Progress

BEAT, STEP = "pairlab.beat", "pairlab.step"
SECONDS_BETWEEN_BEATS = 2.0


class Heartbeat:
    def __init__(self, run: UUID) -> None:
        self._run = run
        self._step = 0
        self._given_up = False
        self.ended = threading.Event()

    def report(self, progress: Progress) -> None:
        self._step = progress.step
        if self._given_up:
            raise UserError("This attempt was given up, and another worker may have taken the run over.")

    def beat_until_ended(self) -> None:
        for beat in count():
            with (
                suppress(httpx.HTTPError),
                get_client(sync_client=True) as client,
            ):  # training outlasts a server
                client.update_flow_run_labels(self._run, {BEAT: beat, STEP: self._step})
                state = client.read_flow_run(self._run).state
                self._given_up = state is not None and state.is_final()
            if self.ended.wait(SECONDS_BETWEEN_BEATS):
                return


@contextmanager
def heartbeat() -> Iterator[Heartbeat]:
    heart = Heartbeat(UUID(flow_run.id))
    threading.Thread(target=heart.beat_until_ended, daemon=True).start()
    try:
        yield heart
    finally:
        heart.ended.set()
