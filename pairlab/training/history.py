"""What a run has done so far, carried on from the checkpoint that it resumed."""

import math
import time
from collections.abc import Callable
from statistics import fmean

from pairlab.errors import UserError
from pairlab.policies.manifest import Manifest
from pairlab.training.run import Progress

CURVE_POINTS = 100
SECONDS_BETWEEN_REPORTS = 1.0


class History:
    def __init__(self, steps: int, resumed: Manifest | None, on_progress: Callable[[Progress], None]) -> None:
        self.steps, self.on_progress = steps, on_progress
        self.step = (resumed and resumed.step) or 0
        self.samples_seen = (resumed and resumed.samples_seen) or 0
        self.losses = list(resumed.losses) if resumed else []
        self._started = time.monotonic() - ((resumed and resumed.seconds) or 0)
        self._recent: list[float] = []
        self._next_report = 0.0

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def record(self, loss: float, gradient_norm: float, samples: int) -> None:
        """One step. Raises UserError if it has spoilt the weights."""
        self.step += 1
        self.samples_seen += samples
        if not math.isfinite(loss + gradient_norm):
            raise UserError(
                f"The loss or its gradient stopped being finite at step {self.step}. "
                "Lower the learning rate in this policy's `options`."
            )
        self._recent.append(loss)
        if time.monotonic() >= self._next_report or self.step == self.steps:
            self.on_progress(Progress(step=self.step, steps=self.steps, loss=fmean(self._recent)))
            self._next_report = time.monotonic() + SECONDS_BETWEEN_REPORTS
        if self.step % math.ceil(self.steps / CURVE_POINTS) == 0 or self.step == self.steps:
            self.losses.append((self.step, fmean(self._recent)))
            self._recent.clear()
