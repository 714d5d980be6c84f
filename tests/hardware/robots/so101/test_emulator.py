"""The emulated follower is as awkward as a real one. Its clock is stepped by the test."""

from types import SimpleNamespace

import numpy as np
import pytest

from tests.hardware.emulator import servos, world
from tests.hardware.emulator.client import HOME, REST, TOUCHING, UPRIGHT
from tests.hardware.emulator.safety import height

PAN = np.eye(6)[0]


@pytest.fixture
def table(tmp_path, monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(world, "time", clock)
    monkeypatch.setattr(world, "serve_cameras", lambda *_: None)
    table = world.World(tmp_path, {})

    def follow(goals):
        """The pose at the start of each tick."""
        poses = []
        for goal in goals:
            poses.append(table.pose())
            table.arms["follower"].put(servos.TORQUE, [1] * 6)
            table.arms["follower"].put(servos.GOAL, goal * servos.TICKS_A_UNIT + servos.ZERO)
            clock.now += 1 / 30
            table._advance()
        return np.array(poses)

    table.follow = follow
    yield table
    for chain in table.arms.values():
        chain.unplug()


def test_it_trails_by_four_ticks(table):
    table.move_by_hand(HOME)
    goals = HOME + 30 * np.sin(np.arange(120) / 10)[:, None] * PAN
    poses = table.follow(goals)
    assert np.argmin([abs(poses[lag:, 0] - goals[: 120 - lag, 0]).mean() for lag in range(9)]) == 4


def test_it_sags_and_stops_short_from_either_side(table):
    table.move_by_hand(UPRIGHT)
    left, right = (table.follow([UPRIGHT + side * PAN] * 20 + [UPRIGHT] * 30)[-1] for side in (10, -10))
    assert 0.4 < left[0] - right[0] < 1 and 0.002 < height(UPRIGHT) - height(left) < 0.01


def test_its_supply_sags_under_a_stall_and_stays_within_the_servos_rating(table):
    table.move_by_hand(HOME)
    table.follow([HOME] * 10)
    assert 4.7 < table.volts() <= 5
    table.jam("shoulder_pan")
    table.follow([HOME + 20 * PAN] * 10)
    assert 4 <= table.volts() < 4.5


def test_folded_it_lies_on_the_table_and_reports_a_pose_under_it(table):
    assert 0 <= table.jaw_height() < 0.004 and height(REST) < -0.01
    table.move_by_hand(TOUCHING)
    assert table.jaw_height() == pytest.approx(0, abs=1e-4)
