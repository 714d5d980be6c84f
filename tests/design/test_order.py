from collections import Counter

import pytest

from pairlab.design.demonstrations import demonstration_placements
from pairlab.design.order import in_recording_order, slow_changes
from pairlab.design.plan import make_plan
from pairlab.design.settings import PlanSettings
from tests.design.tables import draw, labels


def trials(matrix, **keys):
    return make_plan(matrix, [draw(matrix, "l")], PlanSettings(pairs="all", **keys)).placements


@pytest.mark.parametrize(("repeats", "changes"), [(1, 2), (2, 4), (7, 4)])
def test_a_slow_factor_is_swept_there_and_back_whatever_the_repeats(repeats, changes):
    matrix = labels(4, 3, 2, slow="b")
    grouped = trials(matrix, repeats=repeats)
    assert slow_changes(matrix, grouped) == {"b": changes}
    assert Counter(grouped) == Counter(trials(labels(4, 3, 2), repeats=repeats))


def test_two_slow_factors_change_one_at_a_time():
    matrix = labels(3, 4, 2, slow="ab")
    assert slow_changes(matrix, trials(matrix)) == {"a": 2, "b": 9}


def test_a_steady_drift_falls_on_each_slow_level_alike():
    times = Counter()
    for time, placement in enumerate(trials(labels(4, 3, slow="b"), repeats=2)):
        times[placement.condition[1]] += time
    assert len(set(times.values())) == 1


def test_the_seed_decides_which_slow_level_comes_first():
    assert len({trials(labels(2, 3, slow="b"), seed=seed)[0].condition[1] for seed in range(40)}) == 3


def test_a_sequential_plan_keeps_its_independent_draws():
    assert trials(labels(4, 3, slow="b"), sequential=True) == trials(labels(4, 3), sequential=True)


def test_the_recording_is_grouped_and_keeps_its_order_as_it_goes_on():
    matrix = labels(4, 3, 2, slow="c")
    placements = demonstration_placements(matrix, draw(matrix, "l+diagonal"), shift=0, yaw=0, seed=0)
    order = in_recording_order(matrix, placements)
    assert slow_changes(matrix, order) == {"c": 2}
    for done in range(len(order)):
        assert in_recording_order(matrix, set(order[done:])) == order[done:]
