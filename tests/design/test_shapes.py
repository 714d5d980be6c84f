from itertools import pairwise

from hypothesis import given

from pairlab.design.matrix import Condition
from pairlab.design.shapes import central_pair, l_pairs, stair_pairs
from tests.design.tables import pieces, table, tables, tables_with_blocked_pairs


def test_the_base_is_central_unless_its_arms_are_blocked():
    assert central_pair(table(), table().pairs) == ("T5", "G5")
    assert central_pair(table(positions=False), table().pairs) == ("T1", "G1")
    blocked = table(forbidden=[("T5", "G1")])
    assert central_pair(blocked, blocked.demonstrable)[0] != "T5"


def test_an_arm_steps_round_a_blocked_pair_to_the_nearest_level():
    base = Condition("T5", "G8")
    clear, detoured = (set(l_pairs(matrix, base)) for matrix in (table(), table(reserved=[("T1", "G8")])))
    assert clear ^ detoured == {("T1", "G8"), ("T1", "G5")}


def test_a_square_stair_changes_the_factors_in_turn():
    assert list(map(str, stair_pairs(table(3, 3)))) == ["T1-G1", "T1-G2", "T2-G2", "T2-G3", "T3-G3"]


@given(tables)
def test_a_stair_changes_one_factor_at_a_time_and_never_goes_back(matrix):
    cells = [(int(target[1:]), int(goal[1:])) for target, goal in stair_pairs(matrix)]
    assert {(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(cells)} <= {(0, 1), (1, 0)}


@given(tables_with_blocked_pairs())
def test_a_stair_joins_all_that_can_be_joined(matrix):
    assert pieces(matrix, stair_pairs(matrix)) == pieces(matrix, matrix.demonstrable)
