import json

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from pairlab.analysis.sheet import apply_design, load_sheet, read_sheet
from pairlab.design.matrix import Condition, Factor, Matrix
from pairlab.errors import UserError

pytestmark = pytest.mark.slow

LIMITS = "Policy,Time limit,score / a,15,1 / a,45.0,0 / b,45,1 / b,,oops"
CHECKPOINTS = "policy,checkpoint,trial,score / a,best,1,1 / a,last,1,0 / b,last,1,0"


def test_a_dataframe_reads_as_its_file_does(load):
    frame = pd.DataFrame(
        {
            "Model": pd.Categorical(["a", "a", "b"]),
            "success": pd.array([True, None, False], "boolean"),
            "step": [20000.0, 20000.0, None],
            "joints": [[0, 1], [], None],
        }
    )
    expected = load("Model,success,step / a,1,20000 / a,,20000 / b,0,").trials.set_axis([1, 2, 3])
    for source in (frame, frame.set_index("Model"), frame.set_index("Model", drop=False), expected):
        assert_frame_equal(read_sheet(source), expected)


def test_eval_info_in_each_of_its_shapes(load):
    episodes = [{"episode_ix": n, "success": n < 2, "seed": 1000 + n} for n in range(3)]
    metrics = {"successes": [True, True, False], "per_episode": episodes}
    for info in (
        {"per_episode": episodes, "aggregated": {"pc_success": 66.7}},
        {"per_task": [{"task_group": "pusht", "task_id": 0, "metrics": metrics}]},
    ):
        trials = load(json.dumps(info), "eval_info.json").trials
        assert trials[["placement", "score"]].to_numpy().tolist() == [["1000", 1], ["1001", 1], ["1002", 0]]


def test_a_markdown_table_among_others(load):
    text = "|lr| / |-| / |0.1| /  / policy|score / :--|--: / `a\\|b`|**1** / *my_act_v2*|:x: /  / A|note"
    trials = load(text, "log.md").trials
    assert trials["policy"].to_dict() == {7: "a|b", 8: "my_act_v2"} and trials["score"].tolist() == [1, 0]


def test_where_keeps_rows_before_their_cells_are_read(load):
    trials, facts = load(LIMITS, where={"time_limit": "45"})
    assert list(trials.index) == [3, 4] and "(it is empty in 1 row)" in facts.reading[-1]
    assert list(load(LIMITS, where={"time limit": [15, 45], "policy": "A"}).trials.index) == [2, 3]


def test_a_seed_names_training_runs_where_each_has_many_trials(load):
    runs = "policy,seed,score" + " / a,0,1 / a,1,0 / a,2,1" * 2
    assert load(runs).trials["seed"].nunique() == 3
    scenes = "policy,seed,score / a,0,1 / a,1,0 / a,2,1"
    assert load(scenes).trials["seed"].isna().all()
    assert load(scenes, columns={"seed": "seed"}).trials["seed"].nunique() == 3
    assert load(scenes.replace(",1 ", ",7/9 ").replace(",0 ", ",0/9 ") + "/9").trials["seed"].nunique() == 3


def test_a_step_that_is_a_trial_s_length_names_no_checkpoint(load):
    assert load("step,success / 300,0 / 300,0 / 300,0 / 217,1").trials["step"].isna().all()
    assert load("step,success / 100,0 / 200,1").trials["step"].tolist() == [100, 200]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("policy,run,score / a,1,45/50 / a,2,20/50", "--column seed=run"),
        ("target,cup,score / T1,G1,1 / T1,G1,0 / T1,G2,1 / T1,G2,1", "--column goal=cup"),
        ("success,failure / 1,0 / 1,0 / 0,1 / 0,1", None),
        ("success,dropped / 1,0 / 1,0 / 0,1 / 0,1", None),
        ("success,length / 1,139 / 1,210" + " / 0,300" * 6, None),
    ],
)
def test_advice_on_an_unread_column(load, text, advice):
    last = load(text).facts.reading[-1]
    assert advice in last if advice else last.startswith("Not read")


def test_placements_that_no_policies_share_pair_nothing(load):
    assert load("policy,seed,score / a,0,1 / a,1,0 / a,2,1 / b,3,1").trials["placement"].isna().all()


@pytest.mark.parametrize("batches", [(0, 10, 2), ("Monday", "Friday", "Tuesday")])
def test_batches_become_looks_in_their_order(load, batches):
    first, last, second = batches
    rows = (first, last, second) if first == 0 else (first, second, last)
    trials = load(
        "batch,score" + "".join(f" / {batch},1" for batch in rows), columns={"look": "batch"}
    ).trials
    assert dict(zip(rows, trials["look"], strict=True)) == {first: 1, second: 2, last: 3}


@pytest.mark.parametrize(
    ("score_map", "stages"),
    [
        ({"in": 1, "over": 0.5, "held": 0.5, "miss": 0}, ("miss", "held", "over", "in")),
        ({"held": 0.5, "over": 0.5, "in": 1, "n/a": float("nan")}, ("none", "held", "over", "in")),
        ({"held": 0.5}, ("none", "held", "complete")),
    ],
)
def test_own_stages_run_from_no_progress_to_completion(load, score_map, stages):
    trials, facts = load("stage / Held", score_map=score_map)
    assert facts.stages == stages and trials.loc[2, ["stage", "score"]].tolist() == ["held", 0.5]


def test_a_map_may_give_a_default_stage_another_score(load):
    trials, facts = load("stage / grasp / place", score_map={"grasp": 0.25})
    assert trials["score"].tolist() == [0.25, 1] and not facts.stages


def test_a_display_name_reaches_each_checkpoint_of_its_policy(load):
    facts = load(CHECKPOINTS, display_names={"A": "ACT", "b": "π0"}).facts
    assert facts.display_names == {"a (best)": "ACT (best)", "a (last)": "ACT (last)", "b": "π0"}


def test_a_design_names_the_row_of_a_count_that_contradicts_it(load):
    trials = load("target,goal,split,score / T1,G1,seen,2/3 / T1,G2,seen,1/3").trials
    matrix = Matrix(Factor("cube", ("T1", "T2")), Factor("cup", ("G1", "G2")))
    with pytest.raises(UserError, match="Row 3 calls T1-G2 seen"):
        apply_design(trials, [Condition("T1", "G1"), Condition("T2", "G2")], matrix)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (LIMITS, {"where": {"time": 45}}, "no column 'time' for --where"),
        (LIMITS, {"where": {"time limit": 30}}, "No row has '30' .* 15, 45"),
        (LIMITS, {"columns": {"policy": ["Policy", "Time limit"]}}, "2 columns for policy"),
        (CHECKPOINTS, {"display_names": {"c": "C"}}, "names no policy 'c'"),
        (CHECKPOINTS, {"display_names": {"b": "a (last)"}}, "two policies would be shown"),
        ("stage / held / hold", {"score_map": {"held": 1}}, "row 3, the stage 'hold' .* mean 'held'"),
        ("stage / held", {}, "--score-map"),
        ('{"per_task": [', {"name": "a.json"}, "not whole JSON"),
        ('[{"policy": "a"}]', {"name": "a.json"}, "LeRobot's eval_info.json"),
        ("Nothing yet.", {"name": "a.md"}, "no table"),
        ("a|b / -|- / 1|0 /  / a|b / -|- / 1|1", {"name": "a.md"}, "at line 1 and at line 5 look alike"),
    ],
)
def test_mistakes_are_named(load, text, options, message):
    with pytest.raises(UserError, match=message):
        load(text, **options)


def test_an_empty_dataframe_is_refused():
    with pytest.raises(UserError, match="no header"):
        load_sheet(pd.DataFrame())
