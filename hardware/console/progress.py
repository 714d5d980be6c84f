"""How far the sitting has come."""

import statistics
import time
from collections import deque
from itertools import pairwise


class Progress:
    """Time left is reckoned from the operator's own recent pace."""

    def __init__(self) -> None:
        self.done = self.total = 0
        self._guess = 0.0
        self._times: deque[float] = deque(maxlen=20)

    def reach(self, done: int, *, of: int, seconds_each: float) -> None:
        if done > self.done or not self._times:
            self._times.append(time.monotonic())
        self.done, self.total, self._guess = done, of, seconds_each

    def __str__(self) -> str:
        if self.done == self.total:
            return f"All {self.total} done" if self.total else ""
        gaps = [later - earlier for earlier, later in pairwise(self._times.copy())]
        each = statistics.median(gaps) if len(gaps) >= 3 else self._guess
        hours, minutes = divmod(max(1, round(each * (self.total - self.done) / 60)), 60)
        return f"{self.done} of {self.total} · about {f'{hours} h ' if hours else ''}{minutes} min left"
