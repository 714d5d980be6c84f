import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta

from benchmarks.statistics import mean_blocks, peeking_winners
from pairlab.analysis.betting import STAKES, anytime_interval, anytime_p, log_wealth

blocks = st.lists(st.sampled_from([-1, -0.5, 0, 0.5, 1, 1, 1]), min_size=1, max_size=60).map(np.array)


@given(blocks)
def test_wealth_is_the_mixture_of_products(differences):
    wealths = [math.prod(1 + stake * difference for difference in differences) for stake in STAKES]
    assert np.exp(log_wealth(differences)[-1]) == pytest.approx(
        np.average(wealths, weights=beta.pdf(STAKES, 4, 3))
    )


@given(blocks)
def test_the_interval_leaves_out_zero_only_where_the_test_does(differences):
    p = anytime_p(differences)
    low, high = anytime_interval(differences, 0.05)
    assert (np.diff(p) <= 0).all()
    assert -1 <= low <= differences.mean() <= high <= 1
    assert (low > 0 or high < 0) == (p[-1] <= 0.05 and differences.mean() != 0)


def test_a_long_run_does_not_overflow():
    assert anytime_p(np.ones(5000))[-1] == 0


def test_the_interval_holds_the_truth_at_every_look():
    rng = np.random.default_rng(0)
    runs = (rng.random((150, 60)) < 0.7).astype(float) - (rng.random((150, 60)) < 0.4)
    assert (
        np.mean([low <= 0.3 <= high for low, high in (anytime_interval(run, 0.05) for run in runs)]) >= 0.95
    )


@pytest.mark.slow
@pytest.mark.parametrize("policies", [2, 3])
def test_peeking_finds_few_false_winners(policies):
    assert peeking_winners(policies, 150, runs=2000) <= 0.05


@pytest.mark.slow
def test_it_stops_early():
    assert mean_blocks(0.68, 0.5, halves=0.2, most=1000, one_sided=True, runs=2000)[0] <= 85
    assert mean_blocks(0.9, 0.6, halves=0, most=100, one_sided=False)[0] <= 38
