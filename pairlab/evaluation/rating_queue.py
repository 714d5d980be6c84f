"""The clips that wait for one rater, in a random order and under names that tell nothing of their trials."""

from dataclasses import dataclass

from pairlab.dataset.clips import Clip
from pairlab.design.matrix import Condition
from pairlab.errors import UserError
from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.ratings import CANNOT_RATE, ON_PAGE, rater_name
from pairlab.evaluation.rollouts import trial_clips
from pairlab.evaluation.scores import DIRECT_SCORES
from pairlab.naming import digest
from pairlab.store.database import now
from pairlab.store.folder import Study
from pairlab.store.tables.ratings import WITHDRAWN, RatingRow


@dataclass(frozen=True)
class BlindTrial:
    alias: str
    """All that the rater's browser learns of which trial this is."""
    trial: int
    condition: Condition
    clips: list[Clip]


class RatingQueue:
    """The plan's filmed trials that are not void, as of now: later ones would come in the order of running.

    `key` draws the order and the aliases, so the rater must never get it.
    """

    def __init__(self, study: Study, rater: str, key: str) -> None:
        self._study, self.rater = study, rater_name(study, rater)
        conditions = {
            planned.id: planned.placement.condition
            for planned in plan_trials(study)
            if not planned.checkpoint.comparator
        }
        clips = trial_clips(study)
        counting = [row for row in study.ledger.trials.all() if row.planned in conditions and not row.void]
        filmed = {digest(key, row.trial): row for row in counting if clips.get(row.trial)}
        self.trials = {
            alias: BlindTrial(alias, row.trial, conditions[row.planned], list(clips[row.trial].values()))
            for alias, row in sorted(filmed.items())
        }
        self.unfilmed = len(counting) - len(filmed)
        self.scorers = {row.scorer for row in counting if row.scorer}
        self.given: dict[str, str] = {}
        """The answers since the queue was opened, by alias. Only those can be taken back."""

    def waiting(self) -> list[BlindTrial]:
        rated = {
            row.trial for row in self._study.ledger.ratings.standing().values() if row.rater == self.rater
        }
        return [one for one in self.trials.values() if one.trial not in rated]

    def rate(self, alias: str, reached: str, note: str = "") -> bool:
        """Store a stage, a score or `CANNOT_RATE`. False if the clip has a rating, as from another tab."""
        is_stage = reached in self._study.settings.plan.rubric
        if alias not in self.trials or not (is_stage or reached in (*DIRECT_SCORES, CANNOT_RATE)):
            raise UserError("This page is out of date. Reload it.")
        stage, score = reached if is_stage else None, float(reached) if reached in DIRECT_SCORES else None
        trial, ledger = self.trials[alias], self._study.ledger
        with ledger.transaction():
            if is_new := trial in self.waiting():
                row = RatingRow(trial.trial, self.rater, ON_PAGE, now(), stage, score, note.strip() or None)
                ledger.ratings.add(row)
                self.given[alias] = reached
        return is_new

    def undo(self, alias: str) -> None:
        with self._study.ledger.transaction():
            if alias in self.given:
                self._study.ledger.ratings.add(
                    RatingRow(self.trials[alias].trial, self.rater, WITHDRAWN, now())
                )
                del self.given[alias]
