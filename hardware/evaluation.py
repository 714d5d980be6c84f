"""Trials, from a checkpoint through the rig into the ledger."""

from functools import lru_cache, partial
from pathlib import Path

from pairlab.training.policy import LoadedPolicy, load_policy
from PIL import Image

from hardware.loop import roll_out
from hardware.rig import Rig
from pairlab.naming import seed_from
from pairlab.study.folder import Study
from pairlab.study.slots import Slot
from pairlab.study.trials import Score, Sitting


class Evaluator:
    def __init__(self, study: Study, rig: Rig) -> None:
        self._study = study
        self._rig = rig
        self._sitting = Sitting(study)
        self._policy = lru_cache(None if study.settings.policies_take_turns else 1)(self._load)

    def run_trial(self, slot: Slot) -> int:
        """Return the trial's number. The simulator scores it at once, unless an operator is to."""
        settings = self._study.settings
        policy = self._policy(slot.checkpoint.folder, slot.checkpoint.policy)
        self._rig.place(slot.placement)
        policy.reset(seed_from(slot.placement.id))
        outcome = roll_out(self._rig, partial(policy.act, task=settings.task), seconds=settings.plan.seconds)
        if settings.scorer == "simulator":
            score = Score(scorer="simulator", stage=outcome.stage)
        else:
            score = None
            self._study.rollouts.mkdir(exist_ok=True)
            Image.fromarray(self._rig.picture()).save(self._study.last_frame(slot.id), quality=85)
        return self._sitting.record_trial(slot, seconds=outcome.seconds, remark=outcome.note, score=score)

    def _load(self, folder: Path, policy: str) -> LoadedPolicy:
        return load_policy(folder, self._study.settings.policies[policy].cameras)
