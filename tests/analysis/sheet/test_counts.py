import random
from datetime import date

import pandas as pd
import pytest

from pairlab.analysis.sheet import load_sheet
from pairlab.errors import UserError

pytestmark = pytest.mark.slow

RIGHT = {"fern": (12, 20), "moss": (3, 20)}


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("task,fern,moss,total / a,7 of 10,3/10 (30%),10/20 / b,50% (n=10),0 out of 10,5/20 / c,,0/0,", {}),
        ("task,fern,moss / a,70%,30% / b,50%,0%", {"trials": "10"}),
        ("task,trials,fern,moss / a,10,7,3 / b,10,5,0 / Total,20,12,3", {}),
        ("task,fern,n,moss,m / a,12,20,3,20", {"successes": ["fern", "moss"], "trials": ["n", "m"]}),
        ("policy,wins,games / fern,12,20 / moss,3,20", {"successes": "wins", "trials": "games"}),
        ("task,trials,fern,moss / a,10,70%,30% / b,10,50%,0% / ,20,12,3", {}),
        ("task,fern,moss / a,70,30 / b,50,0 / Average,60,15", {"trials": "10"}),
        ("policy,success,fail / fern,12,8 / moss,3,17", {}),
        ("policy,success rate (%),episodes / fern,60,20 / moss,15,20", {}),
        ("policy,score,no. of trials / fern,0.5,16 / fern,1,4 / moss,0.15,20", {}),
        ("policy,successes (of 20) / fern,12 / moss,3", {}),
        (
            "policy,outcome,count / fern,success,12 / fern,fail,8 / moss,ok,3 / moss,no,17",
            {"trials": "count"},
        ),
        ("policy,split,score / fern,ID,7/10 / fern,OOD,5/10 / fern,all,12/20 / moss,ID,3/20", {}),
        ("policy,task,score / fern,a,7/10 / fern,b,5/10 / fern,,12/20 / moss,a,3/20", {}),
    ],
)
def test_counts_and_rates_stand_for_their_trials(tally, text, columns):
    assert tally(text, columns=columns) == RIGHT


@pytest.mark.parametrize(
    ("text", "columns", "expected"),
    [
        ("policy,trials,score / a,1,1 / a,2,0 / a,3,1", {}, (2, 3)),
        ("policy,trials,successes,success / a,1,1,1 / a,2,1,0 / a,3,2,1", {}, (2, 3)),
        ("policy,episodes,score" + " / a,50,1 / a,50,0" * 4, {}, (4, 8)),
        ("policy,score / a,0.7 / a,0.3", {}, (1, 2)),
        ("policy,trial,score / a,1,3/5 / a,2,2/5", {"trials": "1"}, (1, 2)),
        ("policy,light,score / a,dim,1 / a,average,0 / a,average,1", {}, (2, 3)),
    ],
)
def test_single_trials_stay_single(tally, text, columns, expected):
    assert tally(text, columns=columns) == {"a": expected}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("policy,score / fern,0.75 / moss,0.5", "a rate is no single trial"),
        ("policy,task,score / fern,a,50% / fern,b,100%", "a rate is no single trial"),
        ("policy,success rate / fern,1 / moss,0", "a rate is no single trial"),
        ("task,fern,moss / a,0.7,0.3 / b,0.5,0", "a rate is no single trial"),
        ("policy,successes / fern,7", "not out of how many"),
        ("policy,success,trials / fern,1,10 / moss,0,10", "unclear whether 'success' counts successes"),
        ("policy,score,trials / fern,0.55,10", "5.5 successes in 10 trials"),
        ("policy,score / fern,11/10", "11 successes in 10 trials"),
        ("policy,score / fern,7/10 / fern,1", "row 3, the score '1' gives no number of trials"),
        ("trial,score / 1,3/5 / 2,4/5", "--column trials=1"),
        ("task,fern,moss / a,10-Jul,10-Mar / b,10-May,0/10", "'10-Jul' under 'fern' looks like a date"),
        ("task,fern,moss / a,7/10/2027,3/10/2027", "looks like a date"),
        ("policy,score / fern,46578", "looks like a date"),
        ("task,fern,moss / a,7/10,3/10 / b,5/10,0/10 / both,12/20,3/20", "Row 4 holds the sum"),
        ("task,fern,moss / a,7/10,3/10 / b,5/10,0/10 / Average,9/10,1/10", "is not the mean"),
        ("policy,score / fern,7/100000000000", "over 1,000,000 trials"),
        ("policy,score / fern,7/600000 / moss,7/600000", "over 1,000,000 trials"),
        ("policy,rater,score / fern,A,7/10 / fern,B,6/10", "several raters"),
        ("policy,score / fern,0/0", "no trials"),
    ],
)
def test_what_could_be_misread_is_refused(load, text, message):
    with pytest.raises(UserError, match=message):
        load(text)


def test_a_workbook_s_date_is_no_count(tmp_path):
    pd.DataFrame({"fern": [date(2027, 7, 10)], "moss": ["0/10"]}).to_excel(tmp_path / "a.xlsx", index=False)
    with pytest.raises(UserError, match="under 'fern' looks like a date"):
        load_sheet(tmp_path / "a.xlsx")


def respelt(rng):
    """A sheet as someone might keep it, its true tallies, and whether it must be read without a question."""
    policies = rng.choice([["fern", "moss"], ["ACT", "SmolVLA", "pi0"], ["fern_ok", "moss_ok", "reed_ok"]])
    single = rng.random() < 0.5
    sizes = [1 if single else rng.choice([3, 10, 20]) for _ in range(rng.randint(3, 9))]
    wins = {policy: [rng.randint(0, size) for size in sizes] for policy in policies}
    gap = (rng.choice(policies), rng.randrange(len(sizes))) if rng.random() < 0.3 else None
    kept = {policy: [n for n in range(len(sizes)) if (policy, n) != gap] for policy in policies}
    truth = {p: (sum(wins[p][n] for n in kept[p]), sum(sizes[n] for n in kept[p])) for p in policies}
    marks = rng.choice([("0", "1"), ("fail", "success"), ("✗", "✓"), ("No", "Yes"), ("FALSE", "TRUE")])
    plain = ["{k}/{n}", "{k} of {n}", "{k} / {n}", "{k}/{n} ({rate:.0%})", "{rate:.1%} ({k}/{n})"]
    form = rng.choice([*plain, "{k}", "{rate:.0%}", "{rate:.2f}", "{n}-Jul"])
    label = rng.choice(["task", "scene", "#", ""])
    extras = {"trials": sizes} if not single and rng.random() < 0.5 else {}
    for name, values in {"length": [120, 135, 150], "lamp": [0, 1], "date": ["7/10", "8/10"]}.items():
        extras |= {name: rng.choices(values, k=len(sizes))} if rng.random() < 0.2 else {}

    def cell(policy, row):
        k, n = wins[policy][row], sizes[row]
        return "" if (policy, row) == gap else marks[k] if single else form.format(k=k, n=n, rate=k / n)

    names = [f"task {n}" if label == "task" else n + 1 for n in range(len(sizes))]
    rows = [
        [names[n], *(each[n] for each in extras.values()), *(cell(p, n) for p in policies)]
        for n in range(len(sizes))
    ]
    words = rng.sample(["Total", "Mean", "", "Gesamt"], rng.choice([0, 1, 1, 2]))
    for word in words:
        total = rng.choice(["{k}/{n}", "{rate:.0%}", "{rate:.2f}", "{k}"])
        figures = [total.format(k=k, n=n, rate=k / n) for k, n in truth.values()]
        if (
            word in ("", "Gesamt")
            and single
            and {*figures} <= {"0", "1", "0.00", "0.50", "1.00", "0.25", "0.75"}
        ):
            continue  # nothing tells it from a trial
        rows.append([word, *(sum(sizes) if name == "trials" else "" for name in extras), *figures])
    lines = [[label, *extras, *policies], *rows]
    separator = rng.choice(",;\t")
    text = rng.choice(["", "Results\n\n"]) + "\n".join(separator.join(map(str, line)) for line in lines)
    clear = (single or form in plain) and "lamp" not in extras and not gap and {*words} <= {"Total", "Mean"}
    return text, truth, clear


def test_no_respelling_of_a_wide_sheet_or_of_counts_is_misread(tmp_path, request):
    for seed in range(5000 if request.config.getoption("--full-drills") else 100):
        text, truth, clear = respelt(random.Random(seed))
        (tmp_path / "a.csv").write_text(text, encoding="utf-8")
        try:
            scores = load_sheet(tmp_path / "a.csv").trials.groupby("policy")["score"]
        except UserError as error:
            assert not clear, (seed, text, error)
        else:
            assert {policy: (each.sum(), each.count()) for policy, each in scores} == truth, (seed, text)
