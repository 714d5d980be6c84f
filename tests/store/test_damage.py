"""Damaged or stale metadata never costs an episode or its row in the ledger."""

import json
import re
import resource
import shutil
from importlib import import_module
from itertools import product

import pytest

from pairlab.dataset.demonstrations import missing_demonstrations
from pairlab.errors import UserError
from pairlab.evaluation.reporting import report_is_current
from pairlab.store.folder import Study, working_on
from pairlab.store.set_aside import set_aside
from pairlab.study.checking import all_damage, verify_sizes
from pairlab.study.status import study_status
from tests.support.damage import EPISODES, INFO, contents, cut, empty, finished_study, remove, with_keys
from tests.support.studies import edit_study, pairlab

pytestmark = pytest.mark.slow
LATER_EPISODES = EPISODES.replace("file-000", "file-001")


def record(folder):
    from hardware.control.recording import record
    from hardware.robots.rigs import open_rig

    with working_on(folder) as study:
        record(study, open_rig(study.settings.rig), missing_demonstrations(study), lambda: None)


def kept(folder):
    rows = [tuple(row) for row in Study(folder).ledger.read("SELECT * FROM episodes")]
    return rows, contents(folder / "dataset"), contents(folder / "rollouts")


@pytest.fixture(scope="module")
def _recorded_twice(tmp_path_factory):
    folder = finished_study(tmp_path_factory.mktemp("twice") / "study")
    shutil.copytree(folder, folder.with_name("backup"))
    edit_study(folder, "demonstrations = 2", "demonstrations = 3")
    record(folder)
    edit_study(folder, "demonstrations = 3", "demonstrations = 4")
    return folder.parent


@pytest.fixture
def folder(_recorded_twice, tmp_path):
    """Nine of twelve demonstrations, beside a backup from when there were six."""
    return shutil.copytree(_recorded_twice, tmp_path / "both") / "study"


def from_backup(path):
    study = next(parent for parent in path.parents if parent.name == "study")
    remove(path)
    older = study.with_name("backup") / path.relative_to(study)
    (shutil.copytree if older.is_dir() else shutil.copy)(older, path)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        *((INFO, one) for one in (remove, empty, cut, from_backup)),
        *((INFO, with_keys(total_episodes=count)) for count in (0, 12, -1, "many")),
        (INFO, with_keys(total_frames=300)),
        (INFO, lambda path: path.write_text("{}")),
        *(("meta", one) for one in (remove, from_backup)),
        *product((EPISODES, LATER_EPISODES, "meta/stats.json", "meta/tasks.parquet"), (remove, cut)),
        ("meta/episodes", remove),
    ],
)
def test_recording_is_refused_and_nothing_changes(folder, name, damage):
    damage(folder / "dataset" / name)
    before = kept(folder)
    with pytest.raises(UserError, match=rf"{re.escape(str(folder))}.dataset.meta/.*backup"):
        record(folder)
    assert kept(folder) == before


def test_a_ledger_and_metadata_from_the_same_backup_do_not_cost_the_later_files(folder):
    for name in ("dataset/meta", "ledger.sqlite"):
        from_backup(folder / name)
    before = kept(folder)
    with pytest.raises(UserError, match=r"data/chunk-000/file-001\.parquet"):
        record(folder)
    assert kept(folder) == before


def test_status_does_not_ask_for_demonstrations_that_are_there(folder):
    from_backup(folder / "dataset" / INFO)
    with pytest.raises(UserError, match=r"info\.json has changed"):
        study_status(Study(folder))


def test_a_dataset_on_an_unplugged_disk_is_not_taken_for_one_that_was_moved_away(folder, tmp_path):
    remove(folder / "dataset")
    (folder / "dataset").symlink_to(tmp_path / "unplugged")
    before = kept(folder)
    with pytest.raises(UserError, match="Connect"):
        record(folder)
    assert kept(folder) == before


@pytest.mark.parametrize("replace", [lambda path: path.rename(path.with_name("old")), from_backup])
def test_a_dataset_that_was_moved_away_or_put_back_in_time_is_not_missing_work(folder, replace):
    replace(folder / "dataset")
    before = kept(folder)
    for command in (record, lambda _: study_status(Study(folder))):
        with pytest.raises(UserError, match=r"info\.json.*--set-aside dataset"):
            command(folder)
    assert kept(folder) == before


def test_a_dataset_that_was_set_aside_is_kept_with_its_rows_and_cannot_pass_for_the_new_one(folder):
    files = list(contents(folder / "dataset").values())
    with working_on(folder) as study:
        old = set_aside(study, "dataset")
    assert sorted(contents(old).values()) == sorted(files)
    assert len(json.loads(study.ledger.value("SELECT rows FROM set_aside"))) == 9
    edit_study(folder, 'base = ["T1", "G1"]', 'base = ["T2", "G2"]')
    edit_study(folder, "demonstrations = 4", "demonstrations = 3")
    record(folder)
    assert study_status(Study(folder))[0].done == 9
    remove(folder / "dataset")
    old.rename(folder / "dataset")
    with pytest.raises(UserError, match=r"dataset/.*backup"):
        verify_sizes(Study(folder))


def test_an_operator_is_refused_before_demonstrating(folder):
    from pairlab.dataset.episode_recorder import EpisodeRecorder

    study = Study(folder)
    study.dataset.check()
    from_backup(folder / "dataset/meta")
    with (
        pytest.raises(UserError, match=r"info\.json"),
        EpisodeRecorder(study.dataset, study.settings, features={}, robot_type="test"),
    ):
        pass


@pytest.mark.parametrize(
    ("command", "name", "damage"),
    [("record", f"dataset/{EPISODES}", cut), ("evaluate", f"rollouts/dataset/{INFO}", remove)],
)
def test_the_commands_name_the_file_before_they_begin(tmp_path, prefect, command, name, damage):
    folder = finished_study(tmp_path / "study")
    edit_study(
        folder, *{"record": ("ions = 2", "ions = 3"), "evaluate": ("seconds = 6", "seconds = 2")}[command]
    )
    damage(folder / name)
    before = kept(folder)
    assert name.partition("dataset/")[2] in pairlab(command, folder, env=prefect.env, status=2)
    assert kept(folder) == before


def test_damaged_rollouts_cost_the_report_only_its_videos_and_only_until_they_are_restored(tmp_path, prefect):
    folder = finished_study(tmp_path / "study")
    cut(folder / "rollouts/dataset" / EPISODES)
    assert EPISODES in pairlab("report", folder, env=prefect.env)
    assert (folder / "report/summary.json").exists()
    assert not report_is_current(Study(folder))


@pytest.mark.parametrize("room", [0, 3_000, 30_000])
def test_a_full_disk_is_said_in_words_and_costs_nothing(folder, room):
    before, limits = kept(folder), resource.getrlimit(resource.RLIMIT_FSIZE)
    import_module("hardware.control.recording")
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises((UserError, OSError)):  # the command prints these alone
            record(folder)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert kept(folder) == before
    assert not list(all_damage(Study(folder)))
