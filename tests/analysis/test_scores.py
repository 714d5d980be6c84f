import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp

from benchmarks.statistics import seeded_gap_coverage
from pairlab.analysis.entries import split_into_entries
from pairlab.analysis.facts import Facts
from pairlab.analysis.scores import score_of
from tests.analysis.studies import sheet


def scored(trials):
    return split_into_entries(trials, Facts())[0].scored


def test_the_score_is_the_mean_of_trials_and_the_interval_that_of_pairs():
    trials = sheet({"a": {"T1-G1": [1] * 30, "T2-G1": [0] * 10}})
    by_pair, by_trial = score_of(scored(trials), 0.05), score_of(scored(trials[["policy", "score"]]), 0.05)
    assert (by_pair["score"], by_pair["pairs"], by_trial["pairs"]) == (0.75, 2, None)
    assert by_pair["low"] < 0.25 < 0.55 < by_trial["low"]


def test_with_very_many_pairs_the_interval_is_the_t_interval_over_seeds():
    means = [0.5, 0.6, 0.45, 0.7]
    runs = [
        pd.DataFrame({"policy": "a", "target": np.arange(3000), "seed": seed, "score": mean})
        for seed, mean in enumerate(means)
    ]
    score = score_of(scored(pd.concat(runs)), 0.05)
    assert (score["low"], score["high"]) == pytest.approx(
        ttest_1samp(means, 0).confidence_interval(), abs=1e-3
    )


def test_completion_goes_by_the_stage_where_there_is_one():
    trials = sheet({"a": {"T1-G1": [0.9, 1, 1, 0.5]}}, stage=["place", "transport", None, None])
    assert scored(trials)["completed"].tolist() == [True, False, True, False]


@pytest.mark.slow
def test_the_gap_interval_covers_the_recipe_over_seeds():
    assert seeded_gap_coverage(3, runs=400) >= 0.93
