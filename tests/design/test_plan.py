import json
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare, kstest

from pairlab.analysis.forecast import forecast
from pairlab.analysis.intervals import expected_gap_width
from pairlab.design.demonstrations import demonstration_placements
from pairlab.design.plan import make_plan
from pairlab.design.reserve import reserve_pairs
from pairlab.design.settings import PlanSettings
from pairlab.errors import UserError
from tests.design.tables import REFERENCE, draw, table

MATRIX = table()
DESIGN = draw(MATRIX, **REFERENCE)
TEN = [["T1", "G8"], ["T5", "G2"], ["T7", "G3"], ["T6", "G8"], ["T9", "G5"]]
TEN += [["T4", "G9"], ["T2", "G7"], ["T3", "G1"], ["T8", "G6"], ["T1", "G9"]]


def plan(matrix=MATRIX, designs=(DESIGN,), **keys):
    return make_plan(matrix, designs, PlanSettings(**keys))


def tally(plan):
    return Counter(placement.condition for placement in plan.placements)


@pytest.mark.parametrize(
    ("keys", "repeats"),
    [
        ({}, {1: 30}),
        ({"trials": 15}, {1: 15}),
        ({"trials": 100}, {1: 62, 2: 19}),
        ({"trials": 32, "repeats": 3}, {3: 10}),
        ({"pairs": 24, "repeats": 5}, {5: 24}),
        ({"pairs": "all"}, {1: 81}),
        ({"pairs": TEN, "repeats": 3}, {3: 10}),
        ({"pairs": TEN, "trials": 25}, {2: 5, 3: 5}),
    ],
)
@pytest.mark.parametrize("positions", [True, False])
def test_the_budget_goes_to_pairs_before_repeats(keys, repeats, positions):
    assert Counter(tally(plan(table(positions=positions), **keys)).values()) == repeats


def test_each_pass_covers_the_pairs_in_an_order_of_its_own():
    pairs = [placement.condition for placement in plan(pairs=TEN, repeats=3).placements]
    passes = [tuple(pairs[start : start + 10]) for start in (0, 10, 20)]
    assert len(set(passes)) == 3
    assert all(set(one) == set(map(tuple, TEN)) for one in passes)


@given(st.integers(1, 120), st.integers(1, 60), st.booleans(), st.integers())
def test_a_larger_budget_keeps_the_earlier_trials_in_their_order(trials, more, sequential, seed):
    small, large = (
        plan(trials=n, sequential=sequential, seed=seed).placements for n in (trials, trials + more)
    )
    assert len(set(large)) == trials + more
    assert tuple(placement for placement in large if placement in small) == small


def test_shifts_are_uniform_and_fresh():
    placements = plan(pairs="all", repeats=3).placements
    shifts = [metres for p in placements for metres in (*p.target_shift, *p.goal_shift)]
    assert max(map(abs, shifts)) <= 0.015
    assert kstest(shifts, "uniform", (-0.015, 0.03)).pvalue > 0.01
    shown = demonstration_placements(MATRIX, DESIGN, shift=0.015, yaw=10, seed=0)
    assert not {p.target_shift for p in shown} & {p.target_shift for p in placements}


def test_a_sequential_plan_draws_with_replacement():
    drawn = plan(pairs=TEN, trials=1000, sequential=True)
    counts = list(tally(drawn).values())
    assert len(counts) == 10
    assert 0.01 < chisquare(counts).pvalue < 0.999


def test_novel_pairs_are_novel_to_every_design_and_reserved_ones_come_first():
    matrix = replace(MATRIX, reserved=reserve_pairs(MATRIX, 6, 0))
    designs = [draw(matrix, "l+diagonal"), draw(matrix, "random"), draw(matrix, "optimal")]
    tested = set(tally(plan(matrix, designs, trials=24)))
    novel = tested.difference(*(design.pairs for design in designs))
    assert len(novel) == 12
    assert matrix.reserved < novel
    seen = [len(tested.intersection(design.pairs)) for design in designs]
    assert min(seen) >= 4
    assert set(tally(plan(matrix, designs, pairs="reserved"))) == matrix.reserved


def test_forbidden_pairs_are_not_tested():
    matrix = table(forbidden=[("T2", "G2")])
    assert len(tally(plan(matrix, pairs="all"))) == len(tally(plan(matrix, trials=200))) == 80


def test_the_record_is_plain_json_and_the_id_is_stable():
    record = plan(pairs=TEN, repeats=3, comparisons=[["a", "b"]]).record()
    assert json.loads(json.dumps(record)) == record
    assert record["id"] == plan(pairs=TEN[::-1], trials=30, comparisons=[["a", "b"]]).id
    assert plan(pairs=24, repeats=5).id == "d3a826543785"  # locked plans in users' ledgers depend on it


def test_15_chosen_trials_promise_no_wider_a_gap_than_the_reference_30():
    own, reference = (
        forecast(plan(**keys), [DESIGN]) for keys in ({"trials": 15}, {"pairs": TEN, "repeats": 3})
    )
    assert (own["seen_pairs"], own["novel_pairs"], own["trials"]) == (7, 8, 15)
    assert own["gap_width"] <= reference["gap_width"] == expected_gap_width(4, 6, 3)


def test_a_complete_design_has_no_gap_to_forecast():
    designs = [draw(MATRIX, "complete")]
    told = json.loads(json.dumps(forecast(plan(designs=designs, trials=20), designs)))
    assert (told["seen_pairs"], told["gap_width"], told["novel_width"]) == (20, None, None)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"pairs": "reserved"}, "there are none"),
        ({"pairs": 82}, "81 can be tested"),
        ({"pairs": TEN, "repeats": 3, "trials": 20}, "make 30 trials, over its budget of 20"),
        ({"pairs": "all", "repeats": 1000}, "the limit is 20,000"),
        ({"pairs": [["T1", "G 8"]]}, "Did you mean 'G8'"),
        ({"pairs": TEN, "matrix": table(forbidden=[("T1", "G9")])}, "T1-G9, which is forbidden"),
        ({"designs": [DESIGN, draw(MATRIX, "complete")]}, "No pair is novel to every design"),
    ],
)
def test_mistakes_are_named(keys, message):
    with pytest.raises(UserError, match=message):
        plan(**keys)
