from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pairlab.design.diagonal import diagonal_pairs
from pairlab.design.strata import stratify
from tests.design.tables import table, tables, uses


@given(tables, st.integers())
def test_levels_are_used_evenly(matrix, seed):
    for counts in uses(matrix, diagonal_pairs(matrix, matrix.pairs, seed)):
        assert max(counts) - min(counts) <= 1


@given(st.integers())
def test_the_only_permutation_left_is_found(seed):
    matrix = table(6, 6)
    triangle = [pair for pair in matrix.pairs if pair[1][1] <= pair[0][1]]
    assert set(diagonal_pairs(matrix, triangle, seed)) == {(f"T{i}", f"G{i}") for i in range(1, 7)}


@pytest.mark.parametrize("seed", range(5))
def test_distance_and_direction_vary(seed):
    matrix = table()
    strata = stratify(matrix, matrix.pairs, seed)
    found = [strata[pair] for pair in diagonal_pairs(matrix, matrix.pairs, seed)]
    assert len(set(found)) >= 7
    for thirds in zip(*found, strict=True):
        assert min(Counter(thirds)[third] for third in range(3)) >= 2
