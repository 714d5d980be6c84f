from dataclasses import replace

import pandas as pd
import pytest

from pairlab.analysis.comparisons import compare_all
from pairlab.analysis.entries import split_into_entries
from pairlab.analysis.facts import Facts
from tests.analysis.studies import plan, reference_trials, sheet, study


def compare(trials, facts=None):
    facts = facts or Facts()
    return compare_all(split_into_entries(trials, facts), facts)


def on_pairs(scores):
    return {f"T{number}-G1": [score] for number, score in enumerate(scores)}


def test_the_reference_winner_survives_holms_correction():
    verdicts = {(each["a"], each["b"]): each["verdict"] for each in compare(reference_trials())}
    assert verdicts == {
        ("ACT", "SmolVLA"): "undecided",
        ("ACT", "π0.5"): "lower",
        ("SmolVLA", "π0.5"): "lower",
    }


def test_holms_correction_can_take_a_win_away():
    scores = {"a": on_pairs([1] * 6), "b": on_pairs([0] * 6)}
    assert compare(sheet(scores))[0]["verdict"] == "higher"
    corrected = compare(sheet(scores | {"c": on_pairs([0] * 6)}))[0]
    assert (corrected["p"], corrected["p_adjusted"], corrected["verdict"]) == (2 / 64, 6 / 64, "undecided")


def test_many_trials_on_two_pairs_establish_nothing():
    (result,) = compare(
        sheet({name: {"T1-G1": [score] * 50, "T2-G2": [score] * 50} for name, score in (("a", 1), ("b", 0))})
    )
    assert (result["p"], result["verdict"]) == (0.5, "undecided")


def test_only_shared_placements_count():
    trials = sheet({"a": {"T1-G1": [1, 0]}, "b": {"T1-G1": [1, 1]}}, placement=["x", "y", "x", "z"])
    assert compare(trials)[0] | {"estimate": 0, "trials": 1} == compare(trials)[0]


def test_rounds_are_never_paired_with_each_other():
    (result,) = compare(sheet({"a": on_pairs([1] * 9), "b": on_pairs([0] * 9)}, round=[0] * 9 + [1] * 9))
    assert (result["estimate"], result["verdict"]) == (None, None)


def test_many_ties_are_equivalence():
    assert (
        compare(sheet({"a": on_pairs([1, 0] * 20), "b": on_pairs([1, 0] * 20)}))[0]["verdict"] == "equivalent"
    )


def test_one_lucky_seed_makes_no_winner():
    runs = [
        sheet({"a": on_pairs([int(seed == 0)] * 30), "b": on_pairs([0] * 30)}, seed=seed) for seed in range(3)
    ]
    trials = pd.concat(runs)
    assert compare(trials.assign(seed=None))[0]["verdict"] == "higher"
    assert compare(trials)[0]["verdict"] == "undecided"


def test_the_plan_chooses_the_comparisons_and_their_order():
    (result,) = compare(reference_trials(), Facts(plan=plan(comparisons=[("π0.5", "ACT")])))
    assert (result["a"], result["verdict"], result["p_adjusted"]) == ("π0.5", "higher", result["p"])


def test_designs_are_compared_on_pairs_novel_to_all():
    trials, facts = study(designs=("l", "random"), seeds=(0, 1))
    ever_seen = {pair for design in facts.designs for pair in design.demonstrations}
    results = {(each["a"], each["b"]): each for each in compare(trials, facts)}
    assert len(results) == 4
    assert results["act (l)", "smolvla (l)"]["pairs"] == 81
    across = results["act (l)", "act (random)"]
    act = trials[[pair not in ever_seen for pair in zip(trials["target"], trials["goal"], strict=True)]]
    means = act[act["policy"] == "act"].groupby("design")["score"].mean()
    assert (across["pairs"], across["estimate"]) == (
        81 - len(ever_seen),
        pytest.approx(means["l"] - means["random"]),
    )
    assert len(compare(trials, replace(facts, plan=plan(comparisons=[("act", "gone")])))) == 2


def test_trials_without_pairs_are_compared_unpaired():
    results = compare(reference_trials()[["policy", "score"]])
    assert [(each["method"], each["verdict"]) for each in results[:2]] == [
        ("unpaired", "undecided"),
        ("unpaired", "lower"),
    ]
