import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from pairlab.analysis.sheet import load_sheet
from pairlab.analysis.summary import summarize
from pairlab.errors import UserError
from pairlab.report.exports import spreadsheet
from tests.analysis.studies import sheet

pytestmark = pytest.mark.slow

TWICE = " / a,1,A,1 / a,2,A,0 / b,1,A,1 / a,2,B,1 / a,1,B,0.5"


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("policy,trial,rater,score" + TWICE, {}),
        ("policy,episode,scorer,score" + TWICE, {}),
        ("policy,placement,annotator,score" + TWICE, {}),
        ("policy,trial,rater,score,scorer" + TWICE, {}),
        ("policy,take,who,score" + TWICE, {"rater": "who"}),
        ("policy,score,rating.B / a,1,0.5 / a,0,yes / b,1,", {}),
        ("policy,A,B / a,1,0.5 / a,0,1 / b,1,", {"score": "A", "rating": "B"}),
        ("policy,A,B / a,1,0.5 / a,0,1 / b,1,", {"rating": ["A", "B"]}),
        ("policy,stage,rating.B / a,place,lift / a,none,place / b,place,", {}),
    ],
)
def test_a_second_rater_adds_ratings_and_no_trials(load, text, columns):
    trials = load(text, columns=columns).trials
    assert trials["score"].tolist() == [1, 0, 1]
    assert trials.filter(like="rating.").fillna(-1).to_dict("list") == {"rating.B": [0.5, 1, -1]}


def test_raters_of_a_sheet_with_a_column_for_each_policy(load):
    trials = load("scene,rater,fern,moss / 1,A,1,0 / 2,A,1,1 / 2,B,0,1 / 1,B,1,1").trials
    assert trials[["score", "rating.B"]].to_numpy().tolist() == [[1, 1], [1, 0], [0, 1], [1, 1]]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("policy,trial,rater,score / a,1,A,1 / a,2,A,0 / a,3,B,1", {}),
        ("policy,target,scorer,score / a,T1,A,1 / a,T1,A,0 / a,T1,B,1", {}),
        ("policy,trial,operator,score / a,1,A,1 / a,2,A,0 / a,1,B,1", {}),
        ("policy,trial,rater,score / a,1,A,1 / a,2,A,0 / a,1,B,1", {"rater": ""}),
    ],
)
def test_operators_of_different_trials_are_no_second_raters(load, text, columns):
    trials = load(text, columns=columns).trials
    assert trials["score"].tolist() == [1, 0, 1] and trials.filter(like="rating.").columns.empty


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("policy,rater,score / a,A,1 / a,A,0 / a,B,1", "nothing tells for sure which rows are one trial"),
        ("policy,target,scorer,score / a,T1,A,1 / a,T2,A,1 / a,T1,B,0 / a,T2,B,0", "nothing tells for sure"),
        ("policy,task,trial,rater,score / a,x,1,A,1 / a,y,1,B,1", "yet differ under 'task'"),
    ],
)
def test_where_it_is_ambiguous_the_message_says_why(load, text, message):
    with pytest.raises(UserError, match=message):
        load(text)


def test_a_study_s_trials_keep_their_looks_plan_and_ratings(tmp_path):
    trials = sheet(
        {"a": {"T1-G1": [1, 0]}, "b": {"T1-G1": [0, 0.5]}},
        trial=list("wxyz"),
        checkpoint=list("ccdd"),
        scorer="operator",
        block=[0, 1, 0, 1],
        look=[2, 5, 2, 5],
        plan_kind="sequential",
        **{"rating.Second rater": [1, 1, None, 0]},
    )
    path = tmp_path / "trials.csv"
    path.write_bytes(spreadsheet(trials))
    read, facts = load_sheet(path)
    assert_frame_equal(read.reset_index(drop=True), trials)
    assert summarize(read, facts)["comparisons"][0]["method"] == "sequential"

    again = trials[:2].assign(scorer="B", score=0.5)
    path.write_bytes(spreadsheet(pd.concat([trials, again])))
    assert_frame_equal(
        load_sheet(path).trials.reset_index(drop=True), trials.assign(**{"rating.B": again["score"]})
    )
    path.write_bytes(spreadsheet(pd.concat([trials, trials[:1]])))
    with pytest.raises(UserError, match="Row 6 repeats the trial 'w'"):
        load_sheet(path)
