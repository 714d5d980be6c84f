"""The pace of the control loop."""

import time


class Clock:
    def __init__(self, fps: int) -> None:
        self._period = 1 / fps
        self._first: float | None = None
        self._due = 0.0
        self.at = 0.0
        """Seconds from the first tick to the present one."""
        self.delay = 0.0
        """Seconds by which the present tick missed its time."""

    def wait(self) -> None:
        if self._first is None:
            self._first = self._due = time.perf_counter()
        time.sleep(max(0.0, self._due - time.perf_counter()))
        now = time.perf_counter()
        self.at, self.delay = now - self._first, max(0.0, now - self._due)
        # Making up for lost ticks in a burst would move the arm faster than the step limit means to allow.
        self._due = (now if self.delay > self._period / 2 else self._due) + self._period
