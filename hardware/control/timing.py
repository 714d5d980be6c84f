"""The ticks of one motion as a dataset's frames, and what they say about its quality."""

from collections import Counter

import numpy as np

from hardware.robots.rig import Observation, TickResult
from pairlab.dataset.episode import TAKEN_AT

SLOW_SHARE = 0.1
"""Of ticks that may be late, or without a new image from a camera whose clock runs apart from ours."""
FROZEN_SECONDS = 0.15
DROPPED_AFTER = 1.9
"""Periods between two ticks."""


class Timing:
    def __init__(self, fps: int) -> None:
        self.ticks = self.late = self.clamped = 0
        self.flags: list[str] = []
        """Each a phrase, in the order found."""
        self._fps = fps
        self._first_at = 0.0
        self._last_at: float | None = None
        self._repeats: Counter[str] = Counter()
        self._in_a_row: dict[str, int] = {}

    def frame(self, observation: Observation, sent: TickResult) -> Observation:
        if not self.ticks:
            self._first_at = sent.at
        self._count(sent)
        seconds = np.array([sent.at - self._first_at], np.float32)
        return observation | {"action": sent.action.astype(np.float32), TAKEN_AT: seconds}

    def _count(self, sent: TickResult) -> None:
        self.ticks += 1
        self.late += sent.late
        self.clamped += bool(sent.clamped)
        self._repeats.update(sent.repeated)
        self._in_a_row = {camera: self._in_a_row.get(camera, 0) + 1 for camera in sent.repeated}
        allowed = SLOW_SHARE * max(self.ticks, 2 * self._fps)
        dropped = self._last_at is not None and sent.at - self._last_at > DROPPED_AFTER / self._fps
        self._last_at = sent.at
        self._flag("a frame was dropped", dropped)
        self._flag("the loop ran slow", self.late > allowed)
        for camera, repeats in self._in_a_row.items():
            self._flag(f"camera {camera} froze", repeats > max(1, FROZEN_SECONDS * self._fps))
            self._flag(f"camera {camera} was slow", self._repeats[camera] > 2 * allowed)

    def _flag(self, phrase: str, found: bool) -> None:
        if found and phrase not in self.flags:
            self.flags.append(phrase)
