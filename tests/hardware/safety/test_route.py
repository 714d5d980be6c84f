import numpy as np
import pytest
from hypothesis import example, given, settings

from hardware.robots.so101.kinematics import is_folded
from hardware.safety.guards import Guards
from hardware.safety.route import TRAVEL_HEIGHT, route
from tests.hardware.emulator.client import HOME, REST, TOUCHING
from tests.hardware.poses import BOUNDS, poses_over_the_table


@settings(max_examples=15)
@given(poses_over_the_table.filter(lambda pose: pose[1:4].sum() <= 135))  # see docs/rig.md
@example(np.array([0.0, 0.0, 48.0, 100.0, 0.0, 10.0]))
def test_from_anywhere_the_route_is_slow_and_never_sinks_under_its_ends(start):
    for end in (HOME, REST):
        goals = route(start, end, BOUNDS, fps=10)
        assert np.allclose(goals[-1], end, atol=1e-3)
        assert abs(np.diff([start, *goals], axis=0)).max() * 10 <= 90.1
        lowest = min(BOUNDS.floor.clearance(start), BOUNDS.floor.clearance(end), TRAVEL_HEIGHT)
        assert min(map(BOUNDS.floor.clearance, goals)) > lowest - 0.005


def test_the_arm_swings_and_lets_go_only_at_its_travelling_height():
    start = TOUCHING + np.array([50, 0, 0, 0, 0, 20])
    goals = route(start, REST, BOUNDS, fps=30)
    share = (goals - start)[:, [0, 5]] / (REST - start)[[0, 5]]
    between = goals[((share > 0.001) & (share < 0.999)).any(axis=1)]
    assert len(between) > 10 and min(map(BOUNDS.floor.height, between)) > TRAVEL_HEIGHT - 0.002


def test_a_folded_arm_unfolds_only_to_go_far():
    near, far = (REST + np.array([pan, 3, -1, 2, 15, 0]) for pan in (15, 60))
    assert all(map(is_folded, route(near, REST, BOUNDS, fps=30)))
    assert max(map(BOUNDS.floor.height, route(near, REST, BOUNDS, fps=30))) < 0
    assert max(map(BOUNDS.floor.height, route(far, REST, BOUNDS, fps=30))) > TRAVEL_HEIGHT - 0.002


@pytest.mark.parametrize(("start", "end"), [(REST, HOME), (HOME, REST), (TOUCHING, REST)])
def test_the_guards_leave_the_way_to_and_from_the_folded_pose_alone(start, end):
    guards = Guards(BOUNDS, start, fps=30)
    assert not any(guards.apply(goal)[1] for goal in route(start, end, BOUNDS, fps=30))
