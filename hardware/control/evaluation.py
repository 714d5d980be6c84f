"""Trials that the simulator runs and judges, with nobody at the table."""

from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import chain, islice

import torch

from hardware.control.batched import Batches
from hardware.control.policies import Policies
from hardware.control.recording import SIMULATED_EPISODES_A_COMMIT
from hardware.control.rollout import Rollout, rollout_dataset, trial_label
from hardware.robots.rig import Rig
from hardware.safety.faults import RigError
from pairlab.dataset.episode import Episode
from pairlab.dataset.writer import DraftWriter
from pairlab.errors import UserError
from pairlab.evaluation.planned import PlannedTrial
from pairlab.evaluation.queue import in_running_order, open_trials, trial_queue
from pairlab.evaluation.rollouts import commit_rollouts
from pairlab.evaluation.scores import Answer
from pairlab.evaluation.trials import Sitting
from pairlab.stages import Stage
from pairlab.store.folder import Study


def evaluate_unattended(
    study: Study, rig: Rig, planned_trials: Sequence[PlannedTrial], on_trial: Callable[[], None]
) -> None:
    """Each score is kept at once. The videos are kept in batches, so a kill can cost the last few."""
    torch.set_num_threads(1)  # more threads gain little at this size, and collapse beside any other load
    planned_trials = in_running_order(study, planned_trials)
    sitting, queue = Sitting(study), trial_queue(study, planned_trials)
    study.rollout_dataset.recover()
    with (
        closing(Policies(study, rig, (planned.checkpoint for planned in planned_trials))) as policies,
        closing(Batches(study, policies, open_trials(study, planned_trials))) as batches,
    ):
        for first in queue:
            writer, trials = DraftWriter(study.rollout_dataset, **rollout_dataset(study, rig)), {}
            try:
                for planned in chain([first], islice(queue, SIMULATED_EPISODES_A_COMMIT - 1)):
                    episode, rollout, stage = _film(study, rig, planned, batches, writer)
                    answer = Answer(reached=stage or "none", scorer="simulator")
                    trial = sitting.record_trial(planned, (answer, "simulator"), **rollout.measured())
                    if episode:
                        trials[episode.index] = trial
                    on_trial()
            finally:
                writer.finish()
            commit_rollouts(study, trials)


def _film(
    study: Study, rig: Rig, planned: PlannedTrial, batches: Batches, writer: DraftWriter
) -> tuple[Episode | None, Rollout, Stage | None]:
    number, task = study.ledger.trials.next_number(), study.settings.task
    if played := batches.take(planned):
        frames = (frame | trial_label(number) for frame in played.frames)
        episode = writer.add_if_moving(frames, planned.placement, task=task)
        played.frames.clear()  # a halt's traceback would keep them
        return episode, played.rollout, played.stage
    rig.place(planned.placement)
    rollout = Rollout(study, rig, planned, number)
    episode = writer.add_if_moving(rollout.frames(batches.driver), planned.placement, task=task)
    if isinstance(rollout.halt, RigError):
        raise UserError(f"Policy {planned.checkpoint.policy!r} gave no action: {rollout.halt.__cause__}")
    return episode, rollout, rig.stage()
