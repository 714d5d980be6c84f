"""The two studies, and shortcuts through the work that would take hours: most runs and most trials."""

import random
import shutil
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from pairlab.design.placement import PLACEMENT
from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.queue import open_trials
from pairlab.evaluation.scores import Answer, add_score
from pairlab.evaluation.trials import Sitting
from pairlab.sources import MANIFEST_FILE, weights_digest
from pairlab.stages import STAGES
from pairlab.store.folder import Study, working_on
from pairlab.training.run import train_run
from pairlab.training.runs import record_run, run_spec, untrained_runs

TRIALS_LEFT = 25
MORE_EPISODES = '[designs.more]\nstrategy = "random"\npairs = 25\ndemonstrations = 1\nscatter = true\n'
TEMPLATE = """\
title = "Benchmark"
task = "Put the cube in the cup"
rig = {{ kind = "sim", fps = 10, cameras.front = {{ height = 32, width = 48 }} }}
targets = {{ name = "cube", positions = {{ {targets} }} }}
goals = {{ name = "cup", positions = {{ {goals} }} }}
designs.searched = {{ strategy = "optimal", pairs = {pairs} }}
training.seeds = {seeds}
policies.a = {{ recipe = "act-positions", steps = 20 }}
policies.b = {{ recipe = "act-positions", steps = 21 }}
policies.c = {{ recipe = "act-positions", steps = 22 }}

[plan]
trials = 3334
seconds = 2
"""


@dataclass(frozen=True)
class Size:
    rows: int
    columns: int
    """Of each factor's grid of positions."""
    pairs: int
    seeds: int

    def write(self, folder: Path) -> None:
        def grid(letter: str, least_y: float) -> str:
            places = product(range(self.rows), range(self.columns))
            return ", ".join(
                f"{letter}{number} = [{0.15 + 0.1 * row / (self.rows - 1):.4f}, "
                f"{least_y + 0.1 * column / (self.columns - 1):.4f}]"
                for number, (row, column) in enumerate(places, 1)
            )

        levels = {"targets": grid("T", 0.04), "goals": grid("G", -0.15)}
        folder.mkdir(parents=True)
        text = TEMPLATE.format(**levels, pairs=self.pairs, seeds=list(range(self.seeds)))
        (folder / "study.toml").write_text(text)


SIZES = {"reference": Size(3, 3, pairs=25, seeds=1), "tenfold": Size(5, 6, pairs=250, seeds=10)}


def add_to_settings(folder: Path, text: str) -> None:
    with (folder / "study.toml").open("a") as settings:
        settings.write(text)


def train_all_but_one(folder: Path) -> None:
    """One run is trained, and the others get copies of its checkpoint."""
    with working_on(folder) as study:
        *runs, _ = untrained_runs(study)
        [trained] = train_run(run_spec(study, runs[0]), lambda _: None)
        for number, run in enumerate(runs):
            if run is not runs[0]:
                shutil.copytree(study.runs / runs[0].id, study.runs / run.id)
            model = study.runs / run.id / trained.checkpoint
            with (model / "config.json").open("a") as config:
                config.write(" " * number)  # for an id of its own
            manifest = trained.model_copy(update={"id": weights_digest(model), "step": run.recipe.steps})
            (model / MANIFEST_FILE).write_text(manifest.model_dump_json())
            record_run(study, run, [manifest])


def score_all_but_the_last(folder: Path) -> None:
    """With random stages, in one transaction. The trials that are left belong to one checkpoint."""
    study, chance = Study(folder), random.Random(0)
    planned_trials = sorted(
        open_trials(study, plan_trials(study)), key=lambda planned: str(planned.checkpoint.folder)
    )
    answers = [Answer(reached=stage, scorer="simulator") for stage in STAGES]
    Sitting(study).record_trial(planned_trials[0], (answers[0], "simulator"), seconds=2)
    like_the_first = """
        INSERT INTO trials (slot, checkpoint, placement, plan, round, sitting, seconds, ran_at)
        SELECT ?, ?, ?, plan, round, sitting, seconds, ran_at FROM trials WHERE trial = 1 RETURNING trial
    """
    with study.ledger.transaction() as ledger:
        for planned in planned_trials[1:-TRIALS_LEFT]:
            own = planned.id, planned.checkpoint.manifest.id, PLACEMENT.dump_json(planned.placement).decode()
            [trial] = ledger.execute(like_the_first, own).fetchone()
            add_score(study, trial, chance.choice(answers), "simulator")
