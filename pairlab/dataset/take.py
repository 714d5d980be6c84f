"""One episode, written in the background while the control loop gives its frames."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from queue import Queue
from typing import Any, Self

import numpy as np

from pairlab.dataset.episode import Episode
from pairlab.dataset.store import DatasetStore
from pairlab.dataset.writer import DraftWriter
from pairlab.design.placement import Placement
from pairlab.errors import UserError

SECONDS_OF_BACKLOG = 10
"""Past this the loop waits for the encoder, and is seen to be late. No frame is ever dropped."""
TIMING = {"timing.seconds": {"dtype": "float32", "shape": (1,), "names": None}}
"""When each frame was really taken. LeRobot's own timestamp is only its index over the rate."""


class Take:
    """It lies in the store's draft, and is thrown away unless that is committed within the `with` block."""

    def __init__(self, store: DatasetStore, placement: Placement, *, task: str, **dataset: Any) -> None:
        """`dataset` is the writer's `fps`, `features` and `robot_type`."""
        self.frames = 0
        self._store = store
        self._began = 0.0
        self._ended = False
        self._queue: Queue[dict[str, np.ndarray] | None] = Queue(SECONDS_OF_BACKLOG * dataset["fps"])
        self._thread = ThreadPoolExecutor(1)
        dataset["features"] = dataset["features"] | TIMING
        self._written = self._thread.submit(self._write, placement, task, dataset)

    def add(self, frame: dict[str, np.ndarray], *, at: float) -> None:
        """`at` is in seconds, on any clock."""
        if not self.frames:
            self._began = at
        self._queue.put(frame | dict.fromkeys(TIMING, np.array([at - self._began], np.float32)))
        self.frames += 1

    def end(self) -> None:
        if not self._ended:
            self._ended = True
            self._queue.put(None)

    def episode(self) -> Episode:
        """Wait until the draft is whole."""
        self.end()
        if error := self._written.exception():
            raise UserError(
                f"The episode could not be written ({error}). The earlier ones are safe: "
                "free some disk space if it is full, and run the same command again."
            ) from error
        episode = self._written.result()
        assert episode, "a take without frames has no episode"
        return episode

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
                first = next(frames, None)
                return writer.add(chain([first], frames), placement, task=task) if first else None
            finally:
                writer.finish()
        finally:
            deque(frames, maxlen=0)  # or after a failure the loop would wait on a full queue
