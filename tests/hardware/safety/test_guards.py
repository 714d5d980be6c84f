from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardware.robots.sim import arm
from hardware.robots.sim.cube_cup import CubeCup
from hardware.robots.sim.demonstrator import plan_demonstration
from hardware.robots.so101.kinematics import degrees_from_folded, extremities
from hardware.robots.so101.taught import TaughtPoses
from hardware.safety.faults import PolicyError
from hardware.safety.guards import Guards
from pairlab.design.matrix import Condition
from pairlab.design.placement import Placement
from tests.hardware.emulator.client import ERROR, HOME, REST, TOUCHING, UPRIGHT
from tests.hardware.emulator.safety import height
from tests.hardware.poses import BOUNDS, poses_over_the_table

LIFT, ROLL = np.eye(6)[[1, 4]]
wild = st.tuples(*[st.floats(-600, 600) | st.floats(width=32, allow_nan=False, allow_infinity=False)] * 6)


@given(poses_over_the_table, st.lists(wild, min_size=1, max_size=3), st.sampled_from([10, 30]))
def test_whatever_is_asked_each_goal_is_in_range_near_the_last_and_over_the_floor(start, targets, fps):
    guards = Guards(BOUNDS, start, fps=fps)
    goals = np.array([start, *(guards.apply(np.array(t))[0] for t in [start, *targets] for _ in range(10))])
    assert (goals >= BOUNDS.lower - 1e-4).all() and (goals <= BOUNDS.upper + 1e-4).all()
    assert (abs(np.diff(goals, axis=0)) * fps <= np.array([280] * 5 + [560]) + 1e-2).all()
    assert min(map(BOUNDS.floor.clearance, goals)) >= BOUNDS.lowest - 1e-6


@pytest.mark.parametrize("cube", [(0.25, 0.14), (0.15, 0.14), (0.15, 0.04), (0.25, 0.04)])
def test_a_normal_grasp_passes_unchanged(cube):
    scene = CubeCup()
    scene.reset(Placement(Condition("T", "G"), 0, cube, (0.2, -0.14)))
    guards = Guards(BOUNDS, HOME, fps=30)
    for action in arm.to_motor_units(plan_demonstration(scene, fps=30)) + ERROR:
        goal, clamped = guards.apply(action)
        assert not clamped and not guards.ramping and np.allclose(goal, action, atol=1e-3)


def test_pressed_on_the_floor_the_jaws_still_slide_and_close():
    guards = Guards(BOUNDS, TOUCHING, fps=30)
    for _ in range(40):
        goal, clamped = guards.apply(TOUCHING + np.array([20, 5, 0, 0, 0, -5]))
    assert (
        "floor" in clamped
        and goal[0] == pytest.approx(TOUCHING[0] + 20)
        and goal[5] == pytest.approx(0, abs=1e-3)
    )
    assert height(goal) == pytest.approx(-0.004, abs=5e-4)


def pressed_down(poses, start):
    """The goal that is left when the shoulder is asked to push `start` far under the table."""
    guards = Guards(replace(BOUNDS, floor=poses.surface()), start, fps=30)
    return [guards.apply(start + min(2 * tick, 36) * LIFT)[0] for tick in range(22)][-1]


@pytest.mark.parametrize("zero", [0, 90, 180, -90])
@pytest.mark.parametrize("pitch", [90, 55])
@pytest.mark.parametrize("slip", [-5, 0, 5])
def test_open_jaws_stop_at_the_floor_wherever_the_wrists_zero_is(zero, pitch, slip):
    """`slip` is by how many degrees the operator missed upright while teaching the wrist."""

    def reported(pose):
        return np.where(ROLL, (pose + zero + 180) % 360 - 180, pose)

    poses = TaughtPoses().with_pose("wrist", reported(UPRIGHT - ERROR + slip * ROLL))
    poses = poses.with_pose("floor", reported(TOUCHING - ERROR))
    for roll in range(-135, 180, 45):
        goal = pressed_down(poses, reported(np.array([0, -10, 10, pitch, roll, 60])))
        assert extremities(goal, zero)[:, 2].min() == pytest.approx(-0.004, abs=0.005)


def test_the_floor_dips_only_where_the_arm_is_folded():
    guards = Guards(BOUNDS, REST, fps=30)
    goals = [guards.apply(pose)[0] for pose in np.linspace(REST, TOUCHING + 10 * LIFT, 60)]
    unfolded = [height(goal) for goal in goals if degrees_from_folded(goal) >= 25]
    assert height(REST) - 0.0121 < min(map(height, goals)) < -0.01
    assert min(unfolded) == pytest.approx(-0.004, abs=2e-4)


def test_an_arm_that_starts_under_the_floor_is_not_thrown_up_and_may_rise():
    low = TOUCHING + np.array([0, 4, 0, 0, 0, 0])
    guards = Guards(BOUNDS, low, fps=30)
    assert np.allclose(guards.apply(low)[0], low, atol=1e-3)
    assert np.allclose([guards.apply(HOME)[0] for _ in range(15)][-1], HOME, atol=1e-3)


def test_the_ramp_never_overshoots_a_target_that_comes_back():
    guards = Guards(BOUNDS, HOME, fps=30)
    guards.apply(HOME + np.array([90, 0, 0, 0, 0, 0]))
    assert guards.ramping and np.allclose(guards.apply(HOME)[0], HOME)


@pytest.mark.parametrize("action", [np.zeros(1), np.zeros(7), np.zeros((1, 6)), np.full(6, np.nan)])
def test_what_is_not_six_numbers_is_the_policys_fault(action):
    with pytest.raises(PolicyError):
        Guards(BOUNDS, HOME, fps=30).apply(action)
