import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairlab.analysis.facts import Facts
from pairlab.analysis.summary import summarize
from tests.analysis.studies import (
    grid_matrix,
    plan,
    reference_facts,
    reference_trials,
    sheet,
    study,
    with_mishaps,
)


def test_the_published_table():
    policies = summarize(reference_trials())["policies"]
    table = {
        p["name"]: [round(100 * p[part]["score"], 1) for part in ("seen", "novel", "overall")]
        for p in policies
    }
    assert table == {"ACT": [37.5, 2.8, 16.7], "SmolVLA": [20.8, 5.6, 11.7], "π0.5": [66.7, 69.4, 68.3]}
    assert (policies[0]["overall"]["trials"], policies[0]["overall"]["pairs"]) == (30, 10)
    assert all(
        p["gap"]["low"] < 0 < p["gap"]["high"] and p["gap"]["verdict"] == "undecided" for p in policies
    )


def test_voids_are_left_out_counted_and_shown_as_zero():
    (policy,) = summarize(
        sheet({"a": {"T1-G1": [1, 0.5, np.nan, np.nan]}}, void=[False, False, True, False])
    )["policies"]
    assert (policy["void"], policy["unscored"]) == (1, 1)
    scores = [part["overall"]["score"] for part in (policy, policy["voids_as_zero"], policy["completion"])]
    assert scores == [0.75, 0.5, 0.5]


def test_breakdowns_agree_with_plain_means():
    trials, facts = study(4, policies=["act"], seeds=(0, 1), steps=(400, 800), sittings=2)
    (policy,) = summarize(trials, facts)["policies"]
    last = trials[trials["step"] == 800]
    assert [each["overall"] for each in policy["by_seed"]] == pytest.approx(
        last.groupby("seed")["score"].mean().tolist()
    )
    assert [each["overall"]["score"] for each in policy["by_step"]] == pytest.approx(
        trials.groupby("step")["score"].mean().tolist()
    )
    assert [each["score"] for each in policy["by_sitting"]] == pytest.approx(
        last.groupby("sitting")["score"].mean().tolist()
    )
    assert policy["funnel"]["reached"]["lift"] == last["stage"].isin(["lift", "transport", "place"]).mean()
    assert policy["seconds_to_success"]["median"] == pytest.approx(
        last.loc[last["score"] == 1, "seconds"].median()
    )
    for key in ("by_distance", "by_direction", "by_nearest"):
        assert sum(band["trials"] * band["score"] for band in policy[key]) == pytest.approx(
            last["score"].sum()
        )


def test_distance_and_direction_come_from_the_table():
    trials = sheet({"a": {"T3-G1": [1], "T1-G3": [0], "T7-G1": [0.5]}})
    (policy,) = summarize(trials, Facts(matrix=grid_matrix(9)))["policies"]
    assert [(band["at"], band["score"]) for band in policy["by_distance"]] == [
        (0.09, 1),
        (0.2147, 0.5),
        (0.29, 0),
    ]
    assert [round(band["at"]) for band in policy["by_direction"]] == [-90, -62]


def test_the_order_of_the_rows_changes_no_figure():
    trials, facts = with_mishaps(*study(4, policies=["act"], seeds=(0, 1), repeats=2))
    shuffled = summarize(trials.sample(frac=1, random_state=0), facts)

    def rounded(summary):
        return json.loads(json.dumps(summary), parse_float=lambda text: round(float(text), 9))

    assert rounded(shuffled) == rounded(summarize(trials, facts))


def optional(*values):
    return st.sampled_from([*values, None])


ROWS = st.fixed_dictionaries(
    {
        "policy": st.sampled_from("ab"),
        "design": optional("l+diagonal", "other"),
        "seed": optional(0, 1),
        "step": optional(1),
        "target": optional("T1", "T5"),
        "goal": optional("G8", "G9"),
        "factor.light": optional("day", None, None),
        "placement": optional("x", "y"),
        "split": optional("seen", "novel", "new level"),
        "score": optional(0, 0.5, 1, 1),
        "stage": optional("lift", "place"),
        "void": st.sampled_from([False, False, False, True]),
        "sitting": optional(1, 2),
        "seconds": optional(0, 3),
    }
)
FACTS = [Facts(), replace(reference_facts(), matrix=grid_matrix(9)), Facts(plan=plan(sequential=True))]


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@settings(max_examples=20)
@given(st.lists(ROWS, max_size=14), st.sampled_from(FACTS))
def test_any_table_with_holes_gives_plain_json(rows, facts):
    summary = summarize(pd.DataFrame(rows), facts)
    assert json.loads(json.dumps(summary, allow_nan=False)) == summary
    assert all(sentence.endswith(".") for sentence in summary["findings"] + summary["limits"])
    for score in filter(None, (policy["overall"] for policy in summary["policies"])):
        assert 0 <= score["low"] <= score["score"] <= score["high"] <= 1


@pytest.mark.slow
def test_it_does_not_load_matplotlib():
    check = "import sys, pairlab.analysis.summary; assert 'matplotlib' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)
