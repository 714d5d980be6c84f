from collections import Counter
from dataclasses import replace
from itertools import islice
from math import dist

from hypothesis import given
from hypothesis import strategies as st

from pairlab.design.strata import stratified_order, stratify
from tests.design.tables import table, tables, uses


def test_strata_are_equal_and_ordered_by_distance():
    matrix = table()
    strata = stratify(matrix, matrix.pairs, 0)
    assert set(Counter(strata.values()).values()) == {9}
    far = {
        pair: round(dist(matrix.targets.positions[pair[0]], matrix.goals.positions[pair[1]]), 6)
        for pair in strata
    }
    short, middle, long = ([far[pair] for pair in strata if strata[pair][0] == third] for third in range(3))
    assert max(short) <= min(middle) <= max(middle) <= min(long)


def test_turning_the_table_changes_no_stratum():
    matrix = table()
    targets, goals = (
        replace(factor, positions={level: (y, -x) for level, (x, y) in factor.positions.items()})
        for factor in (matrix.targets, matrix.goals)
    )
    turned = replace(matrix, targets=targets, goals=goals)
    assert stratify(turned, matrix.pairs, 0) == stratify(matrix, matrix.pairs, 0)


@given(tables, st.integers())
def test_the_order_holds_each_pair_once(matrix, seed):
    assert sorted(stratified_order(matrix, matrix.pairs, seed)) == sorted(matrix.pairs)


@given(st.integers(), st.integers(1, 81))
def test_every_beginning_is_spread_over_distance_and_direction(seed, count):
    matrix = table()
    strata = stratify(matrix, matrix.pairs, seed)
    found = [strata[pair] for pair in islice(stratified_order(matrix, matrix.pairs, seed), count)]
    assert max(Counter(found).values()) == -(-count // 9)
    for thirds in zip(*found, strict=True):
        assert max(Counter(thirds).values()) == -(-count // 3)


@given(st.integers())
def test_labels_are_balanced(seed):
    matrix = table(positions=False)
    assert uses(matrix, list(islice(stratified_order(matrix, matrix.pairs, seed), 9))) == [[1] * 9] * 2
