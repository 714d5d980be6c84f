import json
import sqlite3
from contextlib import closing

import pytest

from pairlab.analysis.summary import summarize
from pairlab.config.scene import PLAIN
from pairlab.dataset.demonstrations import missing_demonstrations, recording_conditions
from pairlab.errors import UserError
from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.results import study_facts, trial_table
from pairlab.store.folder import Study, working_on
from pairlab.store.migration import run_steps
from tests.support.edits import command, edit, finish, ids, record
from tests.support.studies import edit_study, write_study

STUDY = """\
title = "Two objects"
task = "Put the {object} in the cup"
rig = { kind = "sim", fps = 10, cameras.front = { height = 32, width = 48 } }
targets = { name = "start", positions = { T1 = [0.2, 0.12], T2 = [0.2, 0.03] } }
factors.object.levels = ["red cube", "green ball"]
designs.all = { strategy = "complete", demonstrations = 1 }
policies.act = { recipe = "act", backbone = "lab/resnet" }
plan = { pairs = "all", seconds = 6 }
"""
DECOY = 'kind = "sim",', 'kind = "sim", decoys = ["object"],'


def scenes(folder):
    study = Study(folder)
    return {one.id: study.scenes.of(one) for one in study.draws.plan.placements}


@pytest.mark.parametrize("name", ["design", "doctor", "run"])
def test_a_level_that_cannot_be_shown_is_refused_before_any_work(tmp_path, name):
    write_study(tmp_path, STUDY.replace("green ball", "sponge"))
    with pytest.raises(UserError, match="cannot show 'sponge'"):
        command(name, tmp_path)
    assert not {"dataset", ".server"} & {path.name for path in tmp_path.iterdir()}


@pytest.mark.slow
def test_a_renamed_level_keeps_its_look_and_its_trials_but_a_decoy_elsewhere_does_not(tmp_path):
    text = STUDY.replace(*DECOY).replace('pairs = "all"', 'pairs = [["T1", "red cube"]]')
    text = text.replace('"complete"', '"manual", pairs = [["T1", "red cube"], ["T1", "green ball"]]')
    finish(write_study(tmp_path, text))
    before = scenes(tmp_path), ids(tmp_path)
    edit(tmp_path, "rename", "green ball", "lime")
    assert (scenes(tmp_path), ids(tmp_path)) == before
    edit_study(tmp_path, "0.2, 0.03", "0.2, 0.02")
    assert scenes(tmp_path).keys() == before[0].keys() and ids(tmp_path)[3] != before[1][3]


@pytest.mark.slow
def test_one_dataset_does_not_mix_tables_with_and_without_a_decoy(tmp_path):
    record(write_study(tmp_path, STUDY))
    edit_study(tmp_path, *DECOY)
    with pytest.raises(UserError, match=r"recorded with rig\.decoys"):
        missing_demonstrations(Study(tmp_path))


@pytest.mark.slow
def test_a_study_recorded_before_factors_were_drawn_stays_plain_and_says_so(tmp_path):
    record(write_study(tmp_path, STUDY))
    earlier = recording_conditions(Study(tmp_path))
    del earlier["drawn factors"]
    with closing(sqlite3.connect(tmp_path / "ledger.sqlite")) as ledger, ledger:
        ledger.execute("UPDATE episodes SET conditions = ?", [json.dumps(earlier)])
    edit_study(tmp_path, '"green ball"]', '"green ball", "sponge"]')
    with working_on(tmp_path) as study:
        assert recording_conditions(study) == earlier and study.scenes.undrawn == ["object"]
        assert {one.condition[1] for one in missing_demonstrations(study)} == {"sponge"}
    assert all(scene == PLAIN for scene in scenes(tmp_path).values())
    finish(tmp_path)
    study = Study(tmp_path)
    summary = summarize(trial_table(study, plan_trials(study)), study_facts(study))
    assert any("did not draw object" in limit for limit in summary["limits"])


@pytest.mark.slow
@pytest.mark.parametrize("batch", [0, 27])
def test_a_policy_that_always_goes_to_one_place_is_tagged_for_the_wrong_object(
    trained_study, tmp_path_factory, monkeypatch, batch
):
    import numpy as np

    from hardware.control.evaluation import evaluate_unattended
    from hardware.robots.rigs import open_rig
    from pairlab.training.runs import current_checkpoints

    [checkpoint] = current_checkpoints(Study(trained_study))
    text = STUDY.replace(*DECOY).replace("seconds = 6", "seconds = 5, repeats = 1, shift = 0, yaw = 0")
    text = text.replace('recipe = "act", backbone = "lab/resnet"', f"checkpoint = '{checkpoint.folder}'")
    with working_on(write_study(tmp_path_factory.mktemp("decoy"), text)) as study:
        rig = open_rig(study.settings.rig)
        rig.place(next(one for one in study.draws.plan.placements if one.condition[0] == "T1"))
        shown = rig.demonstrator()
        to_t1 = np.array([shown({}) for _ in range(50)])
        monkeypatch.setattr(
            "pairlab.policies.policy.LoadedPolicy.chunks", lambda _, seen, *__: np.array([to_t1] * len(seen))
        )
        monkeypatch.setattr("hardware.control.batched.MAX_TRIALS", batch)
        evaluate_unattended(study, rig, plan_trials(study), lambda: None)
        trials = trial_table(study, plan_trials(study)).fillna({"tags": ""})
    verdicts = sorted(trials[["target", "score", "tags"]].itertuples(index=False, name=None))
    assert verdicts == [("T1", 1, "")] * 2 + [("T2", 0, "wrong object")] * 2
    assert Study(study.folder).scenes.undrawn == []
    run_steps(study, 2)  # as if an earlier pairlab had left it
    assert Study(study.folder).scenes.undrawn == ["object"]
    edit_study(study.folder, "plan = {", 'policies.own = { recipe = "act-positions" }\nplan = {')
    assert Study(study.folder).scenes.undrawn == ["object"]


def test_the_design_says_which_factors_are_not_drawn(tmp_path, capsys):
    command("design", write_study(tmp_path, STUDY.replace("object", "thing")))
    assert "does not draw thing" in capsys.readouterr().err


def test_a_mistyped_level_is_mended_by_a_rename(tmp_path):
    edit(write_study(tmp_path, STUDY.replace("green ball", "gren ball")), "rename", "gren ball", "green ball")
    assert ("green", "ball") in {scene.object for scene in scenes(tmp_path).values()}


def test_a_level_may_not_take_the_name_of_another_look(tmp_path):
    with pytest.raises(UserError, match="'blue ball' would still be shown as 'green ball'"):
        edit(write_study(tmp_path, STUDY), "rename", "green ball", "blue ball")
    edit(tmp_path, "rename", "red cube", "cube")
    assert Study(tmp_path).settings.matrix.factors["object"].levels == ("cube", "green ball")
