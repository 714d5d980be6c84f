"""What an edit changes in the ledger. Every id and every digest of an episode stays."""

import json
from dataclasses import replace
from typing import Any

from pairlab.dataset.demonstrations import Snapshot
from pairlab.design.matrix import Condition
from pairlab.design.placement import PLACEMENT, Placement, place
from pairlab.editing.requests import worked_under
from pairlab.errors import UserError
from pairlab.policies.manifest import training_dataset
from pairlab.store.folder import Study
from pairlab.store.identities import Restatement, restatement
from pairlab.store.tables.edits import Edit, Move, Relabel, Rename
from pairlab.training.runs import checkpoints_named_by
from pairlab.training.trained_on import trained_on


def restate_rows(study: Study, edit: Edit) -> Study:
    """Call it within a transaction. Gives the study under the settings of its work, once edited."""
    ledger, basis = study.ledger, study.ledger.edits.basis()
    before = Snapshot(study, worked_under(study))
    restate = restatement(edit, before.settings)
    after = Snapshot(before)
    after.use(restate(worked_under(study)))
    if isinstance(edit, Move) and not basis:  # no work rests on the old position, so designs use the new
        edit = replace(edit, old=edit.new)
    if isinstance(edit, Rename | Move):
        _restate_training_sets(before, restate)
        ledger.edits.restate_trials(lambda text: _as_json(restate(PLACEMENT.validate_json(text))))
        ledger.edits.restate_plans(lambda record: _planned(record, restate))
    _restate_episodes(before, after, edit, restate)
    ledger.edits.add(edit)
    if basis:
        ledger.edits.set_basis(after.settings, basis.rejected)
    return Snapshot(study, after.settings)


def _restate_episodes(before: Study, after: Study, edit: Edit, restate: Restatement) -> None:
    relabelled = set(edit.episodes) if isinstance(edit, Relabel) else ()
    for row in before.ledger.episodes.all():
        old = PLACEMENT.validate_json(row.placement)
        new = restate(old)
        if isinstance(edit, Relabel) and row.episode in relabelled:
            new = _as(edit.new, old, after)
            row = row._replace(relabelled=True)
        first = row.first_instruction or before.settings.instruction(old.condition)
        before.ledger.episodes.update(
            row._replace(
                placement=_as_json(new),
                conditions=json.dumps(json.loads(row.conditions) | {"task": after.settings.task}),
                first_instruction=None if first == after.settings.instruction(new.condition) else first,
            )
        )


def _as(condition: Condition, old: Placement, study: Study) -> Placement:
    shifts = {"target_shift": old.target_shift, "goal_shift": old.goal_shift}
    return place(study.settings.matrix, condition, old.repeat, yaw=old.target_yaw, **shifts)


def _restate_training_sets(study: Study, restate: Restatement) -> None:
    """A named checkpoint's own files keep the old names, so the ledger's copy takes their place."""
    records = {}
    for policy, recipe in study.settings.policies.items():
        if not recipe.checkpoint:
            continue
        try:
            found = [
                (named, trained_on(study, policy, named.folder, named.manifest).record)
                for named in checkpoints_named_by(study, policy)
            ]
        except UserError:  # it is refused where it is used
            continue
        for named, record in found:
            if not record or (restated := restate(record)) == record:
                continue
            dataset = None if named.manifest.trained_on else training_dataset(named.folder)
            follows = dataset is not None and dataset[0].resolve() == study.dataset.root.resolve()
            records[named.manifest.id] = (
                restated.model_copy(update={"corrected": not follows}),
                recipe.checkpoint,
            )
    for checkpoint, (record, reference) in records.items():  # last, since two policies may share one
        study.ledger.training_sets.put(checkpoint, record, in_place_of=reference)


def _planned(record: dict[str, Any], restate: Restatement) -> dict[str, Any]:
    return record | restate(PLACEMENT.validate_python(record)).fields


def _as_json(placement: Placement) -> str:
    return PLACEMENT.dump_json(placement).decode()
