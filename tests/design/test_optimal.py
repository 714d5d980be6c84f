from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pairlab.design.optimal import optimal_pairs
from pairlab.design.variance import (
    mean_effective_resistance,
    mean_posterior_variance,
    mean_prediction_variance,
)
from tests.design.tables import draw, labels, pieces, table, tables, uses


def is_even(matrix, pairs):
    return all(max(counts) - min(counts) <= 1 for counts in uses(matrix, pairs))


@pytest.mark.parametrize("seed", range(4))
def test_25_pairs_of_81_reach_the_best_known_figures(seed):
    placed, labelled = table(), table(positions=False)
    assert mean_posterior_variance(placed, optimal_pairs(placed, 25, seed)) <= 0.072
    assert mean_effective_resistance(labelled, optimal_pairs(labelled, 25, seed)) <= 1.17


@given(tables, st.data())
def test_any_budget_is_spent_evenly(matrix, data):
    count = data.draw(st.integers(1, len(matrix.pairs)))
    pairs = optimal_pairs(matrix, count, 0)
    assert len(set(pairs)) == count
    assert is_even(matrix, pairs)
    if not matrix.has_positions and count >= len(matrix.targets.levels) + len(matrix.goals.levels) - 1:
        assert pieces(matrix, pairs) == 1


@pytest.mark.parametrize(
    ("positions", "measure"), [(True, mean_posterior_variance), (False, mean_effective_resistance)]
)
def test_the_search_matches_trying_every_design(positions, measure):
    matrix = table(3, 4, positions=positions)
    designs = [
        pairs
        for pairs in combinations(matrix.pairs, 7)
        if is_even(matrix, pairs) and pieces(matrix, pairs) == 1
    ]
    best = min(measure(matrix, pairs) for pairs in designs)
    assert measure(matrix, optimal_pairs(matrix, 7, 0)) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(3))
def test_rounding_errors_in_the_positions_change_nothing(seed):
    matrix, noise = table(), np.random.default_rng(seed)
    jittered = {
        level: tuple(at + noise.normal(0, 1e-14, 2)) for level, at in matrix.targets.positions.items()
    }
    other = replace(matrix, targets=replace(matrix.targets, positions=jittered))
    for strategy in ("optimal", "l+diagonal"):
        assert draw(matrix, strategy, seed=seed) == draw(other, strategy, seed=seed)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("positions", "measure"), [(True, mean_posterior_variance), (False, mean_effective_resistance)]
)
def test_it_beats_l_and_diagonal_on_30_by_30(positions, measure):
    matrix = table(30, 30, positions=positions)
    pairs = optimal_pairs(matrix, 88, 0)
    assert is_even(matrix, pairs)
    assert measure(matrix, pairs) < 0.95 * measure(matrix, draw(matrix, "l+diagonal").pairs)


@pytest.mark.slow
@pytest.mark.parametrize(("sizes", "count", "bound"), [((3, 4, 3, 2), 12, 0.81), ((4,) * 5, 20, 0.91)])
def test_more_factors_reach_the_known_variances(sizes, count, bound):
    matrix = labels(*sizes)
    shown = optimal_pairs(matrix, count, 0)
    levels = [level for factor in matrix.others for level in factor.levels[1:]]
    fitted, whole = (
        np.array([[1.0, *(level in pair for level in levels)] for pair in pairs])
        for pairs in (shown, matrix.pairs)
    )
    variance = np.mean(np.sum(whole @ np.linalg.inv(fitted.T @ fitted) * whole, axis=1))
    assert variance <= bound
    assert mean_prediction_variance(matrix, shown) == pytest.approx(variance)


@pytest.mark.parametrize(("roles", "count"), [({}, 20), ({"goals": None}, 4)])
def test_with_other_factors_the_positions_still_count(roles, count):
    placed, labelled = (
        replace(table(positions=at), others=labels(2).others, **roles) for at in (True, False)
    )
    with_positions, without = (optimal_pairs(matrix, count, 0) for matrix in (placed, labelled))
    assert is_even(placed, with_positions)
    assert mean_posterior_variance(placed, with_positions) < 0.9 * mean_posterior_variance(placed, without)


def test_filling_in_around_recorded_pairs_matches_trying_every_way():
    matrix = table(3, 4)
    recorded = optimal_pairs(matrix, 5, 0)
    ways = [[*recorded, *more] for more in combinations(set(matrix.pairs).difference(recorded), 3)]
    best = min(mean_posterior_variance(matrix, pairs) for pairs in ways if is_even(matrix, pairs))
    assert mean_posterior_variance(matrix, optimal_pairs(matrix, 8, 0, recorded)) == pytest.approx(best)
