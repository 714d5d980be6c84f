import json

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.proportion import proportion_confint

from pairlab.analysis import rater_sentences
from pairlab.analysis.agreement import share_agreeing, weighted_kappa
from pairlab.analysis.facts import Facts
from pairlab.analysis.raters import describe_raters
from pairlab.analysis.sheet import read_sheet
from pairlab.analysis.summary import summarize
from pairlab.analysis.trials import complete
from pairlab.report.rater_tables import tables


@pytest.mark.parametrize("scale", [(0, 1), (0, 0.5, 1), (0, 0.1, 0.25, 0.8)])
@pytest.mark.parametrize("seed", range(5))
def test_agreement_matches_statsmodels(scale, seed):
    rng, scale = np.random.default_rng(seed), np.array(scale, float)
    size = rng.integers(20, 200)
    first, noise = (rng.choice(len(scale), size, p=rng.dirichlet([3] * len(scale))) for _ in range(2))
    second = np.where(rng.random(size) < rng.random(), first, noise)
    table = np.zeros((len(scale),) * 2)
    np.add.at(table, (first, second), 1)
    scores = scale[first], scale[second], np.arange(size), 0.05
    theirs = cohens_kappa(table, weights=np.abs(scale[:, None] - scale))
    assert weighted_kappa(*scores).estimate == pytest.approx(theirs.kappa)
    ends = proportion_confint(np.trace(table), size, method="agresti_coull")
    assert share_agreeing(*scores).estimate == pytest.approx(np.trace(table) / size)
    assert share_agreeing(*scores)[1:] == pytest.approx(ends)


def test_a_few_trials_that_all_agree_prove_little():
    scores = np.array([0, 1.0] * 3)
    estimate, low, high = weighted_kappa(scores, scores, np.arange(6), 0.05)
    assert (estimate, high) == (1, 1) and low < 0.4


def test_disagreements_that_gather_in_conditions_widen_the_intervals():
    first, order = np.tile([0, 1.0], 100), np.arange(200)
    second = np.where(order < 40, 1 - first, first)
    for measure in share_agreeing, weighted_kappa:
        spread, gathered = (measure(first, second, units, 0.05) for units in (order % 20, order // 10))
        assert spread.estimate == pytest.approx(gathered.estimate)
        assert gathered.high - gathered.low > 2 * (spread.high - spread.low)


def two_policies(rating=lambda trials: trials["score"]):
    """On 60 placements, a scores 90% and b 20%."""
    place = np.tile(np.arange(60), 2)
    trials = pd.DataFrame({"policy": np.repeat(["a", "b"], 60), "placement": place, "trial": range(1, 121)})
    trials["score"] = np.where(trials["policy"] == "a", place % 10 > 0, place % 5 == 1).astype(float)
    return complete(trials.assign(**{"rating.B": rating(trials)}))


def b_succeeds(trials):
    return trials["score"].mask(trials["policy"] == "b", 1.0 * (trials["placement"] % 10 > 0))


@pytest.mark.parametrize(
    ("rating", "depends", "said"),
    [
        (lambda t: t["score"], False, "no verdict depends on who scores"),
        (lambda t: t["score"].where(t["placement"] < 30), False, "60 of 60 trials, and no verdict"),
        (lambda t: t["score"].where(t["placement"] < 3), None, "Too few of the 120 trials"),
        (b_succeeds, True, "changes the answer to how a compares with b"),
        # The first scores of the other half would hide this one.
        (lambda t: b_succeeds(t).where(t["placement"] < 30), True, "changes the answer"),
    ],
)
@pytest.mark.slow
def test_whether_a_verdict_depends_on_the_rater(rating, depends, said):
    raters = describe_raters(two_policies(rating), Facts())
    [check] = raters[0]["verdicts"]
    assert (check["names"], check["reported"]["verdict"], check["depends"]) == (["a", "b"], "higher", depends)
    assert said in "".join(rater_sentences.answer({"raters": raters}))


@pytest.mark.slow
def test_several_raters_share_the_short_answer():
    trials = two_policies().assign(**{"rating.C": lambda t: t["score"].where(t.index < 5)})
    assert list(rater_sentences.answer({"raters": describe_raters(trials, Facts())})) == [
        "2 further raters gave the same score in 125 of 125 ratings, and no verdict depends on who scores."
    ]


@pytest.mark.slow
def test_a_disagreement_in_a_sheet_is_found_by_its_row(tmp_path):
    (path := tmp_path / "trials.csv").write_text("policy,score,rating.B\na,1,1\n\na,0,1\n")
    [row] = tables(summarize(read_sheet(path)))[-1].rows
    assert (row["Row of the sheet"], row["First score"], row["Rater's score"]) == ("4", "0", "1")


def test_a_gap_that_only_the_first_rater_saw():
    trials = two_policies(b_succeeds).assign(split=np.repeat(["seen", "novel"], 60), policy="a")
    trials["placement"] = trials["trial"]
    [check] = describe_raters(trials, Facts())[0]["verdicts"]
    assert (check["kind"], check["depends"], check["replaced"]["verdict"]) == ("gap", True, "equivalent")


def test_a_pick_that_depends_on_the_rater():
    trials = two_policies(lambda t: 1 - t["score"]).assign(plan_kind="best")
    [check] = (raters := describe_raters(trials, Facts()))[0]["verdicts"]
    assert (check["depends"], check["reported"]["picked"], check["replaced"]["picked"]) == (True, "a", "b")
    assert "which checkpoint to use" in "".join(rater_sentences.answer({"raters": raters}))


@pytest.mark.slow
def test_ratings_change_no_other_figure_and_count_only_where_there_is_a_score():
    trials = two_policies(lambda t: t["score"].mask(t["trial"].isin([1, 2, 3, 70]), 0.5))
    trials.loc[0, "void"], trials.loc[1, "score"], trials["scorer"] = True, np.nan, "b"
    summary, without = summarize(trials), summarize(trials.drop(columns="rating.B"))
    assert all(summary[key] == without[key] for key in ("policies", "comparisons"))
    [rater] = json.loads(json.dumps(summary["raters"], allow_nan=False))
    assert (rater["trials"], rater["scored"], rater["own"]) == (118, 118, 118)
    assert [(one["trial"], one["policy"], one["first"]) for one in rater["disagreements"]] == [
        ("3", "a", 1),
        ("70", "b", 0),
    ]
    assert [row["Trial"] for row in tables(summary)[-1].rows] == ["3", "70"]
    limits = " ".join(summary["limits"])
    assert "is no second opinion" in limits and "nothing shows that B was blind" in limits
    assert "blind" not in " ".join(rater_sentences.methods(summary))


@pytest.mark.parametrize(("second", "said"), [([1, 1], "cannot be computed"), ([1, 0], "says little")])
@pytest.mark.slow
def test_without_variation_kappa_is_not_passed_off(second, said):
    columns = {"policy": "a", "score": 1, "rating.B": second, "rating.C": np.nan}
    summary = summarize(complete(pd.DataFrame(columns)))
    assert [rater["name"] for rater in summary["raters"]] == ["B"]
    assert said in " ".join(summary["findings"]) and tables(summary)[0].rows
