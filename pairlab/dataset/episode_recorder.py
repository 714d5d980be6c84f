"""The one way in which frames become episodes: in the background, while the control loop gives them."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from queue import Queue
from typing import Any, Self

import numpy as np

from pairlab.config.study import StudySettings
from pairlab.dataset.episode import Episode
from pairlab.dataset.writer import DraftWriter
from pairlab.design.placement import Placement
from pairlab.errors import UserError
from pairlab.store.datasets.store import DatasetStore

SECONDS_OF_BACKLOG = 10
"""Past this the loop waits for the encoder, and is seen to be late. No frame is ever dropped."""
Frames = Queue[dict[str, np.ndarray] | None]


class EpisodeRecorder:
    """Its episodes lie in the store's draft, and are thrown away unless that is committed before `close`."""

    def __init__(self, store: DatasetStore, settings: StudySettings, **dataset: Any) -> None:
        """`dataset` is the writer's `features` and `robot_type`."""
        store.check_end()  # here, and not in the background once the operator has done the work
        self.frames, self.task = 0, ""
        """Of the latest episode."""
        self._store, self._settings = store, settings
        self._queue: Frames | None = None
        self._thread = ThreadPoolExecutor(1)
        self._writer = self._thread.submit(
            DraftWriter, store, settings.matrix, fps=settings.rig.fps, **dataset
        )
        self._written: list[Future[Episode | None]] = []
        self._finished: Future[None] | None = None

    def begin(self, placement: Placement) -> None:
        self.end()
        for earlier in self._written[:-1]:  # so that a fast simulator cannot fill the memory
            earlier.exception()
        self.frames, self._queue = 0, Frames(SECONDS_OF_BACKLOG * self._settings.rig.fps)
        self.task = self._settings.instruction(placement.condition)
        self._written.append(self._thread.submit(self._write, self._queue, placement, self.task))

    def add(self, frame: dict[str, np.ndarray]) -> None:
        assert self._queue
        self._queue.put(frame)
        self.frames += 1

    def end(self) -> None:
        if self._queue:
            self._queue.put(None)
            self._queue = None

    def finish(self) -> list[Episode | None]:
        """Wait until the draft is whole. One for each `begin`: None where there was too little to keep."""
        steps: list[Future[Any]] = [*self._written, self._finalized()]
        for step in steps:
            if error := step.exception():
                raise UserError(
                    f"The episode could not be written ({error}). The earlier ones are safe: "
                    "free some disk space if it is full, and run the same command again."
                ) from error
        return [written.result() for written in self._written]

    def close(self) -> None:
        self._finalized()
        self._thread.shutdown()
        self._store.recover()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _finalized(self) -> Future[None]:
        self.end()
        self._finished = self._finished or self._thread.submit(lambda: self._writer.result().finish())
        return self._finished

    def _write(self, queue: Frames, placement: Placement, task: str) -> Episode | None:
        frames = iter(queue.get, None)
        try:
            return self._writer.result().add_if_moving(frames, placement, task=task)
        finally:
            deque(frames, maxlen=0)  # or after a failure the loop would wait on a full queue
