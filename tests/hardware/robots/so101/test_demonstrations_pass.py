"""Invented demonstrations with the habits of real ones: they start and end folded, and unfold in a rush."""

import numpy as np
import pytest

from hardware.control.loop import ticks
from hardware.robots.sim import arm
from hardware.robots.sim.cube_cup import CubeCup
from hardware.robots.sim.demonstrator import plan_demonstration
from hardware.robots.so101.kinematics import extremities
from hardware.safety.guards import Bounds, Guards
from pairlab.design.matrix import Condition
from pairlab.design.placement import Placement
from tests.hardware.emulator.client import ERROR, HOME, REST, ROLL_ZERO, taught
from tests.hardware.emulator.safety import GUARDS, assert_held, height
from tests.hardware.emulator.servos import HIGHEST, LOWEST

FASTEST = 277 / 30
"""Degrees a tick."""
FOLDED_BETWEEN = REST + np.array([[-8, 0, -0.6, -2, -12, -8], [8, 4, 0.4, 3, 12, -6]])


def rush(start, end):
    """Speeds up to FASTEST, and slows down again."""
    span, speeds = abs(end - start)[:5].max(), np.array([1.0])
    while speeds.sum() * FASTEST < span:
        speeds = np.sin(np.linspace(0, np.pi, len(speeds) + 4)[1:-1]) ** 2
    return start + (end - start) * (speeds.cumsum() / speeds.sum())[:, None]


def demonstration(seed):
    chance, scene = np.random.default_rng(seed), CubeCup()
    placement = Placement(
        Condition("T", "G"), 0, tuple(chance.uniform((0.16, 0.04), (0.24, 0.13))), (0.2, -0.09)
    )
    scene.reset(placement)
    task = arm.to_motor_units(plan_demonstration(scene, fps=30)) + ERROR
    first, last = chance.uniform(*FOLDED_BETWEEN, (2, 6))
    parts = [first] * 10, rush(first, HOME), task, [task[-1]] * 5, rush(task[-1], HOME), rush(HOME, last)
    return placement, np.concatenate(parts)


@pytest.fixture(scope="module")
def demonstrations():
    return [demonstration(seed) for seed in range(12)]


@pytest.fixture(scope="module")
def home(demonstrations):
    return np.median([poses[0] for _, poses in demonstrations], axis=0)


def altered(demonstrations, home, speed):
    bounds = Bounds(LOWEST, HIGHEST, taught(home=home, rest=home).surface(), -GUARDS.floor_slack, speed)
    found = set()
    for _, poses in demonstrations:
        guards = Guards(bounds, home, fps=30)
        found.update(guard for pose in poses for guard in guards.apply(pose)[1])
    return found


@pytest.mark.slow
def test_the_default_guards_alter_none_and_a_lower_speed_would(demonstrations, home):
    assert max(height(poses[0]) for _, poses in demonstrations) < -GUARDS.floor_slack
    assert altered(demonstrations, home, GUARDS.speed) == set()
    assert altered(demonstrations, home, GUARDS.speed - 15) == {"step"}


@pytest.mark.slow
def test_one_from_the_leader_reaches_the_bus_unchanged_and_places_the_cube(
    emulated, opened, tmp_path, demonstrations, home
):
    placement, poses = demonstrations[0]
    emulated.teach(tmp_path, home=home, rest=home)
    emulated.place(placement)
    rig = opened()
    rig.go()
    rig.home()
    assert abs(emulated.goals()[-1] - home).max() < 0.1
    emulated.clear_log()
    emulated.play(poses)
    run = [sent for _, sent in ticks(rig, rig.demonstrator(), seconds=len(poses) / 30)]
    assert emulated.stage() == "place" and not any(sent.clamped for sent in run)
    for goal, pose in zip(emulated.goals()[10:-1], poses[10:], strict=True):
        assert (
            np.linalg.norm(extremities(goal, ROLL_ZERO) - extremities(pose, ROLL_ZERO), axis=1).max() < 0.002
        )
    assert_held(emulated)
