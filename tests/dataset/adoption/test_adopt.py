import tomllib

import numpy as np
import pyarrow.parquet as pq
import pytest
from huggingface_hub import CommitOperationAdd, HfApi

from pairlab.dataset.adoption.adopt import adopt, follow
from pairlab.dataset.adoption.import_plan import inspect
from pairlab.dataset.adoption.labels import parse_order
from pairlab.dataset.adoption.summary import summarize_adoption
from pairlab.dataset.demonstrations import (
    commit_episodes,
    counted_episodes,
    missing_demonstrations,
)
from pairlab.design.matrix import Condition
from pairlab.errors import UserError
from pairlab.evaluation.results import demonstrated
from pairlab.hub.datasets import publish_dataset
from pairlab.store.folder import Study, working_on
from pairlab.study.status import study_status
from pairlab.training.runs import planned_runs
from tests.hub.studies import on_hub
from tests.support.foreign import (
    FPS,
    SIZE,
    brightness,
    joints,
    record_foreign,
    write_calibration,
    write_sheet,
)
from tests.support.studies import edit_study, write_study

pytestmark = pytest.mark.slow


def take(study, source, pairs, **options):
    import_plan = inspect(study, str(source), relative_to=study.folder, **options)
    labels = {
        index: parse_order(pair, study.draws.matrix)[0]
        for index, pair in enumerate(pairs.split())
        if pair != "?"
    }
    return adopt(study, import_plan, labels)


def with_one_demonstration_a_pair(study):
    edit_study(study.folder, "demonstrations = 2", "demonstrations = 1")
    return Study(study.folder)


def contents(root):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in root.rglob("*") if path.is_file()}


def assert_stock_lerobot_reads(study, expected):
    """`expected` is each episode's number in `record_foreign`, with its pair."""
    from lerobot.datasets import LeRobotDataset

    dataset = LeRobotDataset("local/study", root=study.dataset.root, video_backend="pyav")
    assert dataset.num_episodes == len(expected)
    for episode, (number, pair) in zip(dataset.meta.episodes, expected, strict=True):
        assert episode["length"] == len(joints(number))
        for frame in (0, 7, episode["length"] - 1):
            row = dataset[episode["dataset_from_index"] + frame]
            assert f"{row['placement.target']}-{row['placement.goal']}" == pair
            assert row["task"] == study.settings.task
            np.testing.assert_allclose(row["action"], joints(number)[frame], atol=1e-4)
            assert row["observation.images.front"].mean() * 255 == pytest.approx(
                brightness(number, frame), abs=2.5
            )


def test_a_design_takes_all_adopted_episodes_of_its_pairs_and_asks_for_the_rest(study, source):
    before = contents(source)
    said = "\n".join(summarize_adoption(study, take(study, source, "T1-G1 T1-G1 T1-G1 T1-G2 ? T2-G2 ?")))
    assert [str(one.condition) for one in missing_demonstrations(study)] == ["T2-G1", "T1-G2", "T2-G1"]
    for words in ("Adopted 5 of the 7", "indices: 4, 6", "3 demonstrations, on T2-G1", "no design has T2-G2"):
        assert words in said
    assert len(tomllib.loads(said[said.index("[designs") :])["designs"]["adopted"]["pairs"]) == 3

    assert take(study, source, "? ? ? T1-G2 T2-G1").adopted == [4]
    study = with_one_demonstration_a_pair(study)
    [run], [design] = planned_runs(study), demonstrated(study)
    assert [one.origin for one in run.episodes] == [f"cubes#{index}" for index in range(5)]
    assert design.demonstrations == {
        Condition("T1", "G1"): 3,
        Condition("T1", "G2"): 1,
        Condition("T2", "G1"): 1,
    }
    assert [(one.done, one.total) for one in study_status(study)[:2]] == [(5, 5), (0, 1)]
    assert_stock_lerobot_reads(
        study, [(0, "T1-G1"), (1, "T1-G1"), (2, "T1-G1"), (3, "T1-G2"), (5, "T2-G2"), (4, "T2-G1")]
    )
    assert contents(source) == before

    with pytest.raises(UserError, match="Episode 3 of cubes is in the study as T1-G2"):
        take(study, source, "? ? ? T2-G1")


def test_recording_and_adopting_can_follow_each_other(study, source):
    from pairlab.dataset.writer import DraftWriter

    take(study, source, "T1-G1 T1-G2")
    writer = DraftWriter(
        study.dataset, study.settings.matrix, fps=FPS, features={}, robot_type="so101_follower"
    )
    frames = (
        {"action": state, "observation.state": state, "timing.seconds": np.zeros(1, np.float32)}
        | {"observation.images.front": np.full((*SIZE, 3), brightness(9, frame), np.uint8)}
        for frame, state in enumerate(joints(9))
    )
    recorded = writer.add(frames, missing_demonstrations(study)[0], task=study.settings.task)
    writer.finish()
    commit_episodes(study, [recorded])
    take(study, source, "? ? T2-G1")
    study = with_one_demonstration_a_pair(study)
    assert [one.index for one in planned_runs(study)[0].episodes] == [0, 1, 2, 3]
    assert_stock_lerobot_reads(study, [(0, "T1-G1"), (1, "T1-G2"), (9, "T2-G1"), (2, "T2-G1")])


def test_an_old_unit_and_reordered_video_frames_are_taken_over(study, tmp_path):
    from lerobot.configs import RGBEncoderConfig

    encoder = RGBEncoderConfig(vcodec="h264", g=12, crf=10)
    source = record_foreign(tmp_path / "old", [0, 1, 1], percent=True, encoder=encoder)
    calibration = write_calibration(tmp_path / "arm.json")
    assert "Converted the joints of 1 from" in summarize_adoption(study, take(study, source, "? T1-G2"))[2]
    assert take(study, source, "T1-G1 T1-G2 T2-G1", calibration=calibration).adopted == [0, 2]
    assert_stock_lerobot_reads(study, [(1, "T1-G2"), (0, "T1-G1"), (1, "T2-G1")])


def test_smoothed_joints_wait_for_their_unit_and_are_never_held_in_two(study, source, tmp_path):
    [data] = source.glob("data/*/*.parquet")
    table = pq.read_table(data)
    for key in "action", "observation.state":
        blurred = np.array(table[key].to_pylist()) + np.random.default_rng(0).normal(0, 0.1, (len(table), 6))
        table = table.set_column(table.column_names.index(key), key, [blurred.astype(np.float32).tolist()])
    pq.write_table(table, data)
    write_sheet(study.folder / "labels.csv", ["T1-G1"])
    edit_study(study.folder, "[plan]", f'[follow]\ndataset = "{source}"\nlabels = "labels.csv"\n[plan]')
    with pytest.raises(UserError, match=r'`unit = "degrees"` in \[follow\]'):
        follow(Study(study.folder))
    edit_study(study.folder, "[plan]", 'unit = "degrees"\n[plan]')
    assert follow(Study(study.folder)).adopted == [0]
    with pytest.raises(UserError, match="the study took it for degrees"):
        take(study, source, "T1-G1", unit="percent", calibration=write_calibration(tmp_path / "arm.json"))


def upload(source):
    files = [CommitOperationAdd(path.relative_to(source).as_posix(), path) for path in contents(source)]
    HfApi().create_repo("lab/theirs", repo_type="dataset", private=True, exist_ok=True)
    return HfApi().create_commit("lab/theirs", files, commit_message="More", repo_type="dataset").oid


def test_a_followed_repo_gives_only_its_new_labelled_episodes(hub, study, source):
    edit_study(study.folder, "[plan]", '[follow]\ndataset = "lab/theirs"\nlabels = "labels.csv"\n[plan]')
    study, pairs = Study(study.folder), ["T1-G1", "T1-G2", "T2-G1"] * 3
    upload(source)
    write_sheet(study.folder / "labels.csv", pairs[:7])
    assert follow(study).adopted == list(range(7))
    [before], kept = planned_runs(study), contents(study.dataset.root)
    hub.requests.clear()
    assert follow(study).adopted == []
    assert contents(study.dataset.root) == kept
    assert not hub.matching("/resolve/")

    commit = upload(record_foreign(source, [7, 8]))
    write_sheet(study.folder / "labels.csv", pairs[:8])
    adoption = follow(study)
    assert (adoption.adopted, adoption.unlabelled) == ([7], [8])
    assert counted_episodes(study)[-1].origin == f"lab/theirs@{commit}#7"
    assert planned_runs(study)[0].id != before.id


def test_another_studys_dataset_brings_its_labels_and_shifts(trained_study, tmp_path):
    def placements(study):
        return [episode.placement for episode in counted_episodes(study)]

    theirs = Study(trained_study)
    with working_on(write_study(tmp_path / "ours")) as ours:
        for study, adopted in ((ours, list(range(6))), (theirs, [])):
            import_plan = inspect(study, str(theirs.dataset.root), relative_to=tmp_path)
            assert adopt(study, import_plan, import_plan.own_labels).adopted == adopted
        assert placements(ours) == placements(theirs)
        assert len(planned_runs(ours)[0].episodes) == 6


def test_episodes_that_their_own_study_rejected_are_not_taken(hub, trained_study, tmp_path):
    theirs = Study(on_hub(trained_study))
    theirs.ledger.episodes.set_rejected(4, rejected=True)
    publish_dataset(theirs)
    with working_on(write_study(tmp_path / "ours")) as ours:
        assert len(inspect(ours, "lab/cubes", relative_to=tmp_path).new) == 5
        for reference in ("lab/cubes@all-episodes", str(theirs.dataset.root)):
            import_plan = inspect(ours, reference, relative_to=tmp_path)
            assert ([*import_plan.new], import_plan.withdrawn) == ([0, 1, 2, 3, 5], {4})
