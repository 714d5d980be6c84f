"""Labels that a person corrected on the labelling page, so that the same rule or sheet can be given again."""

from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from pairlab.dataset.adoption.labels import Labels
from pairlab.design.matrix import Condition
from pairlab.design.placement import PLACEMENT
from pairlab.errors import UserError
from pairlab.files import write_whole
from pairlab.store.folder import Study
from pairlab.store.identities import restatement
from pairlab.store.staging import CORRECTIONS_FILE
from pairlab.store.tables.edits import Edit, Relabel


class Correction(NamedTuple):
    episode: int
    """Its index in the source."""
    proposed: Condition
    corrected: Condition


_CORRECTIONS = TypeAdapter(set[Correction])


def record_corrections(study: Study, proposed: Labels, confirmed: Labels) -> None:
    changed = [index for index in proposed.keys() & confirmed.keys() if proposed[index] != confirmed[index]]
    if corrections := {Correction(index, proposed[index], confirmed[index]) for index in changed}:
        write_whole(_path(study), _CORRECTIONS.dump_json(_read(study) | corrections))


def with_corrections(study: Study, proposed: Labels, held: Labels) -> Labels:
    """`held` are the study's own labels. Any other contradiction of those is left in, to be refused."""
    proposed = study.identities.from_former(proposed)
    return proposed | {
        episode: corrected
        for episode, overruled, corrected in _read(study)
        if (proposed.get(episode), held.get(episode)) == (overruled, corrected)
    }


def corrections_after(study: Study, edit: Edit) -> bytes | None:
    """The file as this edit leaves it, so that it does not turn a source's own labels into contradictions."""
    corrections = restatement(edit, study.settings)(earlier := _read(study))
    for row in study.ledger.episodes.all():
        if row.origin and isinstance(edit, Relabel) and row.episode in edit.episodes:
            index, old = int(row.origin.rpartition("#")[2]), PLACEMENT.validate_json(row.placement).condition
            overruled = {old} | {
                one.proposed for one in earlier if (one.episode, one.corrected) == (index, old)
            }
            corrections = corrections | {Correction(index, one, edit.new) for one in overruled - {edit.new}}
    return None if corrections == earlier else _CORRECTIONS.dump_json(corrections)


def _read(study: Study) -> set[Correction]:
    path = _path(study)
    try:
        return _CORRECTIONS.validate_json(path.read_bytes()) if path.exists() else set()
    except ValidationError:
        raise UserError(f"{path} is damaged. Delete it: the adopted episodes keep their labels.") from None


def _path(study: Study) -> Path:
    return study.folder / CORRECTIONS_FILE
