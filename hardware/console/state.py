"""Where the thread that runs a sitting meets the pages that show it."""

import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import replace

from hardware.console.calibration import Calibration
from hardware.console.notices import what_happened
from hardware.console.presence import Presence
from hardware.console.progress import Progress
from hardware.console.screens import Press, Screen
from hardware.robots.rig import Rig, RigState
from hardware.safety.faults import HaltError
from pairlab.design.placement import Placement

SECONDS_BETWEEN_LOOKS = 0.02
MAX_PRESS_AGE = 3.0
"""Seconds since its page last heard from the table. An older press was held up on the network."""
View = Callable[[], Screen]
"""Gives the screen as it should be at this moment."""


class SittingClosedError(Exception):
    """The table was asked to stop its work, or to close. The arm holds by now."""


class ConsoleState:
    """The sitting calls `show`, `ask` and `tell`; the pages call `press`, `stop` and `call_for_parking`."""

    def __init__(self, *, simulated: bool = False) -> None:
        self.simulated = simulated
        self.rig: Rig | None = None
        self.calibration: Calibration | None = None
        self.last_placed: Placement | None = None
        """The last one on which the arm was let go."""
        self.progress, self.presence = Progress(), Presence()
        self.note: tuple[str, bool] | None = None
        """What has just happened, and whether it is a warning. It stays until the next press."""
        self.ended = False
        """There is no work left, or none that this table will do."""
        self.failure: Exception | None = None
        self.interrupted = threading.Event()
        """While it is set, every wait ends in `SittingClosedError`."""
        self.stopped_because: str | None = None
        """Since the last key that allowed motion, where it was not the operator who stopped the arm."""
        self.offer_parking: Callable[[], object] | None = None
        """Takes over the screen, in the midst of any wait, when the operator calls for parking."""
        self._parking_called = False
        self._lock = threading.RLock()
        self.show(Screen("Starting", "Nothing moves before you press a key here."))

    @property
    def rig_state(self) -> RigState | None:
        return rig.state() if (rig := self.rig) else None

    @property
    def powered(self) -> bool:
        """A real arm answers, and has torque."""
        return (
            not self.simulated
            and (state := self.rig_state) is not None
            and state.arm in ("holding", "moving")
        )

    def show(self, screen: Screen) -> None:
        with self._lock:
            self.showing = secrets.token_hex(6), screen
            self.pressed: Press | None = None
            self.deadline: float | None = None

    def update(self, screen: Screen) -> None:
        """Bring an unanswered screen up to date. Unless only its text changes, it counts as a new one."""
        with self._lock:
            name, shown = self.showing
            if self.pressed:
                return
            if replace(shown, text=screen.text) == screen:
                self.showing = name, screen
            else:
                self.show(screen)

    def count_down(self, seconds: float) -> None:
        self.deadline = time.monotonic() + seconds

    def ask(self, screen: Screen | View, *, unless: Callable[[], object] = lambda: False) -> str | None:
        """The name of the key that was pressed, or None once `unless` holds."""
        self.show(screen() if callable(screen) else screen)
        return self.answer(screen if callable(screen) else None, unless=unless)

    def answer(self, view: View | None = None, *, unless: Callable[[], object] = lambda: False) -> str | None:
        """As `ask`, for the screen that is showing."""

        def settled() -> object:
            if view:
                self.update(view())
            return self.pressed or unless()

        self.wait(settled)
        with self._lock:
            if not self.pressed:  # so that no later press is told that it counted
                self.show(replace(self.showing[1], keys=(), sound=None, wants_click=False))
            return self.pressed.key if self.pressed else None

    def wait(self, until: Callable[[], object]) -> None:
        while not until():
            if self.interrupted.is_set():
                raise SittingClosedError
            self._heed_call_for_parking()
            time.sleep(SECONDS_BETWEEN_LOOKS)

    def tell(self, sentence: str, *, warning: bool = False) -> None:
        self.note = sentence, warning

    def tell_halt(self, halt: HaltError, then: str = "") -> None:
        self.tell(
            f"{self.stopped_because or what_happened(halt, self.rig_state)} {then}".strip(), warning=True
        )

    def press(self, press: Press) -> bool:
        """Take a key, and say whether it counted."""
        with self._lock:
            name, screen = self.showing
            key = screen.key(press.key)
            late = press.heard_at is not None and time.monotonic() - press.heard_at > MAX_PRESS_AGE
            if not key or late or press.screen != name or self.pressed or self.interrupted.is_set():
                return False
            self.presence.hear_page(in_view=True, live=True)
            if key.moves and self.rig:
                self.stopped_because = None
                self.rig.go()
            if key.name == "go":
                self.last_placed = screen.placement
            self.note, self.pressed = None, press
            return True

    def stop(self, because: str | None = None) -> None:
        with self._lock:
            self.stopped_because = because
            if self.rig:
                self.rig.stop()

    def call_for_parking(self) -> None:
        """Hold the arm, and have the sitting offer to park it at its next wait. Moves nothing."""
        with self._lock:
            self.stop()
            self._parking_called = True

    def _heed_call_for_parking(self) -> None:
        with self._lock:
            if not (self._parking_called and self.rig) or self.pressed:
                return
            self._parking_called = False
            offer, screen = self.offer_parking, self.showing[1]
            if not (offer and self.powered):
                return
            self.show(Screen(screen.title))  # a press on it would now be lost
        offer()
        self.show(screen)
