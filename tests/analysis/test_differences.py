import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from benchmarks.statistics import paired_errors, unpaired_winners
from pairlab.analysis.differences import (
    MAX_ENUMERATED,
    holm,
    noise_of,
    paired_difference,
    sign_flip_p,
    unpaired_difference,
)
from pairlab.analysis.intervals import Sample


@given(st.lists(st.integers(-6, 6), min_size=2, max_size=9))
def test_sign_flips_agree_with_scipys_exact_permutation_test(sixths):
    exact = stats.permutation_test(
        [np.array(sixths, float)], np.sum, permutation_type="samples", n_resamples=np.inf
    )
    assert sign_flip_p(np.array(sixths) / 6) == pytest.approx(exact.pvalue)


@given(st.integers(0, 40), st.integers(0, 40))
def test_on_wins_and_losses_it_is_mcnemars_test(wins, losses):
    expected = mcnemar([[0, wins], [losses, 0]], exact=wins + losses <= MAX_ENUMERATED).pvalue
    p = sign_flip_p(np.repeat([1.0, -1.0, 0.0], [wins, losses, 7]))
    assert p == pytest.approx(1 if wins == losses else expected)


def test_holm_agrees_with_statsmodels():
    p = [0.04, 0.001, 0.6, 0.011, 0.01, 0.7, 0.01]

    assert holm(np.array(p)) == pytest.approx(multipletests(p, method="holm")[1])


def test_with_many_trials_the_interval_is_the_t_interval_over_pairs():
    differences = np.random.default_rng(0).uniform(-0.5, 0.8, 20)
    result = paired_difference(differences, np.full(20, 1000), np.arange(20), [], 0.05)
    assert (result.low, result.high) == pytest.approx(
        stats.ttest_1samp(differences, 0).confidence_interval(), abs=1e-5
    )


def test_where_only_seeds_differ_it_is_welchs_test_over_seeds():
    a, b = np.array([0.9, 0.7, 0.8, 0.75]), np.array([0.5, 0.3, 0.7])
    differences = np.full(5000, a.mean() - b.mean())
    result = paired_difference(differences, np.ones(5000), np.arange(5000), [noise_of(a), noise_of(b)], 0.05)
    assert result.p == pytest.approx(stats.ttest_ind(a, b, equal_var=False).pvalue, rel=1e-3)


def test_ties_on_a_few_pairs_prove_no_equality():
    assert paired_difference(np.zeros(4), np.full(4, 50), np.arange(4), [], 0.05).high > 0.15


def test_unpaired_agrees_with_yatess_test():
    result = unpaired_difference(Sample(21 / 30, 30), Sample(9 / 24, 24), [], 0.05)
    assert result.p == pytest.approx(stats.chi2_contingency([[21, 9], [9, 15]]).pvalue)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pairs", "repeats", "policies", "seeds"), [(10, 3, 3, 1), (81, 1, 2, 1), (16, 5, 2, 3)]
)
def test_equal_policies_seldom_have_a_winner(pairs, repeats, policies, seeds):
    winners, coverage = paired_errors(pairs, repeats, policies=policies, seeds=seeds, runs=2000)
    assert winners <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / 2000)
    assert coverage >= 0.93


def test_equal_unpaired_policies_seldom_have_a_winner():
    assert unpaired_winners(30, runs=1000) <= 0.05
