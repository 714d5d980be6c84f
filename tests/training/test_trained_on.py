"""The split of a named checkpoint, which comes from what it was trained on."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pairlab.analysis.summary import summarize
from pairlab.design.matrix import Condition, Factor, Matrix
from pairlab.design.training_set import TrainingSet, splitter
from pairlab.errors import UserError
from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.reporting import write_study_report
from pairlab.evaluation.results import study_facts, trial_table
from pairlab.hub.rebuild import rebuild_study
from pairlab.hub.studies import publish_study
from pairlab.sources import MANIFEST_FILE
from pairlab.store.folder import Study, working_on
from pairlab.training.runs import current_checkpoints, planned_runs, run_spec
from tests.hub.studies import on_hub, score
from tests.support.paper import carry_out
from tests.support.rounds import bounds_of, made_up_checkpoint, round_text
from tests.support.studies import TINY, edit_study, write_study

FORMAT_1 = Path(__file__).parents[1] / "store/formats/1"
L = '[designs.l]\nstrategy = "l"\nbase = ["T1", "G1"]\ndemonstrations = 2\n'
ROW = [Condition("T1", "G1"), Condition("T1", "G2")]
OF_THE_ROW = {"T1-G1": "seen", "T1-G2": "seen", "T2-G1": "new level", "T2-G2": "new level"}
OF_THE_L = {"T1-G1": "seen", "T1-G2": "seen", "T2-G1": "seen", "T2-G2": "novel"}


def checkpoint(folder, *, frames=None, dataset=None, **manifest):
    bounds = bounds_of([[-50] * 6, [50] * 6])
    made_up_checkpoint(folder, bounds, bounds | ({"count": [frames]} if frames else {}))
    if manifest:
        (folder / MANIFEST_FILE).write_text(json.dumps({"id": ""} | manifest))
    if dataset:
        (folder / "train_config.json").write_text(json.dumps({"dataset": {"repo_id": "a/b"} | dataset}))
    return folder


def of_the_row():
    return TrainingSet(factors=["target", "goal"], episodes=[(one, 18) for one in ROW]).model_dump(
        mode="json"
    )


def naming(folder, text=TINY, **checkpoints):
    return write_study(folder, round_text(checkpoints, 'pairs = "all"', text))


def declare(folder, policy, value):
    edit_study(folder, f"[policies.{policy}]\n", f"[policies.{policy}]\ntrained_on = {json.dumps(value)}\n")


def splits(folder, policy="a"):
    study = Study(folder)
    rows = trial_table(study, plan_trials(study)).query("policy == @policy").fillna({"split": ""})
    return dict(zip(rows["target"] + "-" + rows["goal"], rows["split"], strict=True))


def limits(folder):
    study = Study(folder)
    return " ".join(summarize(trial_table(study, plan_trials(study)), study_facts(study))["limits"])


@given(st.data(), st.integers(1, 8))
def test_the_split_follows_its_definition(data, factors):
    conditions = st.builds(Condition, *[st.sampled_from("abc")] * factors)
    shown, tested = data.draw(st.sets(conditions)), data.draw(conditions)
    is_new = any(all(one[n] != tested[n] for one in shown) for n in range(factors))
    assert splitter(shown)(tested) == ("seen" if tested in shown else "new level" if is_new else "novel")


def test_another_studys_levels_are_matched_by_place_and_then_by_name():
    light = Factor("light", ("day", "lamp"))

    def matrix(*others, **places):
        return Matrix(Factor("cube", tuple(places), places), others=others)

    theirs = matrix(Factor("table", ("oak",)), light, A=(0.1, 0), T2=(0.2, 0), T3=(0.3, 0))
    learnt = TrainingSet.of(theirs, [Condition(level, "oak", "day") for level in ("A", "A", "T2", "T3")])
    ours = matrix(light, T1=(0.101, 0), T2=(0.21, 0), T3=(0.4, 0))
    counts = {("T1", "day"): 2, ("T2", "day"): 1, ("T3 (elsewhere)", "day"): 1}
    assert learnt.in_terms_of(ours) == (["target", "light"], counts)
    assert learnt.in_terms_of(Matrix(others=(Factor("light", ("sun",)),)))[0] == []


def test_checkpoints_with_different_training_sets_share_a_study_and_declaring_repeats_no_trial(tmp_path):
    named = {name: checkpoint(tmp_path / name) for name in "bc"}
    folder = naming(tmp_path / "study", a=checkpoint(tmp_path / "a", trained_on=of_the_row()), **named)
    assert carry_out(folder) == (0, 0, 12)
    assert splits(folder) == OF_THE_ROW and set(splits(folder, "b").values()) == {""}
    assert "It is unknown what b was trained on" in limits(folder)
    declare(folder, "b", "l")
    declare(folder, "c", [])
    edit_study(folder, L, L + '[designs.all]\nstrategy = "complete"\n')
    assert carry_out(folder) == (0, 0, 0)
    assert splits(folder, "b") == OF_THE_L and set(splits(folder, "c").values()) == {"new level"}
    assert [one.design for one in current_checkpoints(Study(folder))] == ["own set", "l", "own set 2"]
    assert "b is declared to be trained on the design 'l'" in limits(folder)


@pytest.mark.parametrize(
    ("files", "declared", "refusal"),
    [
        ({"trained_on": of_the_row()}, "l", "no episode of T2-G1. Remove `trained_on`"),
        ({"trained_on": of_the_row()}, [["T1", "G1"]], "show episodes of T1-G2"),
        ({"episodes": 2}, "l", "only 2 episodes for 3 pairs"),
        ({}, "el", "which is no design"),
        ({}, ["T1", "G1"], "one level of each factor in lists"),
        ({}, [["T1", "G9"]], "no level of cup"),
    ],
)
def test_a_declaration_that_cannot_be_true_is_refused(tmp_path, files, declared, refusal):
    declare(folder := naming(tmp_path / "study", a=checkpoint(tmp_path / "a", **files)), "a", declared)
    with pytest.raises(UserError, match=refusal):
        current_checkpoints(Study(folder))


def test_a_count_of_episodes_far_from_the_declared_designs_is_flagged(tmp_path):
    declare(folder := naming(tmp_path / "study", a=checkpoint(tmp_path / "a", episodes=36)), "a", "l")
    carry_out(folder)
    assert "its files show 36 episodes, where that design has 6" in limits(folder)


@pytest.mark.parametrize(
    ("options", "episodes_by_then", "learnt"),
    [
        ({}, 6, range(6)),
        ({}, 2, range(2)),
        ({"episodes": [0, 1, 5], "exclude_episodes": [1]}, 6, [0, 5]),
        ({"eval_split": 0.3}, 6, range(4)),
        ({}, None, None),
    ],
)
def test_a_stock_checkpoint_is_read_from_its_dataset_and_outlives_it(
    tmp_path, options, episodes_by_then, learnt
):
    import pandas as pd

    dataset = shutil.copytree(FORMAT_1 / "dataset", tmp_path / "dataset")
    episodes = pd.read_parquet(dataset / "data").groupby("episode_index")
    frames = episodes.size()[:episodes_by_then].sum() if episodes_by_then else 7  # of another dataset
    stock = checkpoint(tmp_path / "a", frames=frames, dataset={"root": str(dataset)} | options)
    carry_out(folder := naming(tmp_path / "study", a=stock))
    labels = episodes[["placement.target", "placement.goal"]].first()
    shutil.rmtree(dataset)
    [named] = current_checkpoints(Study(folder))
    assert named.trained_on.episodes == (learnt and labels.loc[learnt].value_counts().to_dict())


def test_a_manifest_without_conditions_is_read_from_the_study_that_holds_it(tmp_path):
    [old] = shutil.copytree(FORMAT_1, tmp_path / "old").glob("runs/*/checkpoints/*/pretrained_model")
    carry_out(folder := naming(tmp_path / "study", TINY.replace(L, ""), a=old))
    assert splits(folder) == OF_THE_L


def test_a_run_does_not_count_the_episodes_that_lerobot_holds_out(tmp_path):
    carry_out(
        write_study(tmp_path, TINY.replace("steps = 20", "steps = 20\noptions.dataset.eval_split = 0.5"))
    )
    [run] = planned_runs(study := Study(tmp_path))
    learnt = TrainingSet.of(study.draws.matrix, [one.placement.condition for one in run.episodes[:3]])
    assert run_spec(study, run).trained_on == learnt
    assert current_checkpoints(study)[0].trained_on.episodes == dict(learnt.episodes)


def test_a_checkpoint_named_in_format_1_keeps_the_design_as_it_was(tmp_path):
    folder = naming(tmp_path / "study", a=checkpoint(tmp_path / "a", trained_on=of_the_row()))
    with closing(sqlite3.connect(shutil.copy(FORMAT_1 / "ledger.sqlite", folder))) as ledger, ledger:
        ledger.execute("DELETE FROM episodes")
    assert current_checkpoints(Study(folder))[0].design == "l"
    carry_out(folder)
    edit_study(
        folder,
        L,
        f'[designs.all]\nstrategy = "complete"\n[policies.b]\ncheckpoint = "{checkpoint(tmp_path / "b")}"\n',
    )
    carry_out(folder)
    assert splits(folder) == OF_THE_L and set(splits(folder, "b").values()) == {""}
    assert "but its files show no episode of T2-G1. Its split may be wrong" in limits(folder)


def test_a_design_that_is_added_before_the_migration_is_not_the_declared_one(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "study")
    added = (
        f'[designs.all]\nstrategy = "complete"\n[policies.a]\ncheckpoint = "{checkpoint(tmp_path / "a")}"\n'
    )
    edit_study(folder, "[designs.l]", f"{added}[designs.l]")
    declared = Study(folder).ledger.training_sets.get(str(tmp_path / "a"))
    assert (declared.design, len(declared.episodes)) == ("l", 3)


@pytest.mark.slow
def test_a_rebuilt_study_without_a_design_keeps_its_training_sets(hub, tmp_path):
    dataset = shutil.copytree(FORMAT_1 / "dataset", tmp_path / "dataset")
    named = {name: checkpoint(tmp_path / name) for name in "bc"}
    stock = checkpoint(tmp_path / "a", dataset={"root": str(dataset)})
    declare(folder := on_hub(naming(tmp_path / "study", TINY.replace(L, ""), a=stock, **named)), "b", ROW)
    published = score(folder)
    with working_on(folder) as study:
        publish_study(study)
    shutil.rmtree(dataset)
    rebuild_study(again := tmp_path / "again", "lab/cubes-study")
    assert (splits(again), splits(again, "b"), splits(again, "c")["T1-G1"]) == (OF_THE_L, OF_THE_ROW, "")
    with working_on(again) as study:
        assert write_study_report(study).summary["policies"] == published["policies"]
