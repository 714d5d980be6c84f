from types import SimpleNamespace

import pytest

from hardware.robots.so101 import clock


def test_small_delays_are_made_up_and_a_stall_is_not(monkeypatch):
    now = [0.0]
    time = SimpleNamespace(perf_counter=lambda: now[0], sleep=lambda seconds: now.append(now.pop() + seconds))
    monkeypatch.setattr(clock, "time", time)
    pace, seen = clock.Clock(10), []
    for work in (0.02, 0.11, 0.02, 0.5, 0.02, 0):
        pace.wait()
        seen.append((pace.at, pace.delay))
        now[0] += work
    assert [at for at, _ in seen] == pytest.approx([0, 0.1, 0.21, 0.3, 0.8, 0.9])
    assert [delay for _, delay in seen] == pytest.approx([0, 0, 0.01, 0, 0.4, 0])
