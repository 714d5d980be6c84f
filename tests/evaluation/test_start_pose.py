import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hardware.robots.start_pose import demonstrated_start
from pairlab.dataset.starts import first_states, start_of
from pairlab.store.folder import Study
from pairlab.training.runs import current_checkpoints
from tests.support.foreign import RANGES, REAL, write_calibration
from tests.support.rounds import bounds_of, made_up_checkpoint, round_text
from tests.support.studies import write_study

FOLDED = np.array([-1.0, -104.0, 96.0, 72.0, -20.0, 5.0])
RAISED = np.array([0.0, -43.0, 28.0, 95.0, 3.0, 40.0])


def write_episodes(root, starts):
    """Each ends far from where it began."""
    (root / "data/chunk-000").mkdir(parents=True)
    (root / "meta").mkdir()
    (root / "meta/info.json").write_text('{"fps": 10}')
    for index, start in enumerate(starts):
        states = [list(start), [0.0] * 6, [0.0] * 6]
        table = pa.table(
            {"observation.state": states, "frame_index": [0, 1, 2], "episode_index": [index] * 3}
        )
        pq.write_table(table, root / f"data/chunk-000/file-{index:03}.parquet")
    return root


def trained_on(folder, starts, **dataset):
    made_up_checkpoint(folder, bounds_of([*starts, np.zeros(6)]))
    dataset = {"repo_id": "local/cubes", "root": str(write_episodes(folder / "episodes", starts))} | dataset
    (folder / "train_config.json").write_text(json.dumps({"dataset": dataset}))
    return folder


def start_with(folder, unit="degrees", **checkpoints):
    text = round_text(checkpoints, "", REAL, unit) + '[rig.follower]\ncalibration = "arm.json"\n'
    write_calibration(write_study(folder, text) / "arm.json")
    return demonstrated_start(Study(folder))


def moved(pose, joint, by):
    return pose + by * np.eye(6)[joint]


def test_a_study_without_data_has_no_start(tmp_path):
    assert demonstrated_start(Study(write_study(tmp_path, REAL))) is None
    assert start_with(tmp_path, later=tmp_path / "not-trained-yet") is None


def test_a_checkpoints_dataset_gives_the_start_and_its_spread(tmp_path):
    starts = [moved(FOLDED, 0, pan) for pan in (-25, -12, 0, 12, 25)]
    start = start_with(tmp_path, walrus=trained_on(tmp_path / "walrus", starts))
    np.testing.assert_allclose(start.pose, FOLDED)
    assert not any(map(start.objection, [FOLDED, moved(FOLDED, 0, 30), moved(FOLDED, 5, 90)]))
    assert start.objection(moved(FOLDED, 2, -30)) == (
        "At home, elbow_flex is at 66°, 30° from the start of the episodes that trained the named checkpoint "
        "(96°)."
    )
    assert "shoulder_pan" in start.objection(moved(FOLDED, 0, 45))


def test_only_the_episodes_that_it_was_trained_on_count(tmp_path):
    checkpoint = trained_on(tmp_path / "walrus", [FOLDED, FOLDED, RAISED], episodes=[2])
    np.testing.assert_allclose(start_with(tmp_path, walrus=checkpoint).pose, RAISED)


@pytest.mark.parametrize("place", ["lab/cubes", f"hub/datasets--lab--cubes/snapshots/{'a' * 40}"])
def test_the_dataset_is_found_where_lerobot_records_or_downloads_it(tmp_path, monkeypatch, place):
    home = tmp_path / "lerobot"
    monkeypatch.setattr("lerobot.utils.constants.HF_LEROBOT_HOME", home)
    monkeypatch.setattr("lerobot.utils.constants.HF_LEROBOT_HUB_CACHE", home / "hub")
    write_episodes(home / place, [FOLDED])
    (refs := home / "hub/datasets--lab--cubes/refs").mkdir(parents=True)
    (refs / "v3.0").write_text("a" * 40)
    checkpoint = trained_on(tmp_path / "walrus", [RAISED], repo_id="lab/cubes", root=None)
    np.testing.assert_allclose(start_with(tmp_path, walrus=checkpoint).pose, FOLDED)


def test_an_episode_that_began_elsewhere_does_not_widen_what_is_accepted(tmp_path):
    start = start_of(first_states(write_episodes(tmp_path, [FOLDED] * 4 + [RAISED])))
    assert start.low == start.median == start.high == FOLDED.tolist()


def test_statistics_alone_propose_nothing_and_refuse_what_was_never_seen(tmp_path):
    checkpoint = trained_on(tmp_path / "walrus", [RAISED], root=str(tmp_path / "on-another-machine"))
    start = start_with(tmp_path, walrus=checkpoint)
    assert (start.pose, start.objection(RAISED), start.objection(RAISED / 2)) == (None, None, None)
    assert "elbow_flex is at 96°, 68° outside" in start.objection(FOLDED)


def test_a_start_in_percent_is_given_in_the_followers_degrees(tmp_path):
    checkpoint = trained_on(tmp_path / "walrus", [[0, -100, 100, 50, 0, 7]])
    half = [(high - low) * 180 / 4095 for low, high in RANGES]
    pose = start_with(tmp_path, None, walrus=checkpoint).pose
    np.testing.assert_allclose(pose, [0, -half[1], half[2], half[3] / 2, 0, 7], atol=1e-4)


def test_each_checkpoint_may_object_and_none_is_named(tmp_path):
    starts = {"walrus": FOLDED, "pelican": RAISED}
    start = start_with(tmp_path, **{name: trained_on(tmp_path / name, [one]) for name, one in starts.items()})
    for objection in map(start.objection, starts.values()):
        assert "No one pose suits" in objection
        assert not any(name in objection + start.source for name in starts)


@pytest.mark.slow
def test_recorded_episodes_give_the_start_and_their_checkpoint_remembers_it(trained_study, tmp_path):
    from hardware.robots.sim import arm

    study, home = Study(trained_study), arm.to_motor_units(arm.HOME)
    [trained] = current_checkpoints(study)
    study.ledger.episodes.set_rejected(0, rejected=True)
    own, named = demonstrated_start(study), start_with(tmp_path / "other", None, walrus=trained.folder)
    assert own.source == "the 5 recorded episodes"
    for start in own, named:
        np.testing.assert_allclose(start.pose, home, atol=0.5)
        assert start.objection(FOLDED)
