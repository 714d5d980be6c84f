from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal, norm

from benchmarks import verdicts
from pairlab.analysis.facts import Facts
from pairlab.analysis.looks import level_after
from pairlab.analysis.promotion import promotion_level, strongest_candidate
from pairlab.analysis.summary import summarize
from pairlab.design.settings import PlanSettings
from tests.analysis.studies import plan, sheet


def on_pairs(scores):
    return {f"T{number}-G1": [score] for number, score in enumerate(scores)}


def duel(won, lost, placements, **columns):
    a, b = np.repeat([[1, 0], [0, 1], [0, 0]], [won, lost, placements - won - lost], axis=0).T
    return sheet({"a": on_pairs(a), "b": on_pairs(b)}, **columns)


@pytest.mark.parametrize("sizes", [(10, 40), (30, 35, 120)])
def test_the_levels_spend_what_scipys_normal_distribution_says(sizes):
    bounds = norm.isf([level_after(sizes[: look + 1], 0.05) / 2 for look in range(len(sizes))])
    correlations = np.sqrt(np.minimum.outer(sizes, sizes) / np.maximum.outer(sizes, sizes))
    within = multivariate_normal(cov=correlations, seed=0).cdf(bounds, lower_limit=-bounds)
    assert 1 - within == pytest.approx(0.06 - 0.01 * (6 / (5 + sizes[-1] / sizes[0])) ** 2, abs=1e-4)


@settings(max_examples=20)
@given(st.lists(st.integers(1, 100_000), min_size=1, max_size=6), st.floats(1e-5, 0.49))
def test_a_later_look_is_never_easier_than_the_first(added, alpha):
    assert 0 < level_after(np.cumsum(added).tolist(), alpha) <= alpha * (1 + 1e-6)


def test_a_finding_that_came_with_a_second_look_must_be_clearer():
    trials = duel(10, 2, 40, split=np.tile(["seen", "novel"], 40))
    first, second = summarize(trials), summarize(trials.assign(look=np.tile(np.repeat([1, 2], 20), 2)))
    assert [one["comparisons"][0]["verdict"] for one in (first, second)] == ["higher", "undecided"]
    for wide, narrow in zip(
        *([one["policies"][0][k] for k in ("gap", "seen")] for one in (second, first)), strict=True
    ):
        assert wide["low"] < narrow["low"] and narrow["high"] < wide["high"]
    assert summarize(trials.assign(look=7)) == first


def test_what_could_not_be_seen_at_the_first_look_is_not_charged_for_it():
    trials = duel(10, 2, 40, split=np.tile(np.repeat(["seen", "novel"], 20), 2))
    later = summarize(trials.assign(look=np.repeat([1, 2], [20, 60])))
    assert later["comparisons"] == summarize(trials)["comparisons"]
    assert later["policies"][0]["gap"] == summarize(trials)["policies"][0]["gap"]


def test_scores_allow_for_a_sequential_stop_with_the_plan_or_from_the_trials_alone():
    trials = duel(9, 0, 10, block=np.tile(range(10), 2))
    in_study = summarize(trials, Facts(plan=plan(sequential=True)))
    from_sheet = summarize(trials.assign(plan_kind="sequential"))
    assert (from_sheet["policies"], from_sheet["comparisons"]) == (
        in_study["policies"],
        in_study["comparisons"],
    )
    assert (
        in_study["policies"][0]["overall"]["low"] < summarize(trials)["policies"][0]["overall"]["low"] - 0.1
    )
    valid, plain = verdicts.coverage_at_the_stop(0.68, 0.5, runs=500)
    assert plain < 0.94 < 0.95 < valid


def test_one_run_against_several_seeds_is_as_uncertain_as_any_of_them():
    seeds = [
        sheet({"a": on_pairs(np.arange(100) < won)}, seed=seed) for seed, won in enumerate((50, 55, 60, 65))
    ]
    trials = pd.concat([*seeds, sheet({"theirs": on_pairs(np.arange(100) < 35)})])
    [result] = summarize(trials)["comparisons"]
    assert (result["verdict"], result["single_run"], result["over_seeds"]) == ("undecided", "theirs", True)
    assert result["high"] - result["estimate"] > 3.18 * np.std([0.5, 0.55, 0.6, 0.65], ddof=1) * 1.25**0.5


def test_the_same_lead_promotes_at_the_first_retraining_and_not_at_the_thirtieth():
    results = [strongest_candidate(duel(9, 0, 30), replace(plan(), family=9), ["a"], "b", n) for n in (1, 30)]
    assert [one["verdict"] == "higher" for one in results] == [True, False]
    assert [verdicts.wins(9, 0, 30, one["alpha"]) for one in results] == [True, False]
    assert 0.049 < sum(promotion_level(number, 0.05) / 2 for number in range(1, 1000)) < 0.05


@pytest.mark.slow
def test_false_findings_stay_within_six_percent_and_true_ones_are_still_found():
    assert verdicts.ever(verdicts.gaps_found(0.5, 0.5, verdicts.LOOKS))[-1] <= 0.06
    assert verdicts.ever(verdicts.gaps_found(0.65, 0.35, verdicts.LOOKS[:15]))[-1] >= 0.8
    assert verdicts.one_run_winners(3, runs=300)[0] <= 0.06
    assert max(verdicts.promotions(0.6, 0.6, range(1, 31))) <= 0.06
    assert verdicts.promotions(0.85, 0.6, [10])[0] >= 0.65


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(3, 4, 3), (3, 4, 3, 2)])
def test_intervals_cover_with_three_and_four_factors(shape):
    """The lowest of 27 shares of 100 runs, each of which is good to 4 points. The benchmark has 2,000."""
    assert min(verdicts.factor_coverage(shape, PlanSettings(), runs=100).values()) >= 0.9
