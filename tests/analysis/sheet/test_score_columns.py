import pytest

from pairlab.errors import UserError

pytestmark = pytest.mark.slow

ROWS = " / 1,1,0 / 2,1,1 / 3,0,0 / 4,1,0 / 5,1,1"
WIDE = "scene,fern,moss" + ROWS
RIGHT = {"fern": (4, 5), "moss": (2, 5)}


@pytest.mark.parametrize(
    "text",
    [
        ",fern,moss" + ROWS,
        "Monday's trials / " + WIDE,
        WIDE + " / Total,4,2 / Mean,0.8,0.4",
        WIDE + " / ,4,2 / ,80%,40%",
        WIDE + " / Average,80%,40%",
        WIDE + " / Total,4/5,2/5",
        WIDE + " / All were run in the lab,,",
        "scene,fern,moss,total / 1,1,0,1 / 2,1,1,2 / 3,0,0,0 / 4,1,0,1 / 5,1,1,2",
        "object,fern,moss / a,success,fail / b,success,success / c,fail,fail / d,success,fail / e,ok,pass",
        "scene,fern,moss,seconds / 1,✓,x,9 / 2,✔️,✅,8 / 3,✗,❌,7 / 4,✓,x,1 / 5,✓,✓,3",
    ],
)
def test_a_column_for_each_policy_is_found(tally, text):
    assert tally(text) == RIGHT


def test_a_row_is_a_placement_and_an_empty_cell_is_unscored(load):
    trials = load("fern,moss / 1,0 / ,1").trials
    assert trials[["policy", "placement"]].to_numpy().tolist() == [
        [policy, f"row {row}"] for policy in ("fern", "moss") for row in (2, 3)
    ]
    assert trials["score"].isna().tolist() == [False, True, False, False]


def test_a_setting_is_not_taken_for_a_policy(load):
    trials, facts = load("lamp,fern_ok,moss_ok / 0,1,0 / 1,1,1")
    assert (
        set(trials["policy"]) == {"fern_ok", "moss_ok"} and "'lamp' could be a setting" in facts.reading[-1]
    )


def test_a_column_for_each_split(load):
    trials = load("policy,ID,OOD / fern,9/10,3/5").trials
    assert trials.groupby("split")["score"].mean().to_dict() == {"seen": 0.9, "novel": 0.6}


def test_a_heading_may_name_a_policy_and_a_split(load):
    trials = load("ACT seen,ACT (unseen),pi0_ID,OOD pi0 / 9/10,3/10,8/10,7/10").trials
    assert trials.groupby(["policy", "split"], sort=False)["score"].sum().to_dict() == {
        ("ACT", "seen"): 9,
        ("ACT", "novel"): 3,
        ("pi0", "seen"): 8,
        ("pi0", "novel"): 7,
    }
    assert load("act ID,act OOD,pi0 ID,pi0 OOD / 1,0,1,1 / 1,0,0,1").trials["placement"].nunique() == 4


def test_remarks_tell_score_columns_apart(load):
    trials = load("policy,Success (seen),Success (unseen) / act,8/10,3/10").trials
    assert trials.groupby("split")["score"].sum().to_dict() == {"seen": 8, "novel": 3}
    trials = load("scene,Success (ACT),Success (pi0) / 1,1,0 / 2,1,1").trials
    assert trials.groupby("policy")["score"].sum().to_dict() == {"Success (ACT)": 2, "Success (pi0)": 1}


@pytest.mark.parametrize(
    ("text", "as_counts"),
    [
        ("policy,episode,score / a,1,3/4 / a,2,1/4", {"trial": ""}),
        ("policy,progress / a,3/4 / a,1/4", {"successes": "progress"}),
    ],
)
def test_one_trial_s_points_are_not_taken_for_counts(load, tally, text, as_counts):
    with pytest.raises(UserError, match="one trial's points"):
        load(text)
    assert tally(text, columns=as_counts) == {"a": (4, 8)}
    assert tally(text, columns={"trials": "1"}) == {"a": (1, 2)}


def test_the_rows_may_name_the_policies_of_each_split(tally):
    assert tally(",seen,novel / ACT,9/10,3/10 / pi0,8/10,7/10") == {"ACT": (12, 20), "pi0": (15, 20)}


def test_a_flag_beside_the_score_is_no_policy(tally):
    assert tally("trial,completed,retry" + ROWS) == {"policy": (4, 5)}


def test_ticks_among_empty_cells_need_a_word_on_those(tally):
    ticks = "scene,fern,moss / 1,✓, / 2,✓,✓ / 3,,"
    assert tally(ticks, score_map={"empty": 0}) == {"fern": (2, 3), "moss": (1, 3)}
    assert tally(ticks, score_map={"empty": float("nan")}) == {"fern": (2, 2), "moss": (1, 1)}
    assert tally("policy,score / a,1 / a,") == {"a": (1, 1)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("trial,grasped,placed" + ROWS, "'grasped' and 'placed' could each hold scores"),
        ("trial,rater1,rater2" + ROWS, "--column rating=NAME"),
        ("lamp,fern,moss / 0,1,0 / 1,1,1", "'lamp', 'fern' and 'moss' could each"),
        ("act,fern_ok,moss_ok / 0,1,0 / 1,1,1", "could each hold scores"),
        ("policy,t1,t2 / fern,1,0 / moss,0,0", "rows of its own"),
        (",cube,ball / ACT,7/10,3/10 / pi0,9/10,8/10", "Another column seems to name the policies"),
        (",G1,G2 / T1,3/3,1/3 / T2,1/3,3/3", "If they are conditions"),
        ("trial,Success (strict),Success (lenient)" + ROWS, "could each hold scores"),
        ("trial,done,retry" + ROWS, "could each hold scores"),
        (WIDE + " / 6,1,l", "row 7, the score 'l' under 'moss' is unknown"),
        (WIDE + " / Gesamt,0.8,0.4", "Row 7 holds the sum or the mean"),
        ("scene,fern,moss / 1,✓, / 2,✓,✓", "--score-map empty=0"),
        pytest.param(
            "score" + ",c" * 10_000 + " / 1" * 10_000, "limit of 50,000,000 cells", id="too many cells"
        ),
        ("trial,success / 1,1 / 2, / 3,1", "--score-map empty=0"),
    ],
)
def test_what_is_not_plain_is_asked(load, text, message):
    with pytest.raises(UserError, match=message):
        load(text)
