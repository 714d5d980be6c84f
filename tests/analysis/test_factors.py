from dataclasses import replace

import pandas as pd
import pytest

from pairlab.analysis.factors import columns_of
from pairlab.analysis.sheet import apply_design, read_sheet
from pairlab.analysis.summary import summarize
from pairlab.errors import UserError
from pairlab.report.exports import spreadsheet
from tests.analysis.studies import factor_study, plan, sheet

SIZES = [(), (5,), (4, 3), (4, 3, 3, 2), (5,) * 8]


def saved(trials, folder):
    (folder / "trials.csv").write_bytes(spreadsheet(trials))
    return folder / "trials.csv"


@pytest.mark.parametrize("sizes", SIZES, ids=len)
def test_trials_csv_reads_back_and_the_design_gives_the_same_splits(sizes, tmp_path):
    trials, facts = factor_study(sizes, held_out=["T2"])
    read, summary = read_sheet(saved(trials, tmp_path)), summarize(trials, facts)
    assert summarize(read, facts) == summary
    assert summarize(read)["comparisons"] == summary["comparisons"]
    for stated in (None, read["split"].replace("new level", "novel")):
        applied = apply_design(read.assign(split=stated), facts.designs[0].demonstrations, facts.matrix)
        assert applied["split"].tolist() == trials["split"].tolist()
    assert ("pair" in " ".join(summary["findings"] + summary["limits"])) == (len(sizes) == 2)


def test_the_unit_is_the_whole_condition():
    trials, facts = factor_study((2, 2, 3, 2), ["act"])
    conditions = trials[columns_of(facts.matrix)].agg("/".join, axis=1)
    alone = trials[["policy", "split", "score"]].assign(target=conditions)
    (policy,), (same,) = summarize(trials, facts)["policies"], summarize(alone)["policies"]
    assert policy["overall"] == pytest.approx(same["overall"])
    assert policy["overall"]["pairs"] == conditions.nunique() > 4


def test_without_a_factor_policies_are_compared_placement_by_placement():
    scores = {"policy": ["a"] * 12 + ["b"] * 12, "score": [1] * 12 + [0] * 12, "split": "seen"}
    summary = summarize(pd.DataFrame(scores).assign(placement=[*range(6)] * 4))
    (comparison,) = summary["comparisons"]
    assert (comparison["method"], comparison["pairs"], comparison["p"]) == ("paired", 6, 2 / 2**6)
    assert not {"gap", "novel", "seen", "split"} & set(" ".join(summary["findings"]).lower().split())


def test_without_a_factor_one_policy_is_compared_across_designs():
    trials, _ = factor_study((), repeats=9)
    (comparison,) = summarize(trials.assign(design=trials["policy"], policy="act"))["comparisons"]
    assert comparison["trials"] == 9


def test_exposure_and_coverage_come_from_the_checkpoint_and_not_from_the_design():
    trials, facts = factor_study((3, 3, 3))
    taught = facts.designs[0].demonstrations
    trials.loc[trials["policy"] == "smolvla", "design"] = "its own"
    named = replace(facts.checkpoints[1], design="its own", trained_on=dict.fromkeys(taught, 8))
    summary = summarize(trials, replace(facts, checkpoints=[facts.checkpoints[0], named]))
    ours, theirs = summary["policies"]
    assert (theirs["demonstrations"], theirs["coverage"]) == (8 * len(taught), len(taught) / 27)
    assert theirs["confounding"]["seen_exposure"] == 2 * ours["confounding"]["seen_exposure"]
    assert summary["comparisons"][0]["trials"] == len(trials) / 2


@pytest.mark.parametrize("stages", [("nothing", "pushed", "shut"), ("none", "grasp", "lift")])
def test_a_study_s_own_stages(stages, tmp_path):
    scores = {"a": {"T1-G1": [0, 0.5, 1, 1]}}
    trials = sheet(scores, stage=[*stages, stages[-1]], trial=list("1234"), checkpoint="c")
    facts = replace(
        factor_study(())[1], checkpoints=(), plan=plan(rubric=dict(zip(stages, (0, 0.5, 1), strict=True)))
    )
    (policy,) = summarize(trials, facts)["policies"]
    assert policy["funnel"]["reached"] == {stages[1]: 0.75, stages[2]: 0.5}
    alone = summarize(read_sheet(saved(trials, tmp_path)))
    assert alone["policies"][0]["completion"] == policy["completion"]
    assert policy["completion"]["overall"]["score"] == 0.5 and alone["policies"][0]["funnel"] is None


def test_a_sheet_s_factors_are_named_or_prefixed(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("policy,Cube,Factor.Light,Thing,score\na,t1,Day,ball,1\na,T1,day,pen,0\na,T1,Day,pen,0\n")
    trials = read_sheet(path, columns={"factor": "thing", "factor.cube": "cube"})
    assert trials.filter(like="factor.").to_dict("list") == {
        "factor.thing": ["ball", "pen", "pen"],
        "factor.cube": ["T1"] * 3,
        "factor.Light": ["Day"] * 3,
    }
    facts = factor_study((2, 2, 2, 2))[1]
    with pytest.raises(
        UserError, match=r"no goal or object.* --column goal=NAME --column factor.object=NAME"
    ):
        apply_design(trials, [], facts.matrix)
    with pytest.raises(UserError, match="has the factor thing, and the design does not"):
        apply_design(trials, [], factor_study((2,))[1].matrix)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("policy,score,factor.light\na,1,day\na,0,\n", "Row 3 has no factor.light"),
        ("policy,score,factor.a,Factor.A\na,1,x,y\n", "Several columns hold the factor"),
        (f"policy,score,{','.join(f'factor.f{n}' for n in range(9))}\na,1{',x' * 9}\n", "9 factors"),
    ],
)
def test_mistakes_in_a_sheet_s_factors_are_named(content, message, tmp_path):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(UserError, match=message):
        read_sheet(tmp_path / "a.csv")
