"""What each stage must find whole before it begins, and what `pairlab check` looks at."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from pairlab.damage import DamageError, raise_first
from pairlab.errors import UserError
from pairlab.evaluation.best import comparators
from pairlab.store.folder import Study
from pairlab.store.parts import checkpoint_damage, single_file_damage
from pairlab.store.stored_files import LAST_FRAMES, TAUGHT
from pairlab.training.runs import finished_runs, planned_runs


def verify_sizes(study: Study) -> None:
    """That the work which `status` counts is still there. It reads no large file."""
    if not study.ledger.path.exists():
        study.rollout_dataset.info()
    raise_first(chain(study.dataset.damage(quick=True), _checkpoint_damage(study, quick=True)))


def verify_counted_work(study: Study, command: str) -> None:
    """Before a command takes its stage for finished. A report reads no video and no weights."""
    if command == "train":
        verify_checkpoints(study)
    if command != "report":
        verify_sizes(study)
    elif not study.ledger.path.exists():
        study.rollout_dataset.info()


def verify_for_recording(study: Study) -> None:
    study.dataset.check()
    raise_first(single_file_damage(study.files, TAUGHT))


def verify_checkpoints(study: Study) -> None:
    """Those that the study trained and still asks for."""
    raise_first(_checkpoint_damage(study))


def verify_for_trials(study: Study) -> None:
    study.rollout_dataset.check()
    verify_checkpoints(study)
    raise_first(chain.from_iterable(checkpoint_damage(study.files, one.folder) for one in comparators(study)))
    raise_first(single_file_damage(study.files, TAUGHT))


def all_damage(study: Study) -> Iterator[DamageError]:
    study.ledger.check()
    yield from study.dataset.damage()
    yield from study.rollout_dataset.damage()
    wanted = set(_wanted_checkpoints(study))
    for folder in (study.folder / row.folder for row in study.ledger.checkpoints.all()):
        if folder in wanted or folder.exists():  # a run that is no longer asked for may be deleted
            yield from checkpoint_damage(study.files, folder)
    for part in (TAUGHT, LAST_FRAMES):
        yield from single_file_damage(study.files, part)


def _checkpoint_damage(study: Study, *, quick: bool = False) -> Iterator[DamageError]:
    for folder in _wanted_checkpoints(study):
        yield from checkpoint_damage(study.files, folder, quick=quick)


def _wanted_checkpoints(study: Study) -> Iterable[Path]:
    if finished := finished_runs(study):
        with suppress(UserError):  # such as demonstrations that are missing, which the stages say themselves
            return {folder: None for run in planned_runs(study) for folder, _ in finished.get(run.id, ())}
    return ()
