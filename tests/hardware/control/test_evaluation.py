import shutil

import numpy as np
import pandas as pd
import pytest

from hardware.robots.rigs import open_rig
from pairlab.errors import UserError
from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.rollouts import trial_clips
from pairlab.store.folder import Study
from pairlab.training.runs import current_checkpoints
from tests.support.rounds import in_percent, round_text
from tests.support.studies import edit_study, write_study

pytestmark = pytest.mark.slow


def evaluate(folder):
    from hardware.control.evaluation import evaluate_unattended

    study = Study(folder)
    evaluate_unattended(study, open_rig(study.settings.rig), plan_trials(study), lambda: None)
    return study, study.ledger.read("SELECT * FROM scored_trials")


def test_each_trial_is_scored_and_filmed_under_its_number(trained_study):
    from lerobot.datasets import LeRobotDataset

    study, trials = evaluate(trained_study)
    assert [(trial["scored_in"], trial["void"]) for trial in trials] == [("simulator", 0)] * 4
    assert list(trial_clips(study)) == [1, 2, 3, 4]
    rollouts = LeRobotDataset("local/rollouts", root=study.rollout_dataset.root, video_backend="pyav")
    assert len(rollouts) == sum(round(10 * trial["seconds"]) for trial in trials)
    assert rollouts[len(rollouts) - 1]["trial"] == 4


def test_batched_trials_move_as_they_do_one_at_a_time(trained_study, tmp_path, monkeypatch):
    def outcome(folder):
        study, trials = evaluate(folder)
        frames = pd.read_parquet(sorted(study.rollout_dataset.root.glob("data/*/*.parquet")))
        ends = [(trial["stage"], trial["seconds"], trial["remark"]) for trial in trials]
        return np.stack(frames["action"]), frames["trial"].tolist(), ends

    copy = shutil.copytree(trained_study, tmp_path / "copy")
    monkeypatch.setattr("hardware.control.batched.MAX_TRIALS", 3)
    together, *kept_together = outcome(trained_study)
    monkeypatch.setattr("hardware.control.batched.MAX_FILMED_BYTES", 1)
    alone, *kept_alone = outcome(copy)
    assert kept_together == kept_alone
    np.testing.assert_allclose(together, alone, atol=0.05)
    assert np.ptp(together[19::20], axis=0).max() > 0.2, "the four trials must differ"


@pytest.mark.parametrize("batched", [True, False])
def test_a_checkpoint_in_percent_moves_as_its_twin_in_degrees(trained_study, tmp_path, monkeypatch, batched):
    from hardware.robots.so101.links import LOWER, UPPER

    def actions(folder):
        files = evaluate(folder)[0].rollout_dataset.root.glob("data/*/*.parquet")
        return np.stack(pd.read_parquet(sorted(files))["action"])

    if not batched:
        monkeypatch.setattr("hardware.control.batched.MAX_FILMED_BYTES", 1)
    [trained] = current_checkpoints(Study(trained_study))
    ranges = np.degrees([UPPER - LOWER, (UPPER + LOWER) / 2])[:, :5]
    twin = in_percent(trained.folder, tmp_path / "twin", *ranges)
    named = write_study(
        tmp_path / "named", round_text({"twin": twin}, 'pairs = "all"\nseconds = 2', unit=None)
    )
    Study(named).ledger.create()
    np.testing.assert_allclose(actions(named), actions(trained_study), atol=0.05)


def test_each_checkpoint_is_loaded_once(trained_study, monkeypatch):
    from hardware.control import policies

    [trained] = current_checkpoints(Study(trained_study))
    for name in "abcd":
        copy = shutil.copytree(trained.folder, trained_study / name)
        with (copy / "config.json").open("a") as config:
            config.write(" " * ord(name))  # so that it counts as another checkpoint
        edit_study(trained_study, "[plan]", f'[policies.{name}]\ncheckpoint = "{name}"\n[plan]')
    loaded, load = [], policies.load_policy
    monkeypatch.setattr(policies, "load_policy", lambda *given: loaded.append(given[0]) or load(*given))
    monkeypatch.setattr("hardware.control.batched.MAX_TRIALS", 2)
    assert len(evaluate(trained_study)[1]) == 20
    assert len(loaded) == len(set(loaded)) == 5


def test_an_action_that_is_not_finite_ends_the_trial_and_counts(trained_study, monkeypatch):
    monkeypatch.setattr(
        "pairlab.policies.policy.LoadedPolicy.chunks", lambda _, seen, *__: np.full((len(seen), 5, 6), np.nan)
    )
    study, trials = evaluate(trained_study)
    assert {(trial["stage"], trial["void"], trial["seconds"]) for trial in trials} == {("none", 0, 0)}
    assert "finite" in trials[0]["remark"]
    assert trial_clips(study) == {}


def test_a_policy_that_fails_stops_the_stage_and_scores_nothing(trained_study, monkeypatch):
    monkeypatch.setattr("pairlab.policies.policy.LoadedPolicy.chunks", lambda *_: 1 / 0)
    with pytest.raises(UserError, match="'brief' gave no action: division by zero"):
        evaluate(trained_study)
    assert not Study(trained_study).ledger.read("SELECT * FROM trials")


@pytest.mark.parametrize(
    "edit",
    [("height = 32", "height = 64"), ("[designs.l]", '[factors.light]\nlevels = ["day"]\n[designs.l]')],
)
def test_rollouts_of_another_rig_or_other_factors_are_not_mixed_in(trained_study, edit):
    from hardware.control.trial_runner import TrialRunner

    evaluate(trained_study)
    edit_study(trained_study, *edit)
    study = Study(trained_study)
    with pytest.raises(UserError, match="other cameras"):
        TrialRunner(study, open_rig(study.settings.rig))
