"""A study folder in each released format opens whole. Never rewrite one; add one for a new format."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from pairlab.errors import UserError
from pairlab.evaluation.planned import plan_trials, planned_names
from pairlab.evaluation.results import trial_table
from pairlab.evaluation.rollouts import trial_clips
from pairlab.evaluation.scores import open_question
from pairlab.store.folder import Study, working_on
from pairlab.store.ledger import FORMAT_VERSION
from pairlab.study.checking import all_damage
from pairlab.study.status import study_status
from pairlab.training.run import train_run
from pairlab.training.runs import run_spec, untrained_runs
from tests.support.damage import DATA, FINISHED, MODEL, VIDEO, contents, finished_study, zero
from tests.support.studies import edit_study, write_study

FOLDERS = Path(__file__).with_name("formats")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_nothing_is_lost_or_asked_for_again(version, tmp_path):
    with working_on(shutil.copytree(FOLDERS / str(version), tmp_path / "study")) as study:
        counts = [(stage.done, stage.total) for stage in study_status(study)[:3]]
        trials = trial_table(study, plan_trials(study))
        assert not list(all_damage(study)) and not study.ledger.files.unverified()
    assert counts == [(6, 6), (1, 1), (4, 4)]
    assert trials.groupby("split")["score"].agg(list).to_dict() == {"seen": [1, 1, 1], "novel": [1]}
    assert len(trial_clips(study)) == 4


def schema(ledger):
    return sorted(tuple(row) for row in ledger.read("SELECT name, sql FROM sqlite_schema WHERE sql NOT NULL"))


def test_format_1_is_read_as_it_is_and_migrated_by_work(tmp_path):
    before = contents(folder := finished_study(tmp_path / "study"))
    reader = Study(folder)
    status, tables = study_status(reader), schema(reader.ledger)
    assert (contents(folder), reader.ledger.format) == (before, 1)
    with working_on(folder) as study, working_on(write_study(tmp_path)) as new:
        assert study.ledger.format == FORMAT_VERSION
        latest = Study(FOLDERS / str(FORMAT_VERSION)).ledger
        assert schema(study.ledger) == schema(new.ledger) == tables == schema(latest)
    assert study_status(reader) == status
    study.ledger.episodes.set_rejected(0, rejected=True)
    assert reader.ledger.episodes.rejected() == {0}


@pytest.mark.slow
def test_a_kill_during_the_migration_leaves_format_1_whole(tmp_path):
    killed = """
import os, sys
from pairlab.store import folder, migration
def step(study):
    study.ledger.draws.add({"big": "0" * 9_000_000})  # more than SQLite's cache, so that the file changes
    os._exit(9)
migration.STEPS.append((2, step))
folder.Study(sys.argv[1]).ledger.create()
"""
    before = contents(folder := finished_study(tmp_path / "study"))
    assert subprocess.run([sys.executable, "-c", killed, folder]).returncode == 9
    assert contents(folder) != before
    assert Study(folder).ledger.format == 1
    assert contents(folder) == before
    with working_on(folder) as study:
        assert all(stage.finished for stage in study_status(study)[:3])


@pytest.mark.parametrize(
    "name", [f"dataset/{VIDEO}", f"rollouts/dataset/{DATA}", f"{MODEL}/model.safetensors"]
)
def test_a_file_that_is_damaged_already_gets_no_digest_until_it_is_restored(tmp_path, name):
    zero((folder := finished_study(tmp_path / "study")) / name)
    with working_on(folder) as study:
        [damage] = all_damage(study)
        assert Path(name).name in damage.problem and not study.files.rows(folder / name)
    shutil.copy(FINISHED / name, folder / name)
    with working_on(folder) as study:
        assert not list(all_damage(study)) and study.files.rows(folder / name)


def in_format_1(folder, script):
    with closing(sqlite3.connect(folder / "ledger.sqlite")) as ledger:
        ledger.executescript(script)


def test_what_a_kill_left_in_format_1_is_finished_or_set_aside(tmp_path):
    folder = finished_study(tmp_path / "study")
    (folder / "dataset").rename(folder / ".dataset-sealed")
    in_format_1(folder, "INSERT INTO rollouts VALUES (4, 1)")
    with working_on(folder) as study:
        assert [stage.done for stage in study_status(study)[:3]] == [6, 1, 4]
        assert not list(all_damage(study)) and list(study.ledger.rollouts.trials()) == [0, 1, 2, 3]


def test_a_dataset_that_was_moved_away_in_format_1_keeps_its_rows(tmp_path):
    folder = finished_study(tmp_path / "study")
    (folder / "dataset").rename(tmp_path / "elsewhere")
    with pytest.raises(UserError, match=r"info\.json.*--set-aside dataset"), working_on(folder) as study:
        study_status(study)
    (tmp_path / "elsewhere").rename(folder / "dataset")
    with working_on(folder) as study:
        assert [stage.done for stage in study_status(study)[:3]] == [6, 1, 4]


def test_a_round_that_was_stopped_in_format_1_goes_on_with_its_last_trial(tmp_path):
    folder = finished_study(tmp_path / "study")
    trigger = "DROP TRIGGER scores_are_never_removed"
    in_format_1(folder, f"{trigger}; DELETE FROM scores WHERE trial = 4")
    with working_on(folder) as study:
        assert [stage.done for stage in study_status(study)[:3]] == [6, 1, 3]
        assert open_question(study, planned_names(study)).trial == 4


def test_a_study_with_an_option_that_runs_code_opens_but_is_not_trained(tmp_path):
    folder = finished_study(tmp_path / "study")
    edit_study(folder, "[plan]", 'options = { "env.hub_path" = "someone/env" }\n[plan]')
    with working_on(folder) as study:
        [run] = untrained_runs(study)
        with pytest.raises(UserError, match="could run code"):
            train_run(run_spec(study, run), lambda _: None)


def test_format_2_gets_its_look_and_none_of_the_steps_for_format_1(tmp_path):
    folder = shutil.copytree(FOLDERS / "2", tmp_path / "study")
    edit_study(folder, "[plan]", '[policies.theirs]\ncheckpoint = "elsewhere"\n[plan]')
    assert not Study(folder).ledger.looks.last_trials()
    (folder / "report").mkdir()
    (folder / "report/summary.json").write_text("{}")
    with working_on(folder) as study:
        assert study.ledger.looks.last_trials() == [4]
        assert study.ledger.training_sets.get("elsewhere") is None


@pytest.mark.parametrize(
    ("sheet", "look"), [("note,trial\r\n,2\r\n,1\r\n", 2), ("note;trial\n;2\n", 4), ("note,trial\n2\n", 4)]
)
def test_trials_that_ran_after_an_older_report_are_not_part_of_its_look(tmp_path, sheet, look):
    folder = shutil.copytree(FOLDERS / "2", tmp_path / "study")
    (folder / "report").mkdir()
    (folder / "report/summary.json").write_text("{}")
    (folder / "report/trials.csv").write_text(sheet, newline="")
    assert Study(folder).ledger.looks.last_trials() == [look]


def test_format_3_keeps_its_ratings_and_its_look():
    study = Study(FOLDERS / "3")
    assert trial_table(study, plan_trials(study))["rating.second"].count() == 2
    assert study.ledger.looks.last_trials() == [4] and len(study.ledger.setups.of(1)) == 1


def test_format_2_opens_after_a_kill_during_an_edit(tmp_path):
    folder = shutil.copytree(FOLDERS / "2", tmp_path / "study")
    (folder / ".edit-2").mkdir()
    with working_on(folder) as study:
        assert [stage.done for stage in study_status(study)[:3]] == [6, 1, 4]
