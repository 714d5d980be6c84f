"""A study folder in each released format opens whole. Never rewrite one; add one for a new format."""

import shutil
from pathlib import Path

import pytest

from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.results import trial_table
from pairlab.evaluation.rollouts import trial_clips
from pairlab.store.folder import working_on
from pairlab.store.ledger import FORMAT_VERSION
from pairlab.study.status import study_status

FOLDERS = Path(__file__).with_name("formats")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_nothing_is_lost_or_asked_for_again(version, tmp_path):
    with working_on(shutil.copytree(FOLDERS / str(version), tmp_path / "study")) as study:
        counts = [(stage.done, stage.total) for stage in study_status(study)[:3]]
        trials = trial_table(study, plan_trials(study))
    assert counts == [(6, 6), (1, 1), (4, 4)]
    assert trials.groupby("split")["score"].agg(list).to_dict() == {"seen": [1, 1, 1], "novel": [1]}
    assert len(trial_clips(study)) == 4
