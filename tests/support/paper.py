"""A study that exists only in its ledger, for tests of the bookkeeping."""

from itertools import islice

from pairlab.dataset.demonstrations import commit_episodes, missing_demonstrations
from pairlab.dataset.episode import Episode
from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.queue import in_running_order, trial_queue
from pairlab.evaluation.scores import Answer
from pairlab.evaluation.trials import Sitting
from pairlab.policies.manifest import Manifest
from pairlab.store.folder import Study, working_on
from pairlab.training.runs import record_run, untrained_runs
from tests.support.damage import INFO, info_text
from tests.support.studies import TINY

EIGHT_PAIRS = TINY.replace("T2 = [0.18, 0.07]", "T2 = [0.18, 0.07], T3 = [0.15, 0.07], T4 = [0.15, 0.12]")


def carry_out(folder, reached=lambda planned: "place", trials=None):
    """Do on paper all that is left. Give how many episodes, runs and trials that took."""
    with working_on(folder) as study:
        first = study.dataset.episode_count()
        episodes = [
            Episode(first + n, one, 50, one.id) for n, one in enumerate(missing_demonstrations(study))
        ]
        if episodes:
            (study.dataset.draft / "meta").mkdir(parents=True)
            (study.dataset.draft / INFO).write_text(info_text(first + len(episodes)))
            commit_episodes(study, episodes)
        runs = untrained_runs(study)
        for run in runs:
            (study.runs / run.id).mkdir(parents=True)
            preset = run.recipe.resolved()
            manifest = Manifest(checkpoint=".", id=run.id, policy_type=preset.policy_type, step=preset.steps)
            record_run(study, run, [manifest])
        sitting, done = Sitting(Study(folder)), 0
        for planned in islice(trial_queue(study, in_running_order(study, plan_trials(study))), trials):
            sitting.record_trial(planned, (Answer(reached=reached(planned)), "simulator"), seconds=5)
            done += 1
    return len(episodes), len(runs), done
