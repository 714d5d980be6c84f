"""One episode, written in the background while the control loop gives its frames."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor
from queue import Queue
from typing import Any, Self

import numpy as np

from pairlab.dataset.episode import Episode
from pairlab.dataset.writer import DraftWriter
from pairlab.design.placement import Placement
from pairlab.errors import UserError
from pairlab.store.datasets.store import DatasetStore

SECONDS_OF_BACKLOG = 10
"""Past this the loop waits for the encoder, and is seen to be late. No frame is ever dropped."""


class EpisodeRecorder:
    """It lies in the store's draft, and is thrown away unless that is committed within the `with` block."""

    def __init__(self, store: DatasetStore, placement: Placement, *, task: str, **dataset: Any) -> None:
        """`dataset` is the writer's `fps`, `features` and `robot_type`."""
        store.check()  # here, and not in the background once the operator has done the work
        self.frames = 0
        self._store = store
        self._ended = False
        self._queue: Queue[dict[str, np.ndarray] | None] = Queue(SECONDS_OF_BACKLOG * dataset["fps"])
        self._thread = ThreadPoolExecutor(1)
        self._written = self._thread.submit(self._write, placement, task, dataset)

    def add(self, frame: dict[str, np.ndarray]) -> None:
        self._queue.put(frame)
        self.frames += 1

    def end(self) -> None:
        if not self._ended:
            self._ended = True
            self._queue.put(None)

    def episode(self) -> Episode | None:
        """Wait until the draft is whole. None where there was too little to keep."""
        self.end()
        if error := self._written.exception():
            raise UserError(
                f"The episode could not be written ({error}). The earlier ones are safe: "
                "free some disk space if it is full, and run the same command again."
            ) from error
        return self._written.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()
        self._thread.shutdown()
        self._store.recover()

    def _write(self, placement: Placement, task: str, dataset: dict[str, Any]) -> Episode | None:
        frames = iter(self._queue.get, None)
        try:
            writer = DraftWriter(self._store, **dataset)
            try:
                return writer.add_if_moving(frames, placement, task=task)
            finally:
                writer.finish()
        finally:
            deque(frames, maxlen=0)  # or after a failure the loop would wait on a full queue
