"""Who is at the console, as far as the pages' polls tell."""

import time
from math import inf

SECONDS_UNTIL_LOST = 1.5
"""The live page polls ten times a second."""
SECONDS_BETWEEN_PAGES = 3
"""For which no page may be heard while the operator follows a link."""


class Presence:
    def __init__(self) -> None:
        self._watched_at = self._in_view_at = self._open_at = self._command_at = -inf
        self._attended_at = time.monotonic()

    def hear_page(self, *, in_view: bool, live: bool) -> None:
        self._open_at = self._attended_at = now = time.monotonic()
        if in_view:
            self._in_view_at = now
            self._watched_at = now if live else self._watched_at

    def hear_command(self) -> None:
        self._command_at = self._attended_at = time.monotonic()

    def wait_anew(self) -> None:
        self._attended_at = time.monotonic()

    @property
    def has_command(self) -> bool:
        return time.monotonic() - self._command_at < SECONDS_BETWEEN_PAGES

    @property
    def watched(self) -> bool:
        """The live page is in view. A real arm moves at no other time."""
        return time.monotonic() - self._watched_at < SECONDS_UNTIL_LOST

    @property
    def in_view(self) -> bool:
        """Any page of the console is."""
        return time.monotonic() - self._in_view_at < SECONDS_BETWEEN_PAGES

    def was_open(self, *, within: float = SECONDS_BETWEEN_PAGES) -> bool:
        return time.monotonic() - self._open_at < within

    @property
    def seconds_unattended(self) -> float:
        return time.monotonic() - self._attended_at
