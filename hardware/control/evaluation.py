"""Trials that the simulator runs and judges, with nobody at the table."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing

import torch

from hardware.control.batched import Batches
from hardware.control.policies import Policies
from hardware.control.recording import SIMULATED_EPISODES_A_COMMIT
from hardware.control.rollout import Rollout
from hardware.control.trial_runner import TrialRunner, Verdict
from hardware.robots.rig import Observation, Rig
from hardware.safety.faults import RigError
from pairlab.errors import UserError
from pairlab.evaluation.planned import PlannedTrial
from pairlab.evaluation.queue import foreseeable_trials, in_running_order, trial_queue
from pairlab.evaluation.scores import Answer
from pairlab.store.folder import Study


def evaluate_unattended(
    study: Study, rig: Rig, planned_trials: Sequence[PlannedTrial], on_trial: Callable[[], None]
) -> None:
    """Each score is kept at once. The videos are kept in batches, so a kill can cost the last few."""
    torch.set_num_threads(1)  # more threads gain little at this size, and collapse beside any other load
    planned_trials = in_running_order(study, planned_trials)
    with (
        closing(TrialRunner(study, rig)) as runner,
        closing(Policies(study, rig, (planned.checkpoint for planned in planned_trials))) as policies,
        closing(Batches(study, policies, foreseeable_trials(study, planned_trials))) as batches,
    ):
        for planned in trial_queue(study, planned_trials):
            _run(study, rig, planned, batches, runner)
            on_trial()
            if runner.unsaved >= SIMULATED_EPISODES_A_COMMIT:
                runner.save()
        runner.save()
        runner.saved.result()


def _run(study: Study, rig: Rig, planned: PlannedTrial, batches: Batches, runner: TrialRunner) -> None:
    frames: Iterable[Observation]
    if played := batches.take(planned):
        rollout, frames = played.rollout, played.frames
    else:
        rig.place(planned.placement, study.scenes.of(planned.placement))
        rollout = Rollout(study, rig, planned)
        frames = rollout.frames(batches.driver)

    def judge() -> Verdict:
        if isinstance(rollout.halt, RigError):
            raise UserError(f"Policy {planned.checkpoint.policy!r} gave no action: {rollout.halt.__cause__}")
        stage, mistakes = (played.stage, played.mistakes) if played else (rig.stage(), rig.mistakes())
        return Answer(reached=stage or "none", tags=", ".join(mistakes), scorer="simulator"), "simulator"

    runner.run(rollout, frames, judge)
    if played:
        played.frames.clear()  # a halt's traceback would keep them
