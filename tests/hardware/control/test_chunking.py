from concurrent.futures import Future

import numpy as np
import pytest

from hardware.control.chunking import ChunkedController
from hardware.safety.faults import RigError

FPS = 1000
"""So that the wait for a late reply, half a tick, is short."""


class Counting:
    """Each action names the tick that it is for. It answers `delay` ticks after it was asked."""

    def __init__(self, length, delay):
        self.length, self.delay, self.tick, self.owed = length, delay, -1, []

    def reset(self, seed):
        pass

    def chunk(self, observation, task):
        return observation["tick"] + np.arange(self.length)[:, None]

    def submit(self, function, *arguments):
        self.owed.append(
            (self.tick + self.delay * (self.tick >= 0), future := Future(), function(*arguments))
        )
        self.deliver()
        return future

    def deliver(self):
        for due, future, chunk in self.owed:
            if due <= self.tick and not future.done():
                future.set_result(chunk)

    def play(self, ticks, latency):
        ahead = ChunkedController(self, self, task="", fps=FPS, latency=latency / FPS)
        ahead.begin({"tick": 0}, seed=0)
        played = []
        for self.tick in range(ticks):
            self.deliver()
            played.append(int(ahead({"tick": self.tick})[0]))
        return played, ahead.stalled


@pytest.mark.parametrize(("length", "delay"), [(50, 9), (20, 9), (100, 1), (10, 0), (1, 0)])
def test_each_tick_gets_the_action_that_was_meant_for_it(length, delay):
    assert Counting(length, delay).play(300, latency=delay) == (list(range(300)), 0)


def test_a_late_reply_leaves_the_arm_where_it_is_and_is_counted():
    played, stalled = Counting(10, delay=6).play(15, latency=0)
    assert played == [*range(10), 9, 9, 9, 9, 10]
    assert stalled == 4


def test_a_lost_reply_ends_the_trial(monkeypatch):
    monkeypatch.setattr("hardware.control.chunking.MIN_PATIENCE", 0.05)
    with pytest.raises(RigError, match="No action"):
        Counting(10, delay=10**6).play(100, latency=0)
