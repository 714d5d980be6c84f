"""Trials in the ledger."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pairlab.design.placement import PLACEMENT
from pairlab.evaluation.planned import PlannedTrial
from pairlab.evaluation.plans import lock_plan
from pairlab.evaluation.scores import Answer, Source, add_score
from pairlab.evaluation.setups import Table, note_setup, policies_of, table_of
from pairlab.store.folder import Study
from pairlab.training.runs import keep_training_sets


@dataclass
class Sitting:
    """One unbroken stretch of trials. It enters the ledger with its first."""

    study: Study
    taught: Callable[[], Mapping[str, Any]] = dict
    """Gives the poses that the rig moves by."""
    _numbers: dict[str, int] | None = None
    _table: Table | None = None

    def __post_init__(self) -> None:
        self._policies = policies_of(self.study)

    def record_trial(
        self, planned: PlannedTrial, scored: tuple[Answer, Source] | None, **measured: object
    ) -> int:
        """Return the trial's number. Unless `scored`, it waits. `measured` are columns, such as `seconds`."""
        ledger = self.study.ledger
        with ledger.transaction():
            if not self._numbers:
                ledger.edits.set_basis(self.study.settings)
            numbers = self._numbers or {
                "sitting": ledger.trials.begin_sitting(),
                "plan": lock_plan(self.study),
                "round": ledger.rounds.open(planned.round, planned.members),
            }
            if (table := table_of(self.study, self.taught())) != self._table:
                note_setup(self.study, numbers["round"], self._policies, table)
            trial = ledger.trials.add(
                planned=planned.id,
                checkpoint=planned.checkpoint.manifest.id,
                placement=PLACEMENT.dump_json(planned.placement).decode(),
                **numbers | measured,
            )
            keep_training_sets(self.study, [planned.checkpoint])
            if scored:
                add_score(self.study, trial, *scored)
        self._numbers, self._table = numbers, table
        return trial
