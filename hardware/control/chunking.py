"""A controller that asks for the next chunk of actions while the last one still plays."""

from collections import deque
from collections.abc import Mapping
from concurrent.futures import Executor, Future, wait
from math import ceil
from typing import Protocol

import numpy as np

from hardware.robots.rig import Action, Observation
from hardware.safety.faults import RigError

MIN_PATIENCE = 2.0
"""Seconds without a reply before a trial is given up. A slow policy gets three times its own latency."""
NO_REPLY = "No action came from the policy, so the arm holds."


class ChunkPolicy(Protocol):
    def reset(self, seed: int) -> None: ...

    def chunk(self, observation: Mapping[str, np.ndarray], task: str) -> np.ndarray: ...


class Driver(Protocol):
    """The controller of one trial."""

    stalled: int

    def __call__(self, observation: Observation) -> Action: ...


class ChunkedController:
    """For one trial. Its queue ends with it, so no action can reach another."""

    def __init__(
        self, policy: ChunkPolicy, thread: Executor, *, task: str, fps: int, latency: float | None
    ) -> None:
        """`latency` is the seconds that a chunk takes, or None where time stands still between ticks."""
        self.stalled = 0
        """Ticks at which no action was ready, and the arm stayed where it was."""
        self._policy, self._thread, self._task = policy, thread, task
        self._lead = 0 if latency is None else ceil(1.5 * latency * fps) + 2
        self._grace = None if latency is None else 0.5 / fps
        self._patience = None if latency is None else max(MIN_PATIENCE, 3 * latency)
        self._fps = fps
        self._queue: deque[Action] = deque()
        self._asked: Future[np.ndarray] | None = None
        self._overlap = self._waited = 0

    def begin(self, observation: Observation, seed: int) -> None:
        """Reset the policy, and wait for its first chunk."""

        def first_chunk() -> np.ndarray:
            self._policy.reset(seed)
            return self._policy.chunk(observation, self._task)

        self._asked = self._thread.submit(first_chunk)
        if not self._take(self._patience and 5 * self._patience):
            raise RigError(NO_REPLY)
        # A chunk too short to hide the latency must still be left with something to play.
        self._lead, self._last = min(self._lead, len(self._queue) // 2), self._queue[0]

    def __call__(self, observation: Observation) -> Action:
        if self._asked is None and len(self._queue) <= self._lead:
            self._overlap = len(self._queue)
            self._asked = self._thread.submit(self._policy.chunk, observation, self._task)
        if self._queue or self._take(self._grace):
            self._last, self._waited = self._queue.popleft(), 0
        else:
            self.stalled += 1
            self._waited += 1
            if self._patience and self._waited > self._patience * self._fps:
                raise RigError(NO_REPLY)
        return self._last

    def _take(self, seconds: float | None) -> bool:
        """The chunk's first actions are for ticks that have been played since its observation."""
        assert self._asked
        if not wait([self._asked], seconds).done:
            return False
        if error := self._asked.exception():
            raise RigError(NO_REPLY) from error
        self._queue.extend(self._asked.result()[self._overlap :])
        self._asked = None
        return True
