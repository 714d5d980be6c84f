import numpy as np
from hypothesis import given, settings

from hardware.so101.route import TRAVEL_HEIGHT, route
from tests.hardware.emulator.client import HOME, REST, TOUCHING
from tests.hardware.poses import BOUNDS, poses_over_the_table


@settings(max_examples=15)
@given(poses_over_the_table)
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
    between = goals[
        (goals[:, 0] > 0.01) & (goals[:, 0] < 49.99) | (goals[:, 5] > 5.01) & (goals[:, 5] < 24.99)
    ]
    assert len(between) > 10 and min(map(BOUNDS.floor.clearance, between)) > TRAVEL_HEIGHT - 0.002
