"""`kill -9` in each stage of `pairlab run`, with its own Prefect server, and then the same command again."""

import random
import sqlite3
import time
from contextlib import closing

import pandas as pd
import pytest

from pairlab.dataset.demonstrations import recorded_episodes, wanted_demonstrations
from pairlab.store.folder import Study
from tests.support.loopback import loopback_only
from tests.support.processes import kill_and_see_its_children_go
from tests.support.studies import TINY, pairlab, start, write_study
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow
STUDY = (
    TINY.replace("demonstrations = 2", "demonstrations = 12")
    .replace("steps = 20", "steps = 200\ncheckpoints = 2\nbatch_size = 8")
    .replace("seconds = 2", "seconds = 3\nrepeats = 4")
)
EPISODES, TRIALS = 36, 32


def count(study, table):
    return len(study.ledger.read(f"SELECT 1 FROM {table}"))


MOMENTS = {
    "record": lambda study: study.dataset.episode_count() and study.dataset.draft.exists(),
    "train": lambda study: any(study.runs.glob("*/checkpoints/*100")),
    "evaluate": lambda study: count(study, "trials") >= 5,
    "report": lambda study: count(study, "scores") == TRIALS,
}


def test_a_study_killed_in_each_stage_finishes_whole(tmp_path, request):
    from lerobot.datasets import LeRobotDataset

    home, folder = tmp_path / "home", write_study(tmp_path / "mon étude", STUDY)
    (tmp_path / "tasks.py").write_text("raise SystemExit('the tasks of somebody else')")
    watched, tries_beyond_loopback = loopback_only(tmp_path / "watch")
    options = {"cwd": tmp_path, "env": {"PREFECT_HOME": str(home), "PREFECT_API_URL": "", **watched}}
    study, chance = Study(folder), random.Random(0)
    for _ in range(4 if request.config.getoption("--full-drills") else 0):
        with start("run", folder, **options) as command:
            time.sleep(chance.uniform(0.5, 10))
            kill_and_see_its_children_go(command)

    for stage, has_come in MOMENTS.items():
        with start("run", folder, **options) as command:
            wait_until(lambda c=command, due=has_come: c.poll() is not None or due(study), 300, every=0.02)
            assert command.poll() is None, command.stdout.read()
            assert kill_and_see_its_children_go(command) == (2 if stage == "train" else 1)
            assert "INFO" not in command.stdout.read()
        assert not (study.report / "index.html").exists()
        assert LeRobotDataset("a/b", root=study.dataset.root).num_episodes == study.dataset.episode_count()

    assert pairlab("run", folder, **options).splitlines()[-1] == f"Report: {study.report / 'index.html'}"
    assert recorded_episodes(study).keys() == wanted_demonstrations(study).keys()
    frames = pd.read_parquet(study.dataset.root / "data")
    assert frames["index"].tolist() == list(range(50 * EPISODES))
    labels = frames.groupby("episode_index")[["placement.target", "placement.goal"]].first()
    for episode in recorded_episodes(study).values():
        assert tuple(labels.loc[episode.index]) == episode.placement.condition
    counts = [count(study, table) for table in ("episodes", "checkpoints", "trials", "scores")]
    assert counts == [EPISODES, 2, TRIALS, TRIALS]
    trials = pd.read_csv(study.report / "trials.csv")
    assert len(trials) == len(trials.groupby(["checkpoint", "placement"])) == TRIALS

    assert not home.exists()
    assert not tries_beyond_loopback.read_text()
    with closing(sqlite3.connect(folder / ".server/prefect.db")) as history:
        query = "SELECT state_type FROM flow_run WHERE parent_task_run_id IS NULL ORDER BY created"
        states = [state for (state,) in history.execute(query)]
    assert states[-5:] == [*["CRASHED"] * 4, "COMPLETED"]
