"""Small runs train side by side on a CPU."""

import json
import signal

import psutil
import pytest

from pairlab.config.recipe import Recipe
from pairlab.machine import visible_gpus
from pairlab.store.folder import Study
from pairlab.training.parallel_jobs import parallel_jobs_for
from pairlab.training.runs import untrained_runs
from tests.support.studies import edit_study, start
from tests.support.waiting import wait_until

pytestmark = pytest.mark.skipif(bool(visible_gpus()), reason="with a GPU, runs take turns")


@pytest.mark.parametrize(
    ("cores", "recipes", "expected"),
    [
        (2, ["act-small"] * 3, (2, 1)),
        (8, ["act-small", "act-positions"], (2, 4)),
        (8, ["act-small"], (1, None)),
        (8, ["act-small", "pi05"], (1, None)),
        (1, ["act-small"] * 3, (1, None)),
    ],
)
def test_only_small_runs_share_the_cores(cores, recipes, expected, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", str(cores))
    assert parallel_jobs_for([Recipe(recipe=name) for name in recipes]) == expected


@pytest.mark.slow
def test_one_run_ends_beside_another_and_ctrl_c_stops_the_rest(trained_study, prefect):
    edit_study(
        trained_study, "steps = 20", 'steps = 900_000\n[policies.short]\nrecipe = "act-positions"\nsteps = 5'
    )
    study = Study(trained_study)
    endless, _ = untrained_runs(study)
    with start("train", trained_study, env=prefect.env | {"OMP_NUM_THREADS": "2"}) as command:
        wait_until(lambda: untrained_runs(study) == [endless], every=0.3)
        trainers = psutil.Process(command.pid).children()
        command.send_signal(signal.SIGINT)
        assert command.wait(60) == 130
        assert "Traceback" not in command.stdout.read()
    assert trainers and not any(trainer.is_running() for trainer in trainers)
    assert json.loads((study.runs / endless.id / "run.json").read_text())["threads"] == 1
    assert not [run for run in prefect.runs(flow="train-run")[:2] if run["state_type"] == "RUNNING"]
