"""Designs and plans with any number of factors."""

import json
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from operator import ne

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairlab.analysis.forecast import forecast
from pairlab.design.amendments import changes
from pairlab.design.demonstrations import demonstration_placements
from pairlab.design.describe import describe, render
from pairlab.design.matrix import Condition
from pairlab.design.plan import make_plan
from pairlab.design.reserve import reserve_pairs
from pairlab.design.settings import STRATEGIES, DesignSettings, PlanSettings
from pairlab.design.strategies import draw_pairs
from pairlab.errors import UserError
from tests.design.tables import draw, labels, matrices, table, uses

DRAWN = [strategy for strategy in STRATEGIES if strategy != "manual"]


@pytest.mark.parametrize("strategy", DRAWN)
@settings(max_examples=15)
@given(matrix=matrices())
def test_size_and_coverage(strategy, matrix):
    joined, longest = 1 + sum(size - 1 for size in matrix.shape), max(matrix.shape, default=1)
    sizes = {"l": joined, "stair": joined, "diagonal": longest, "complete": matrix.size}
    design = draw(matrix, strategy)
    assert len(set(design.pairs)) == sizes.get(strategy, min(joined + longest - 1, matrix.size))
    facts = describe(matrix, design, seconds_an_episode=30)
    assert json.loads(json.dumps(facts, allow_nan=False)) == facts
    assert "Demonstrations" in render(matrix, facts)
    if strategy != "random":
        assert not any(facts["never_shown"].values())
        assert facts["connected"] or strategy == "diagonal"
    if strategy in ("diagonal", "optimal"):
        assert all(max(counts) - min(counts) <= 1 for counts in uses(matrix, design.pairs))


@pytest.mark.parametrize("strategy", DRAWN)
@settings(max_examples=15)
@given(matrix=matrices(), data=st.data())
def test_blocked_conditions_are_never_demonstrated_nor_forbidden_ones_tested(strategy, matrix, data):
    blocked = data.draw(st.lists(st.sampled_from(matrix.pairs), max_size=matrix.size - 1))
    matrix = replace(matrix, forbidden=frozenset(blocked[::2]), reserved=frozenset(blocked[1::2]))
    design = draw(matrix, strategy)
    assert set(design.pairs).isdisjoint(blocked)
    if strategy not in ("random", "optimal"):
        assert design.levels == {level for pair in matrix.demonstrable for level in enumerate(pair)}
    plan = make_plan(matrix, [design], PlanSettings(trials=12))
    assert len({one.id for one in plan.placements}) == 12
    assert matrix.forbidden.isdisjoint(one.condition for one in plan.placements)


def test_an_l_sweeps_each_factor_alone_and_a_stair_takes_them_in_rotation():
    matrix, base = labels(3, 3, 3), ["a2", "b1", "c3"]
    assert Counter(sum(map(ne, pair, base)) for pair in draw(matrix, "l", base=base).pairs) == {0: 1, 1: 6}
    steps = [list(map(ne, *step)) for step in pairwise(draw(matrix, "stair").pairs)]
    assert steps == [[False, False, True], [False, True, False], [True, False, False]] * 2


def test_with_no_factor_the_plan_has_many_placements_of_the_one_condition():
    matrix = labels()
    design = draw(matrix, "complete")
    plan = make_plan(matrix, [design], PlanSettings())
    assert [(one.condition, one.repeat) for one in plan.placements] == [((), repeat) for repeat in range(30)]
    assert forecast(plan, [design])["overall_width"] < 0.4
    longer = make_plan(matrix, [design], PlanSettings(trials=40))
    assert changes(plan.record(), longer.record()) == ["The trials for each checkpoint went from 30 to 40."]


def test_reserved_conditions_are_spread_over_the_levels():
    matrix = labels(3, 4, 3, 2)
    assert uses(matrix, reserve_pairs(matrix, 12, 0)) == [[4] * 3, [3] * 4, [4] * 3, [6] * 2]


@pytest.mark.parametrize("strategy", DRAWN)
def test_a_held_out_level_is_never_demonstrated_and_gets_a_third_of_a_chosen_plan(strategy):
    matrix = labels(4, 4, 3, held_out=["a2"])
    design = draw(matrix, strategy)
    assert (0, "a2") not in design.levels
    if strategy in ("l", "stair", "optimal"):
        facts = describe(matrix, design, seconds_an_episode=30)
        assert (facts["connected"], facts["new_level_pairs"]) == (True, 12)
        assert facts["novel_pairs"] == 36 - len(design.pairs)
        told = forecast(make_plan(matrix, [design], PlanSettings(trials=18)), [design])
        assert (told["seen_pairs"], told["novel_pairs"], told["new_level_pairs"]) == (6, 6, 6)
    assert len(make_plan(matrix, [design], PlanSettings(pairs="all")).placements) == 48


def test_a_condition_may_have_a_count_of_its_own():
    matrix = table(2, 2)
    design = draw(matrix, "l", base=["T1", "G1"], demonstrations=2, counts=[["T1", "G2", 5], ["T2", "G2", 1]])
    assert design.counts == {("T1", "G1"): 2, ("T1", "G2"): 5, ("T2", "G1"): 2, ("T2", "G2"): 1}
    placements = demonstration_placements(matrix, design, shift=0.01, yaw=5, seed=0)
    assert Counter(one.condition for one in placements) == design.counts
    assert "10 (1 to 5 a pair)" in render(matrix, describe(matrix, design, seconds_an_episode=30))


@pytest.mark.parametrize(
    ("matrix", "keys", "message"),
    [
        (labels(*[6] * 8), {"strategy": "l"}, "1,679,616 conditions, and the limit is 500,000"),
        (labels(2, 2, 2), {"strategy": "l", "base": ["a1", "b1"]}, "names 2 levels, and the study has 3"),
        (labels(3, held_out=["a2"]), {"strategy": "manual", "pairs": [["a2"]]}, "a2, which is held out"),
        (labels(3, held_out=["a2"]), {"strategy": "l", "counts": [["a2", 3]]}, "a2, which is held out"),
        (labels(20, 20, 20), {"strategy": "optimal", "pairs": 2000}, "at most 1,600 conditions"),
        (replace(labels(), forbidden=frozenset([Condition()])), {"strategy": "l"}, "Every condition"),
    ],
)
def test_mistakes_are_named(matrix, keys, message):
    with pytest.raises(UserError, match=message):
        draw(matrix, **keys)


@pytest.mark.parametrize("strategy", ["random", "optimal"])
@settings(max_examples=15)
@given(matrix=matrices(), data=st.data())
def test_any_budget_keeps_as_many_recorded_conditions_as_it_can(strategy, matrix, data):
    recorded = data.draw(st.lists(st.sampled_from(matrix.pairs), unique=True))
    count = data.draw(st.integers(1, matrix.size))
    pairs = draw_pairs(matrix, DesignSettings(strategy=strategy, pairs=count), None, recorded)
    assert len(set(pairs)) == count
    assert len(set(pairs).intersection(recorded)) == min(count, len(recorded))
