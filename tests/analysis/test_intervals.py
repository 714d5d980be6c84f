import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.api import OLS
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from benchmarks.statistics import gap_coverage
from pairlab.analysis.intervals import (
    Sample,
    expected_gap_width,
    expected_score_width,
    gap_interval,
    pool,
    score_interval,
)

TABLED = (0.68, 0.68, 0.3)
counts = st.integers(1, 60).flatmap(lambda trials: st.tuples(st.integers(0, trials), st.just(trials)))


def independent(successes, trials):
    return pool((np.arange(trials) < successes).astype(float), np.ones(trials))


@given(counts, st.sampled_from([0.01, 0.05, 0.1]))
def test_one_trial_a_pair_gives_wilsons_interval(count, alpha):
    _, low, high = score_interval(independent(*count), alpha)
    assert (low, high) == pytest.approx(proportion_confint(*count, alpha, method="wilson"))


@given(counts, counts)
def test_one_trial_a_pair_gives_newcombes_interval(seen, novel):
    _, low, high = gap_interval(independent(*seen), independent(*novel))
    assert (low, high) == pytest.approx(confint_proportions_2indep(*seen, *novel, method="newcomb"))


def test_with_many_pairs_the_worth_is_that_of_the_cluster_robust_variance():
    rng = np.random.default_rng(0)
    trials = rng.integers(1, 9, 600)
    pair = np.repeat(np.arange(600), trials)
    scores = rng.binomial(1, rng.beta(2, 1, 600)[pair])
    fit = OLS(scores, np.ones(len(pair))).fit(cov_type="cluster", cov_kwds={"groups": pair})
    sample = pool(np.bincount(pair, scores) / trials, trials)
    assert sample.score == pytest.approx(fit.params[0])
    assert sample.score * (1 - sample.score) / sample.effective_size == pytest.approx(
        fit.bse[0] ** 2, rel=0.02
    )


def test_repeating_pairs_that_never_fail_adds_nothing():
    assert pool(np.ones(5), np.full(5, 1000), at_most=5000).effective_size == pytest.approx(5)


@given(st.floats(0, 1), st.floats(0, 1), st.floats(1, 1e5))
def test_a_gap_interval_holds_its_estimate_and_mirrors(seen, novel, effective_size):
    gap, low, high = gap_interval(Sample(seen, effective_size), Sample(novel, 3))
    assert -1 - 1e-12 <= low <= gap <= high <= 1 + 1e-12
    assert gap_interval(Sample(novel, 3), Sample(seen, effective_size)).high == pytest.approx(-low)


@pytest.mark.parametrize("halves", [0.0, 0.2])
def test_coverage_and_width_in_the_fifteen_scenarios(halves):
    thirty, fifteen = gap_coverage(4, 6, 3, halves), gap_coverage(7, 8, 1, halves)
    assert min(thirty["coverage"].min(), fifteen["coverage"].min()) >= 0.93
    assert fifteen["width"][TABLED] <= thirty["width"][TABLED] <= 0.95
    assert expected_gap_width(4, 6, 3) == pytest.approx(thirty["width"][TABLED], rel=0.06)
    assert expected_gap_width(7, 8, 1) == pytest.approx(fifteen["width"][TABLED], rel=0.06)


@given(st.integers(4, 400), st.integers(2, 10))
def test_more_pairs_beat_more_repeats(pairs, repeats):
    widths = [expected_score_width(*plan) for plan in ((pairs * repeats, 1), (pairs, repeats), (pairs, 1))]
    assert (np.diff(widths) > -1e-12).all()


def test_a_plan_can_use_it_without_loading_pandas():
    check = "import sys, pairlab.analysis.intervals; assert not {'pandas', 'scipy.stats'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
