from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pairlab.analysis.facts import Facts
from pairlab.analysis.summary import summarize
from tests.analysis.studies import plan, reference_facts, reference_trials, sheet

PAIRS = [f"T{number}-G1" for number in range(60)]


def said(*arguments):
    return " ".join(summarize(*arguments)["findings"])


def duel(wins, ties=0, others=(), **columns):
    """a wins `wins` pairs and ties the rest with b. Further policies score as a does."""
    a, b = (dict(zip(PAIRS, [[won]] * wins + [[1]] * ties, strict=False)) for won in (1, 0))
    return sheet({"b": b, "a": a} | dict.fromkeys(others, a), **columns)


@pytest.fixture(scope="module")
def reference():
    return said(reference_trials())


def test_a_lead_comes_with_the_scores_of_the_trials_that_it_rests_on(reference):
    assert (
        "On all 10 pairs that both tried, ACT leads SmolVLA: 16.7% against 11.7% in 30 trials each, a "
        "difference of 5.0 points (95% interval −30 to +40). The trials cannot tell yet which is better"
    ) in reference
    assert (
        "On novel pairs alone, π0.5 leads with a score of 69.4%, ahead of SmolVLA (5.6%) and ACT (2.8%), in "
        "18 trials each. That order is not tested."
    ) in reference
    assert (
        reference.startswith("Over all trials, π0.5 leads") and "π0.5 beats ACT: 68.3% against" in reference
    )


def test_trials_without_a_partner_are_no_part_of_a_comparisons_scores():
    summary = summarize(
        sheet(
            {
                "a": dict.fromkeys(PAIRS[:8], (0.5,)),
                "b": dict.fromkeys(PAIRS, (1,)) | dict.fromkeys(PAIRS[:8], (0,)),
            }
        )
    )
    assert summary["findings"][0].startswith("Over all trials, b leads with a score of 86.7% in 60 trials")
    assert summary["findings"][1].startswith("On all 8 pairs that both tried, a beats b: 50.0% against 0.0%")
    assert summary["answer"][1] == "On the trials that both ran, a clearly beats b."


def test_each_policy_that_failed_on_whole_pairs_is_named(reference):
    assert (
        "SmolVLA scored zero in every trial on 8 of 10 pairs, ACT on 6 of 10 pairs and π0.5 on 1 of 10 "
        "pairs (T7-G3)."
    ) in reference


def test_only_the_design_shows_that_the_reference_split_is_confounded(reference):
    assert "cannot be checked" in reference and "confounded" not in reference
    text = said(reference_trials(), reference_facts())
    assert "the split is confounded" in text and "cannot be checked" not in text


@pytest.mark.parametrize(
    ("seen", "novel", "finding", "answer"),
    [
        (
            1,
            0,
            "a does worse on novel pairs than on seen ones: 0.0% in 30 trials against",
            "clearly does worse",
        ),
        (0, 1, "a does better on novel pairs than on seen ones: 100.0% in 30", "clearly does better"),
        (1, 1, "For a, novel and seen pairs are alike: 100.0% in 30 trials", "does about as well"),
    ],
)
def test_each_verdict_on_a_gap_has_its_sentence(seen, novel, finding, answer):
    scores = {pair: [seen if number < 30 else novel] for number, pair in enumerate(PAIRS)}
    summary = summarize(sheet({"a": scores}, split=["seen"] * 30 + ["novel"] * 30))
    assert summary["findings"][1].startswith(finding) and answer in summary["answer"][1]
    assert "cannot tell" not in " ".join(summary["findings"] + summary["answer"])


def test_alike_and_open_share_no_wording():
    alike, unsure = (summarize(duel(0, ties)) for ties in (60, 4))
    assert "are alike" in alike["findings"][1] and "cannot tell" not in alike["findings"][1]
    assert "cannot tell yet" in unsure["findings"][1] and "alike" not in unsure["findings"][1]
    assert alike["answer"][1] == "b does about as well as a."
    assert unsure["answer"][1] == "The trials cannot tell yet whether b differs from a."


@pytest.mark.parametrize(
    ("trials", "reason"),
    [
        (
            duel(5, 3),
            "because only 5 pairs differ, so p cannot fall under 2/32 = 0.0625, where a verdict needs",
        ),
        (duel(1, 9), "because the interval holds both zero and a difference beyond the margin of 15 points."),
        (duel(6, 0, "c"), "2/64 = 0.0312, or 0.0938 once 3 comparisons are allowed for"),
        (duel(4), "because there are only 4 pairs, so p cannot fall under 2/16"),
    ],
    ids=["few differ", "holds zero", "few differ for the family", "few pairs"],
)
def test_an_open_verdict_gives_its_reason(trials, reason):
    assert reason in said(trials)


@pytest.mark.slow
def test_the_correction_seeds_and_earlier_looks_are_reasons_too():
    close = duel(10, 18, "cde")
    close.loc[close["target"] == "T27", "score"] = close["policy"].eq("b").astype(float)
    assert "p is 0.0117 for this comparison alone, but 0.117 once 10 comparisons are allowed for" in said(
        close
    )
    seeded = duel(2, 8).assign(seed=0)
    seeded = pd.concat([seeded, seeded[seeded["policy"] == "a"].assign(seed=1, score=0.9)])
    told = said(seeded)
    assert "b being a single run (which may have been a lucky or a poor one) and for the spread" in told
    assert "more trials of each, spread over further training runs, might settle it" in told
    assert "taken to vary as one of those does" in summarize(seeded)["methods"]
    assert "allows for 1 earlier look at the results" in said(duel(2, 8, look=[1, 2] * 10))


def test_the_number_of_pairs_that_is_asked_for_can_settle_it_at_the_next_look():
    [first] = summarize(duel(4))["comparisons"]
    least = first["least_pairs"]
    assert f"but not repeats alone: test at least {least} different pairs" in said(duel(4))
    verdicts = [
        summarize(duel(pairs, look=([1] * 4 + [2] * (pairs - 4)) * 2))["comparisons"][0]["verdict"]
        for pairs in (6, least)
    ]
    assert [verdict == "undecided" for verdict in verdicts] == [True, False]


def test_an_open_gap_over_seeds_asks_for_further_runs():
    one = duel(2, 8, split=["seen", "novel"] * 10)
    assert "more trials might settle it" in said(one) and "further training runs" not in said(one)
    several = pd.concat([one.assign(seed=0), one.assign(seed=1)])
    assert "more trials, spread over further training runs, might settle it" in said(several)


def test_raw_scores_do_not_compete_with_the_choice_of_a_best():
    trials = duel(
        8, 2, block=[*range(10)] * 2, placement=[*range(10)] * 2, checkpoint=["b"] * 10 + ["a"] * 10
    )
    summary = summarize(trials, replace(Facts(), plan=plan(picks_best=True)))
    assert "Over all trials" not in " ".join(summary["answer"] + summary["findings"])


def test_trials_without_a_score_are_counted_aloud():
    assert (
        said(sheet({"a": {"T1-G1": [np.nan] * 2}}))
        == "No trial has been scored yet. Left out of the scores: 2 unscored trials."
    )


def test_trials_of_earlier_checkpoints_are_counted_aloud():
    assert "2 trials at an earlier training step" in said(sheet({"a": {"T1-G1": [0, 0, 1]}}, step=[5, 5, 9]))
