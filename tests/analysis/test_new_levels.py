from dataclasses import replace

import pytest

from pairlab.analysis.new_levels import standing
from pairlab.analysis.summary import summarize
from pairlab.design.matrix import Factor
from tests.analysis.studies import factor_study, grid_matrix, sheet

ROW = Factor("cube", ("a", "b", "c"), {"a": (0.2, 0.0), "b": (0.202, 0.05), "c": (0.2, 0.1)})


@pytest.mark.parametrize(
    ("factor", "level", "demonstrated", "lies"),
    [
        (grid_matrix(9).targets, "T5", ["T1", "T3", "T8"], "between"),
        (grid_matrix(9).targets, "T2", ["T1", "T3", "T8"], "between"),
        (grid_matrix(9).targets, "T4", ["T1", "T3", "T8"], "outside"),
        (grid_matrix(9).targets, "T5", ["T1"], "outside"),
        (ROW, "b", ["a", "c"], "between"),
        (ROW, "c", ["a", "b"], "outside"),
        (grid_matrix(9, positions=False).targets, "T5", ["T1", "T9"], "unplaced"),
    ],
)
def test_where_a_new_level_lies(factor, level, demonstrated, lies):
    assert standing(level, demonstrated, factor) == lies


def test_new_levels_are_no_part_of_the_novel_score_or_the_gap():
    trials, facts = factor_study((4, 3, 3, 2), ["act"], shown=6, held_out=["T2", "T4", "lamp"])
    summary, without = summarize(trials, facts), summarize(trials[trials["split"] != "new level"], facts)
    (policy,), (rest,) = summary["policies"], without["policies"]
    assert policy["gap"] and policy["confounding"] == rest["confounding"]
    assert policy["novel"] == rest["novel"]
    assert all(policy["gap"][key] == rest["gap"][key] for key in ("estimate", "low", "high"))
    assert policy["new_level"]["score"] == trials.loc[trials["split"] == "new level", "score"].mean()
    assert [(one["level"], one["lies"], one["trials"]) for one in policy["new_levels"]] == [
        ("T2", "between", (trials["target"] == "T2").sum()),
        ("T4", "outside", (trials["target"] == "T4").sum()),
        ("lamp", None, (trials["factor.light"] == "lamp").sum()),
    ]
    assert (
        "The new levels are cube T2 (between the demonstrated positions), cube T4 (outside the demonstrated "
        "positions) and light lamp."
    ) in summary["findings"]


def test_a_sheet_names_only_the_levels_that_must_be_new():
    trials = sheet({"a": {"T1-G1": [1], "T2-G1": [0], "T2-G2": [0]}}, split=["seen", *["new level"] * 2])
    (found,) = summarize(trials)["policies"][0]["new_levels"]
    assert (found["level"], found["trials"]) == ("T2", 2)


def test_designs_are_compared_without_the_levels_that_none_of_them_demonstrates():
    scores = {"a": {"T1-G1": [1] * 2, "T1-G2": [1] * 2, "T2-G1": [0.5] * 2, "T3-G1": [0] * 2}}
    splits = ["seen", "novel", "novel", "novel", "novel", "new level", "new level", "new level"]
    summary = summarize(sheet(scores, design=["l", "random"] * 4, split=splits))
    assert [policy["novel_to_all"]["score"] for policy in summary["policies"]] == [0.75, 0.75]
    assert summary["comparisons"][0]["pairs"] == 2


def test_an_unknown_split_is_said_to_be_unknown_and_the_design_does_not_stand_in():
    trials, facts = factor_study((3, 3, 3))
    trials.loc[trials["policy"] == "smolvla", ["split", "design"]] = None
    named = replace(facts.checkpoints[1], design="", trained_on=None)
    summary = summarize(trials, replace(facts, checkpoints=[facts.checkpoints[0], named]))
    known, unknown = summary["policies"]
    assert known["gap"] and unknown["overall"] and summary["comparisons"][0]["verdict"]
    assert not any(unknown[key] for key in ("seen", "novel", "gap", "demonstrations", "by_unseen_pairs"))
    assert any(one.startswith("The split is unknown for smolvla:") for one in summary["findings"])
