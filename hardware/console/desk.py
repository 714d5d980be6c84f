"""Where the thread that runs a sitting meets the pages that show it."""

import secrets
import statistics
import threading
import time
from collections import deque
from collections.abc import Callable
from itertools import pairwise
from math import ceil, inf

from hardware.console.calibration import Calibration
from hardware.console.screens import Press, Screen
from hardware.faults import HaltError
from hardware.rig import Rig

SECONDS_UNTIL_LOST = 1.5
"""A page that is in view asks for news ten times a second."""
SECONDS_BETWEEN_LOOKS = 0.02
PAGE_LOST = "The console's page was lost or hidden, so the arm holds."


class SittingClosedError(Exception):
    """The table was asked to close. The arm holds by now."""


class Desk:
    """The sitting calls `show`, `ask` and `tell`; the pages call `press` and `stop`."""

    def __init__(self) -> None:
        self.rig: Rig | None = None
        self.calibration: Calibration | None = None
        self.progress = Progress()
        self.note: tuple[str, bool] | None = None
        """A sentence, and whether it is a warning. It stays until the next press."""
        self.ended = False
        self.failure: str | None = None
        self.closing = threading.Event()
        self.stopped_because: str | None = None
        """Since the last key that allowed motion, where it was not the operator who stopped the arm."""
        self.seen_at = self.open_at = -inf
        """When a page last asked for news: one in view, and one at all."""
        self.attended_at = time.monotonic()
        self._lock = threading.Lock()
        self.show(Screen("Starting", "Nothing moves before you press a key here."))

    @property
    def watched(self) -> bool:
        return time.monotonic() - self.seen_at < SECONDS_UNTIL_LOST

    @property
    def alarm(self) -> str | None:
        state = rig.state() if (rig := self.rig) else None
        if state and state.arm == "lost":
            return "The arm does not answer, so it cannot be stopped from here. Support it and cut its power."
        if state and state.release_in is not None:
            return f"A motor is too hot. Support the arm: that motor goes limp in {ceil(state.release_in)} s."
        return None

    def show(self, screen: Screen) -> None:
        with self._lock:
            self.showing = secrets.token_hex(6), screen
            self.pressed: Press | None = None
            self.deadline: float | None = None

    def count_down(self, seconds: float) -> None:
        self.deadline = time.monotonic() + seconds

    def ask(self, screen: Screen, *, unless: Callable[[], object] = lambda: False) -> str | None:
        """The name of the key that was pressed, or None once `unless` holds."""
        self.show(screen)
        return self.answer(unless=unless)

    def answer(self, *, unless: Callable[[], object] = lambda: False) -> str | None:
        self.wait(lambda: self.pressed or unless())
        return self.pressed.key if self.pressed else None

    def wait(self, until: Callable[[], object]) -> None:
        while not until():
            if self.closing.is_set():
                raise SittingClosedError
            time.sleep(SECONDS_BETWEEN_LOOKS)

    def tell(self, sentence: str, *, warning: bool = False) -> None:
        self.note = sentence, warning

    def tell_halt(self, halt: HaltError, then: str = "") -> None:
        self.tell(f"{self.stopped_because or halt} {then}".strip(), warning=True)

    def press(self, press: Press) -> bool:
        """Whether it counted."""
        with self._lock:
            name, screen = self.showing
            key = screen.key(press.key)
            if not key or press.screen != name or self.pressed or self.closing.is_set():
                return False
            self.seen_at = time.monotonic()
            if key.moves and self.rig:
                self.stopped_because = None
                self.rig.go()
            self.note, self.pressed = None, press
            return True

    def stop(self, because: str | None = None) -> None:
        with self._lock:
            self.stopped_because = because
            if self.rig:
                self.rig.stop()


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
