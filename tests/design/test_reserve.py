from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pairlab.design.reserve import reserve_pairs
from pairlab.errors import UserError
from tests.design.tables import REFERENCE, draw, table, uses


@given(st.integers(), st.booleans())
def test_16_pairs_spread_over_the_levels(seed, positions):
    matrix = table(positions=positions, forbidden=[("T1", "G1"), ("T9", "G9")])
    reserved = reserve_pairs(matrix, 16, seed)
    assert len(reserved) == 16
    assert not reserved & matrix.forbidden
    assert max(map(max, uses(matrix, reserved))) <= 3
    assert reserve_pairs(matrix, 10, seed) < reserved


def test_a_typed_design_can_be_kept_whole():
    matrix = table()
    design = draw(matrix, **REFERENCE)
    reserved = reserve_pairs(matrix, 16, 0, outside=design.pairs)
    assert draw(replace(matrix, reserved=reserved), **REFERENCE) == design


@given(st.integers())
def test_every_level_keeps_a_pair_to_demonstrate(seed):
    matrix = table(2, 2)
    assert uses(matrix, reserve_pairs(matrix, 2, seed)) == [[1, 1], [1, 1]]
    with pytest.raises(UserError, match="Reserve at most 2"):
        reserve_pairs(matrix, 3, seed)
