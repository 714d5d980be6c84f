"""Studies with a real dataset and no videos, whose runs and trials are on paper."""

import shlex
from dataclasses import replace

import numpy as np
import pyarrow.dataset
import pyarrow.parquet as pq

from deployments.cli import app
from pairlab.dataset.demonstrations import commit_episodes, missing_demonstrations
from pairlab.evaluation.planned import plan_trials
from pairlab.store.folder import Study, working_on
from pairlab.training.runs import planned_runs
from tests.support.paper import carry_out

THREE_FACTORS = """\
# A comment about the study
title = "Three factors"
task = "Put the {object} in the cup"  # what the policies are told

[rig]
kind = "so101"
fps = 10
cameras.front = { height = 32, width = 48 }

[targets]
name = "cube"

[targets.positions]
T1 = [0.22, 0.11]  # by the lamp
T2 = [0.18, 0.07]
T3 = [0.15, 0.12]

[goals]
name = "cup"
positions = { G1 = [0.22, -0.08], G2 = [0.18, -0.12] }

[factors.object]
levels = ["red cube", "sponge"]

[pairs]
forbidden = [["T3", "G2", "sponge"]]  # out of reach

[designs.some]
strategy = "random"
pairs = 6
demonstrations = 1

[policies.act]
recipe = "act"
backbone = "lab/resnet"

[plan]
pairs = "all"
"""
WITH_A_VLA = THREE_FACTORS.replace("[plan]", '[policies.vla]\nrecipe = "multi_task_dit"\n\n[plan]')


def record(folder, *, adopted=False):
    """Give how many demonstrations were missing."""
    from pairlab.dataset.writer import DraftWriter

    with working_on(folder) as study:
        if missing := missing_demonstrations(study):
            features = {"action": {"dtype": "float32", "shape": (2,), "names": None}}
            writer = DraftWriter(
                study.dataset, study.settings.matrix, fps=10, features=features, robot_type="test"
            )
            episodes = []
            for number, placement in enumerate(missing, study.dataset.episode_count()):
                frames = [{"action": np.array([number, frame], np.float32)} for frame in range(2)]
                episode = writer.add(frames, placement, task=study.settings.instruction(placement.condition))
                episodes.append(replace(episode, origin=f"theirs#{number}" if adopted else None))
            writer.finish()
            commit_episodes(study, episodes)
    return len(missing)


def finish(folder, *, adopted=False):
    """Give how many episodes, runs and trials were left."""
    return record(folder, adopted=adopted), *carry_out(folder)[1:]


def command(*arguments):
    """In this process, so that a mistake is raised."""
    app(list(map(str, arguments)), exit_on_error=False, result_action="return_value")


def edit(folder, *arguments):
    command("edit", folder, *arguments)


def follow_advice(message):
    """Run each `pairlab edit` command of a message but `accept`."""
    lines = [
        line[line.index("pairlab edit") :] for line in str(message).splitlines() if "pairlab edit" in line
    ]
    commands = [words[1:] for words in map(shlex.split, lines) if words[3] != "accept"]
    assert commands, message
    for words in commands:
        command(*words)


def ids(folder):
    study = Study(folder)
    placements = [one.id for own in study.draws.demonstrations.values() for one in own]
    trials = [(one.id, one.round, one.seed) for one in plan_trials(study)]
    return placements, study.draws.plan.id, [run.id for run in planned_runs(study)], trials


def stored_labels(root, keys):
    """Each episode's levels and then its instruction, from the dataset's own files."""
    tasks = pq.read_table(root / "meta/tasks.parquet")["task"].to_pylist()
    found = {}
    for row in pyarrow.dataset.dataset(root / "data").to_table().to_pylist():
        labels = *(row[f"placement.{key}"] for key in keys), tasks[row["task_index"]]
        assert found.setdefault(row["episode_index"], labels) == labels
    return found
