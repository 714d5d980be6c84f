"""Carrying an edit out on the ledger, the datasets and study.toml, all at once or not at all."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pairlab.config.parsing import STUDY_FILE, parse_settings
from pairlab.damage import DamageError
from pairlab.dataset.adoption.corrections import corrections_after
from pairlab.dataset.adoption.labels import label_columns
from pairlab.dataset.demonstrations import Snapshot
from pairlab.design.placement import PLACEMENT
from pairlab.editing.dataset_files import Files, with_labels, with_level_renamed
from pairlab.editing.ledger_rows import restate_rows
from pairlab.editing.requests import worked_under
from pairlab.editing.study_file import corrected
from pairlab.errors import UserError
from pairlab.store.datasets.store import DatasetStore, rewriting
from pairlab.store.folder import Study, holding
from pairlab.store.identities import restatement
from pairlab.store.staging import CORRECTIONS_FILE, finish_edit, stage
from pairlab.store.tables.edits import Edit, Move, Rename
from pairlab.study.costs import Cost, Work, work_of


@contextmanager
def editing(folder: Path) -> Iterator[Study]:
    """The study, held against other commands and against the table's process, which knows the old names."""
    with holding(folder) as study:
        if study.console_is_open():
            raise UserError("This study's console is open. End its sitting and put the arm away first.")
        yield study


def cost_of_edit(study: Study, edit: Edit) -> Cost:
    """It also refuses an edit that would leave the study invalid."""
    _study_file(study, edit)
    before = _work(Snapshot(study, worked_under(study)))
    with study.ledger.rehearsal():
        return before.lost_in(_work(restate_rows(study, edit)))


def apply_edit(study: Study, edit: Edit) -> None:
    """Afterwards `study` has the new settings."""
    text = _study_file(study, edit)
    with study.ledger.rehearsal():
        rewrites = _dataset_files(restate_rows(study, edit), edit)
    try:
        for store, files in rewrites.items():
            draft = store.open_rewrite()
            for name, content in files:
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_bytes(content)
        corrections = corrections_after(study, edit)
        stage(
            study.folder,
            study.ledger,
            {STUDY_FILE: text} | ({CORRECTIONS_FILE: corrections} if corrections else {}),
        )
        with rewriting(study.ledger, *rewrites):
            restate_rows(study, edit)
    finally:
        for store in rewrites:
            store.recover()
        finish_edit(study.folder, study.ledger)
    study.use(parse_settings(text.decode("utf-8-sig")))


def _work(study: Study) -> Work:
    try:
        return work_of(study)
    except DamageError:
        raise
    except UserError:  # such as a named checkpoint that has gone, which need not stop a correction
        return Work()


def _study_file(study: Study, edit: Edit) -> bytes:
    content, settings = (study.folder / STUDY_FILE).read_bytes(), study.settings
    factors = settings.matrix.factors
    text = corrected(content.decode("utf-8-sig"), edit, list(factors))
    if isinstance(edit, Move):  # study.toml may have any position by now
        edit = replace(edit, old=factors[edit.factor].positions.get(edit.level, edit.old))
    if parse_settings(text).model_dump() != restatement(edit, settings)(settings).model_dump():
        raise UserError(f"Make this change in {STUDY_FILE} by hand, and give the same command again.")
    return (codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b"") + text.encode()


def _dataset_files(after: Study, edit: Edit) -> dict[DatasetStore, Files]:
    """Each is read when it is asked for. A rollout keeps the instruction that its policy was given."""
    rewrites: dict[DatasetStore, Files] = {}
    if not isinstance(edit, Move) and (count := after.dataset.episode_count()):
        conditions = [
            PLACEMENT.validate_json(row.placement).condition for row in after.ledger.episodes.all()[:count]
        ]
        labels = dict(zip(label_columns(after.settings.matrix), zip(*conditions, strict=True), strict=True))
        instructions = list(map(after.settings.instruction, conditions))
        rewrites[after.dataset] = with_labels(after.dataset.root, labels, instructions)
    if isinstance(edit, Rename) and (rollouts := after.rollout_dataset).episode_count():
        rewrites[rollouts] = with_level_renamed(rollouts.root, f"placement.{edit.factor}", edit.old, edit.new)
    return rewrites
