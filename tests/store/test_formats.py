"""A study folder in each released format opens whole. Never rewrite one; add one for a new format."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.results import trial_table
from pairlab.evaluation.rollouts import trial_clips
from pairlab.store.folder import Study, working_on
from pairlab.store.ledger import FORMAT_VERSION
from pairlab.study.status import study_status
from tests.support.damage import contents, finished_study
from tests.support.studies import write_study

FOLDERS = Path(__file__).with_name("formats")


@pytest.mark.parametrize("version", sorted(path.name for path in FOLDERS.iterdir()))
def test_nothing_is_lost_or_asked_for_again(version, tmp_path):
    with working_on(shutil.copytree(FOLDERS / str(version), tmp_path / "study")) as study:
        counts = [(stage.done, stage.total) for stage in study_status(study)[:3]]
        trials = trial_table(study, plan_trials(study))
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
        assert schema(study.ledger) == schema(new.ledger) == tables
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
migration.STEPS.append(step)
folder.Study(sys.argv[1]).ledger.create()
"""
    before = contents(folder := finished_study(tmp_path / "study"))
    assert subprocess.run([sys.executable, "-c", killed, folder]).returncode == 9
    assert contents(folder) != before
    assert Study(folder).ledger.format == 1
    assert contents(folder) == before
    with working_on(folder) as study:
        assert all(stage.finished for stage in study_status(study)[:3])
