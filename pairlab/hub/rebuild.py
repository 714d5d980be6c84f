"""A study folder, made again from what was published."""

import json
import re
import shutil
import tomllib
from collections import defaultdict
from fnmatch import fnmatchcase
from pathlib import Path

import tomli_w

from pairlab.config.hub import LABELS_FILE, REPO_ID, Pinned, Repo
from pairlab.config.parsing import STUDY_FILE, validated
from pairlab.config.study import StudySettings
from pairlab.damage import DamageError, raise_first, reading, with_fix
from pairlab.dataset.demonstrations import latest_episodes
from pairlab.errors import UserError
from pairlab.evaluation.results import study_facts
from pairlab.files import write_whole
from pairlab.hub.earlier import SUMMARY
from pairlab.hub.portable import shared_settings
from pairlab.hub.record import DESIGN_TABLES, RECORD_FILE, TRIAL_TABLES, Record, restore_rows, trial_names
from pairlab.hub.units import with_units_as_run
from pairlab.hub.vetting import vet_checkpoint, vet_settings
from pairlab.hub_client.pulling import copy_to, listing, pin, read
from pairlab.policies.checks import base_folder
from pairlab.policies.manifest import Manifest
from pairlab.sources import MANIFEST_FILE, MODEL_FILES
from pairlab.store.datasets.integrity import verify_episodes
from pairlab.store.datasets.layout import DATASET_FILES
from pairlab.store.datasets.store import DatasetStore
from pairlab.store.folder import Study
from pairlab.store.ledger import FORMAT_VERSION
from pairlab.store.parts import record_sound_parts, single_file_damage
from pairlab.store.soundness import verify_checkpoint
from pairlab.store.stored_files import LAST_FRAMES
from pairlab.training.runs import planned_runs, record_run

PUBLISHED_SUMMARY = "published-summary.json"
_MADE = ("dataset", "runs", "rollouts", "ledger.sqlite", PUBLISHED_SUMMARY, STUDY_FILE)
"""`study.toml` last: with it, the folder is a study."""
_ROLLOUT_FILES = re.compile(rf"rollouts/(dataset/({DATASET_FILES.pattern})|last-frames/\d+\.jpg)")


def rebuild_study(folder: Path, reference: str, *, with_trials: bool = True) -> Pinned:
    """`reference` is a study's repo or its dataset's, with `@revision` or without. A cut download resumes."""
    if taken := [name for name in _MADE if (folder / name).exists()]:
        raise UserError(f"{folder / taken[-1]} already exists. Name another folder.")
    published = _find(reference)
    record, settings = _read(published)
    staging = folder / f".rebuilding-{published.commit}"
    staging.mkdir(parents=True, exist_ok=True)
    try:
        with with_fix(f"Ask the owner of {published.repo} to publish again, or name an earlier @commit."):
            _restore(staging, published, record, settings, with_trials=with_trials)
    except DamageError:
        shutil.rmtree(staging)  # unlike a cut download, it is of no use to a second try
        raise
    for name in _MADE:
        if (staging / name).exists():
            (staging / name).rename(folder / name)
    shutil.rmtree(staging)
    return published


def _restore(staging: Path, published: Pinned, record: Record, settings: str, *, with_trials: bool) -> None:
    (staging / "ledger.sqlite").unlink(missing_ok=True)
    study = _with_settings(staging, settings, published)
    study.ledger.create()
    restore_rows(study, record, DESIGN_TABLES, renamed={})
    if record.dataset:
        copy_to(record.dataset, filter(DATASET_FILES.fullmatch, listing(record.dataset)), study.dataset.root)
    with reading(published.repo, RECORD_FILE):
        if record.dataset:
            _accept(study, study.dataset, record)
        study.ledger.check()
        latest_episodes(study)
        study.draws.keep()
        study.ledger.edits.set_basis(study.settings)
    if record.checkpoints:
        _restore_runs(study, record)
    if with_trials and record.names:
        study = _with_settings(staging, with_units_as_run(settings, study, record), published)
        _restore_trials(study, record, published)


def _with_settings(folder: Path, settings: str, published: Pinned) -> Study:
    (folder / STUDY_FILE).write_text(f"# Rebuilt from {published}\n{settings}", encoding="utf-8")
    return Study(folder)


def _accept(study: Study, store: DatasetStore, record: Record) -> None:
    """Give a dataset that has arrived its digests. Its owner's digests do not prove that it is harmless."""
    is_older = record.format == 1 and store is study.dataset
    verify_episodes(store.root, study.ledger.episodes.all() if is_older else None)
    store.record_digests()
    for row in study.files.rows(store.root):
        if record.files.get(row.path, row.digest) != row.digest:
            raise DamageError(f"{row.path} is not the file that was published with this study.")


def _find(reference: str) -> Pinned:
    name, _, revision = reference.partition("@")
    if not REPO_ID.fullmatch(name):
        raise UserError(
            f"{reference!r} is no Hub repo. Write owner/name-study, or owner/name-study@revision."
        )
    published = pin(Repo(id=name, kind="dataset"), revision or None)
    names = listing(published)
    if LABELS_FILE in names and not revision:
        return _find(f"{name}-study")
    if not {RECORD_FILE, STUDY_FILE} <= names.keys():
        raise UserError(
            f"{reference} holds no pairlab study. Name the repo that ends in -study; for a plain LeRobot "
            "dataset, use `pairlab adopt`."
        )
    return published


def _read(published: Pinned) -> tuple[Record, str]:
    """Only the tables that are ever published are kept: a stranger's file must not name where to push."""
    try:
        content = json.loads(read(published, RECORD_FILE))
        if content["format"] > FORMAT_VERSION:
            raise UserError(f"{published.repo} was published by a newer pairlab. Upgrade pairlab.")
        table = tomllib.loads(read(published, STUDY_FILE).decode())
        table.get("training", {}).pop("workers", None)  # format 1 published it, without its [hub]
        settings = validated(StudySettings, table, source=STUDY_FILE)
        vet_settings(settings, published.repo)
        return Record.model_validate(content), tomli_w.dumps(shared_settings(settings))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise UserError(
            f"The study in {published.repo} is damaged. Ask its owner to publish again."
        ) from None


def _restore_runs(study: Study, record: Record) -> None:
    pins = defaultdict(list)
    for one in record.checkpoints:
        pins[one.policy, one.design, one.seed].append(one.at)
    for run in {run.id: run for run in planned_runs(study)}.values():
        manifests = [
            _restore_checkpoint(at, study.runs / run.id, run.recipe.kept_steps())
            for at in pins[run.policy, run.design, run.seed]
        ]
        if sorted(one.step or 0 for one in manifests) != run.recipe.kept_steps():
            raise DamageError(f"{RECORD_FILE} does not name each checkpoint of {run} once.")
        record_run(study, run, manifests)
    trained_on = {one.policy: one.trained_on for one in record.checkpoints}
    for policy, recipe in study.settings.policies.items():
        if recipe.checkpoint:
            vet_checkpoint(folder := base_folder(recipe.checkpoint), recipe.checkpoint)
            verify_checkpoint(folder, saved_as=None)
            if learnt := trained_on.get(policy):
                study.ledger.training_sets.put(recipe.checkpoint, learnt)


def _restore_checkpoint(at: Pinned, output: Path, steps: list[int]) -> Manifest:
    content = read(at, MANIFEST_FILE)
    with reading(at.repo, MANIFEST_FILE):
        manifest = Manifest.model_validate_json(content)
        if manifest.step not in steps:
            raise ValueError(f"its run keeps no step {manifest.step}")
    manifest = manifest.model_copy(update={"checkpoint": f"checkpoints/{manifest.step:06}/pretrained_model"})
    names = [name for name in listing(at) if any(fnmatchcase(name, pattern) for pattern in MODEL_FILES)]
    copy_to(at, names, output / manifest.checkpoint)
    vet_checkpoint(output / manifest.checkpoint, at.repo)
    verify_checkpoint(output / manifest.checkpoint, saved_as=manifest.id)
    write_whole(output / manifest.checkpoint / MANIFEST_FILE, manifest.model_dump_json())
    return manifest


def _restore_trials(study: Study, record: Record, published: Pinned) -> None:
    names = trial_names(study)
    if names.keys() != record.names.keys() or len(set(names.values())) != len(set(record.names.values())):
        raise UserError(
            f"The trials in {published.repo} do not fit the plan and checkpoints as this pairlab reads them. "
            "Use the pairlab version on its card, or add --without-trials."
        )
    restore_rows(
        study, record, TRIAL_TABLES, renamed={record.names[key]: name for key, name in names.items()}
    )
    study.ledger.looks.add(study.ledger.trials.next_number() - 1)  # its results are public
    copy_to(published, filter(_ROLLOUT_FILES.fullmatch, files := listing(published)), study.folder)
    if "report/clips.html" in files or study.rollout_dataset.root.exists():  # or the owner had no videos
        _accept(study, study.rollout_dataset, record)
    raise_first(single_file_damage(study.files, LAST_FRAMES))
    record_sound_parts(study.files)
    with reading(published.repo, RECORD_FILE):
        if misfits := study.ledger.trials.at_other_stages(study.settings.plan.stage_by_any_name):
            raise ValueError(f"a trial is scored at a stage that the plan lacks: {misfits[0]}")
        study_facts(study)
    with reading(published.repo, SUMMARY):
        json.loads(read(published, SUMMARY))
    (study.folder / PUBLISHED_SUMMARY).write_bytes(read(published, SUMMARY))
