from dataclasses import replace

import numpy as np
import pandas as pd

from pairlab.analysis.facts import Facts
from pairlab.analysis.sequential import all_decided
from pairlab.analysis.summary import summarize
from tests.analysis.studies import plan, study

SEQUENTIAL = Facts(plan=plan(sequential=True))


def blocks(**scores):
    """All on one placement, as draws with replacement can be."""
    runs = [
        pd.DataFrame({"policy": name, "score": each, "block": range(len(each))})
        for name, each in scores.items()
    ]
    return pd.concat(runs).assign(target="T1", goal="G1", placement="same")


def test_it_stops_when_the_report_would_name_the_winner():
    assert not all_decided(blocks(a=[1] * 7, b=[0] * 7), SEQUENTIAL)
    assert all_decided(blocks(a=[1] * 8, b=[0] * 8), SEQUENTIAL)
    (comparison,) = summarize(blocks(a=[1] * 8, b=[0] * 8), SEQUENTIAL)["comparisons"]
    assert (comparison["method"], comparison["verdict"]) == ("sequential", "higher")


def test_the_order_is_that_of_the_blocks_and_not_of_the_rows():
    trials = blocks(a=[0] * 3 + [1] * 9, b=[1] * 3 + [0] * 9)
    assert not all_decided(trials[::-1], SEQUENTIAL)
    assert all_decided(trials.assign(block=11 - trials["block"]), SEQUENTIAL)


def test_a_block_with_an_unscored_trial_is_not_counted():
    assert not all_decided(blocks(a=[1] * 8, b=[0] * 7 + [np.nan]), SEQUENTIAL)


def test_every_comparison_must_be_decided_and_equivalence_decides():
    assert not all_decided(blocks(a=[1] * 20, b=[0] * 20, c=[0] * 20), SEQUENTIAL)
    assert all_decided(blocks(a=[1] * 60, b=[0] * 60, c=[0] * 60), SEQUENTIAL)


def test_it_waits_for_a_checkpoint_that_has_no_trials_yet():
    checkpoints = study(2, policies="abc")[1].checkpoints
    trials = blocks(a=[1] * 20, b=[0] * 20).assign(design="random")
    assert all_decided(trials, replace(SEQUENTIAL, checkpoints=checkpoints[:2]))
    assert not all_decided(trials, replace(SEQUENTIAL, checkpoints=checkpoints))


def test_nothing_stops_a_fixed_plan_or_one_without_a_comparison():
    assert not all_decided(blocks(a=[1] * 30, b=[0] * 30), Facts(plan=plan()))
    assert not all_decided(blocks(a=[1] * 30), SEQUENTIAL)
    assert not all_decided(blocks(a=[], b=[]), SEQUENTIAL)
