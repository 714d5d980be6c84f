from math import hypot

import pytest

from pairlab.design.demonstrations import demonstration_placements
from pairlab.design.matrix import Condition
from pairlab.design.strategies import Design
from tests.design.tables import REFERENCE, draw, table


def placements(matrix, design, seed=0):
    return demonstration_placements(matrix, design, shift=0.015, yaw=10, seed=seed)


@pytest.mark.parametrize("positions", [True, False])
def test_nominal_then_target_then_goal_then_both(positions):
    found = placements(table(positions=positions), Design((Condition("T1", "G8"),), 12))
    reach = [(round(hypot(*p.target_shift), 4), round(hypot(*p.goal_shift), 4)) for p in found]
    assert reach[:4] == [(0, 0), (0.015, 0), (0, 0.015), (0.015, 0.015)]
    assert all(0 < metres <= 0.015 for both in reach[4:] for metres in both)
    assert len({(p.target_shift, p.goal_shift) for p in found}) == 12
    assert found[0].target_at == ((0.25, 0.14) if positions else None)


def test_the_reference_has_100_that_cover_its_pairs_first():
    design = draw(table(), **REFERENCE)
    found = placements(table(), design)
    assert len({placement.id for placement in found}) == 100
    assert tuple(placement.condition for placement in found[:25]) == design.pairs
    yaws = [placement.target_yaw for placement in found]
    assert -10 <= min(yaws) < -8 and 8 < max(yaws) <= 10


def test_designs_share_the_episodes_of_their_common_pairs():
    large, small = draw(table(), **REFERENCE), draw(table(), "random", demonstrations=2)
    ids = [{placement.id for placement in placements(table(), design)} for design in (large, small)]
    assert len(ids[0] & ids[1]) == 2 * len(set(large.pairs) & set(small.pairs)) > 0


def test_ids_never_change_since_recorded_episodes_are_found_by_them():
    design = Design((Condition("T1", "G5"),), 2)
    assert [placement.id for placement in placements(table(), design)] == ["d27d4754e2bd", "8ef82ce5191a"]
    assert placements(table(), design, seed=1)[1].id != placements(table(), design)[1].id


def test_a_scattered_design_moves_both_ends_from_the_first_demonstration_on():
    matrix = table()
    design = Design(tuple(matrix.pairs), demonstrations=1, scatter=True)
    found = placements(matrix, design)
    reaches = [hypot(*shift) for one in found for shift in (one.target_shift, one.goal_shift)]
    assert [one.condition for one in found] == list(matrix.pairs)
    assert 0 < min(reaches) < 0.005 < 0.014 < max(reaches) < 0.01502
