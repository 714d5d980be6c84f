"""Small invented sheets of the kinds that people publish. The results are from arithmetic and SciPy."""

from pathlib import Path

import pytest
from pytest import approx
from scipy.stats import binomtest

from pairlab.analysis.sheet import load_sheet
from pairlab.analysis.summary import summarize
from pairlab.errors import UserError

CASES = Path(__file__).parent / "cases"
BOTH = {"score": ["fern_ok", "moss_ok"]}


def analyze(name, **options):
    return summarize(*load_sheet(CASES / name, **options))


@pytest.mark.parametrize(
    ("name", "options", "counts", "discordant"),
    [
        ("rates.csv", {}, {"fern": (19, 25), "moss": (10, 25)}, None),
        ("rates.csv", {"columns": {"score": "score"}}, {"fern": (19, 25), "moss": (10, 25)}, None),
        ("placement-only.csv", {}, {"fern": (11, 20), "moss": (4, 20)}, (7, 0)),
        ("two-checkpoints.csv", {}, {"fern (010000)": (1, 10), "fern (050000)": (9, 10)}, None),
        ("episode-seed.csv", {}, {"fern": (16, 20), "moss": (7, 20)}, (12, 3)),
        ("two-conditions.csv", {"where": {"time_limit": 45}}, {"fern": (3, 4), "moss": (3, 4)}, None),
        ("wide-rig.csv", {"columns": BOTH}, {"fern_ok": (11, 20), "moss_ok": (4, 20)}, (7, 0)),
        ("wide.csv", {}, {"fern_ok": (11, 20), "moss_ok": (4, 20)}, (7, 0)),
        ("no-policy.csv", {"columns": {"score": "success"}}, {"policy": (7, 10)}, None),
        ("no-policy.csv", {}, {"policy": (7, 10)}, None),
        ("words.csv", {}, {"fern": (3, 6)}, None),
        ("table.md", {}, {"fern": (2, 3), "moss": (1, 2)}, None),
        ("table-late.md", {}, {"fern": (1, 2)}, None),
    ],
)
def test_scores_intervals_and_paired_tests(name, options, counts, discordant):
    summary = analyze(name, **options)
    assert [policy["name"] for policy in summary["policies"]] == list(counts)
    for policy, (successes, trials) in zip(summary["policies"], counts.values(), strict=True):
        wilson = binomtest(successes, trials).proportion_ci(method="wilson")
        figures = [policy["overall"][key] for key in ("trials", "score", "low", "high")]
        assert figures == approx([trials, successes / trials, *wilson])
    if discordant:
        [comparison] = summary["comparisons"]
        assert comparison["p"] == approx(binomtest(discordant[0], sum(discordant)).pvalue)
        assert (comparison["method"], comparison["verdict"]) == ("paired", "higher")


@pytest.mark.parametrize(
    ("name", "columns", "seen", "novel", "units"),
    [
        ("one-factor.csv", {"target": "spot"}, (6, 6), (1, 6), 4),
        ("one-factor.csv", {"factor": "spot"}, (6, 6), (1, 6), 4),
        ("split-words.csv", {}, (4, 4), (1, 4), None),
        ("counts.csv", {}, (16, 20), (4, 20), 4),
    ],
)
def test_gaps(name, columns, seen, novel, units):
    [policy] = analyze(name, columns=columns)["policies"]
    for split, (successes, trials) in {"seen": seen, "novel": novel}.items():
        assert (policy[split]["score"], policy[split]["trials"]) == approx((successes / trials, trials))
    assert policy["gap"]["estimate"] == approx(seen[0] / seen[1] - novel[0] / novel[1])
    assert policy["overall"]["pairs"] == units


def test_the_owner_s_stages_give_the_funnel_and_completion():
    [policy] = analyze("own-stages.csv", score_map={"touched": 0, "held": 0.5, "seated": 1})["policies"]
    assert (policy["overall"]["score"], policy["completion"]["overall"]["score"]) == approx((0.6, 0.4))
    assert policy["funnel"] == {"trials": 5, "reached": {"touched": 1, "held": 0.8, "seated": 0.4}}


def test_eval_info_gives_its_tasks():
    trials = load_sheet(CASES / "eval_info.json").trials
    assert trials.groupby("factor.task")["score"].agg(["sum", "count"]).to_numpy().tolist() == [
        [3, 4],
        [1, 4],
    ]


def test_five_differing_pairs_establish_nothing():
    [comparison] = analyze("clear-but-open.csv")["comparisons"]
    assert (comparison["estimate"], comparison["p"], comparison["verdict"]) == (0.625, 2 / 32, "undecided")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("episode-seed.csv", "'seed' as the placement"),
        ("episode-seed.csv", "--column seed=seed"),
        ("two-conditions.csv", "'time_limit' looks as if it separates conditions ('15' and '45')"),
        ("two-conditions.csv", "may not be comparable"),
        ("rates.csv", "Not read: 'spot' and 'score'."),
        ("counts.csv", "40 trials"),
    ],
)
def test_the_reading_is_told(name, words):
    assert words in " ".join(load_sheet(CASES / name).facts.reading)


def test_a_policy_column_beside_several_score_columns_is_refused():
    with pytest.raises(UserError, match=r"'rig' cannot name the policy too\. Leave out --column policy=rig"):
        load_sheet(CASES / "wide-rig.csv", columns=BOTH | {"policy": "rig"})
