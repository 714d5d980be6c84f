from math import dist, exp

import numpy as np
import pytest

from pairlab.design.graph import indices
from pairlab.design.model import Model
from pairlab.design.variance import mean_effective_resistance, mean_posterior_variance
from tests.design.tables import REFERENCE, draw, table


def test_the_known_figures_of_the_l_designs():
    matrix = table()
    reference = draw(matrix, **REFERENCE).pairs
    assert mean_posterior_variance(matrix, reference) == pytest.approx(0.124, abs=5e-4)
    assert mean_effective_resistance(matrix, reference) == pytest.approx(15 / 11)
    assert mean_effective_resistance(matrix, draw(matrix, "l").pairs) == pytest.approx(3)


def test_posterior_variance_follows_the_textbook_formula():
    matrix = table(5, 7, forbidden=[("T2", "G2")])
    shown, at = draw(matrix, "random", pairs=9).pairs, {**matrix.targets.positions, **matrix.goals.positions}

    def kernel(a, b):
        target, goal = (exp(-(dist(at[x], at[y]) ** 2) / (2 * 0.075**2)) for x, y in zip(a, b, strict=True))
        return target + goal + 0.5 * target * goal

    inverse = np.linalg.inv([[kernel(a, b) + 0.05 * (a == b) for a in shown] for b in shown])
    links = {pair: np.array([kernel(pair, other) for other in shown]) for pair in matrix.testable}
    expected = np.mean([kernel(pair, pair) - link @ inverse @ link for pair, link in links.items()])
    assert mean_posterior_variance(matrix, shown) == pytest.approx(expected)
    model = Model(matrix)
    assert model.mean_variance(model.posterior(indices(matrix, shown).T)) == pytest.approx(expected)


def test_resistance_is_the_variance_of_an_additive_least_squares_fit():
    matrix = table(4, 6, positions=False)
    shown = draw(matrix, "l+diagonal").pairs
    levels = [*matrix.targets.levels, *matrix.goals.levels[1:]]
    dummies = {pair: np.array([float(level in pair) for level in levels]) for pair in matrix.pairs}
    fitted = np.array([dummies.pop(pair) for pair in shown])
    expected = np.mean([x @ np.linalg.solve(fitted.T @ fitted, x) for x in dummies.values()])
    assert mean_effective_resistance(matrix, shown) == pytest.approx(expected)
