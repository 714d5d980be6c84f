import numpy as np
import pytest
from statsmodels.stats.power import NormalIndPower

from pairlab.analysis.looks import level_after
from pairlab.analysis.verdicts import Rules, judge, more_trials

RULES = Rules(0.05, 0.15, False)


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (0.01, 0.5, "higher"),
        (-0.5, -0.01, "lower"),
        (0, 0.5, "undecided"),
        (-0.1, 0.1, "equivalent"),
        (-0.15, 0.1, "undecided"),
    ],
)
def test_verdicts(low, high, verdict):
    assert judge(low, high, 0.15) == verdict


def more(estimate, reach):
    return more_trials(estimate, estimate - reach, estimate + reach, np.ones(30, int), RULES, trials=30)


def test_more_trials_is_the_usual_sample_size_for_four_fifths_power_at_the_second_looks_level():
    total = 30 + more(0.2, 1.96 / 30**0.5)
    needed = NormalIndPower().solve_power(0.2, power=0.8, alpha=level_after((30, total), 0.05), ratio=0)
    assert 0 <= total - needed < 15


def test_an_estimate_of_zero_is_settled_by_the_margin():
    assert 300 < more(0, 0.3) == more(1e-6, 0.3) < 400
