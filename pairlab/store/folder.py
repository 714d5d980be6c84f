"""A study folder: where things lie in it, and the lock that lets one command change it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from pairlab.config.parsing import read_settings
from pairlab.config.scene import Scenes
from pairlab.config.study import StudySettings
from pairlab.damage import DamageError
from pairlab.errors import UserError
from pairlab.store.confinement import check_confined
from pairlab.store.datasets.store import DatasetStore
from pairlab.store.draws import Draws
from pairlab.store.edited_draws import EditedDraws
from pairlab.store.identities import Identities
from pairlab.store.ledger import LEDGER_FILE, Ledger
from pairlab.store.literal_task import keep_literal_task, literal_task
from pairlab.store.migration import run_steps
from pairlab.store.parts import record_sound_parts
from pairlab.store.scenes import study_scenes
from pairlab.store.staging import finish_edit, settings_folder
from pairlab.store.stored_files import DATASET, ROLLOUTS, StoredFiles, last_frame_name


class StudyBusyError(UserError):
    """Another process holds the study."""


class Study:
    """Opening one changes nothing, and is safe while another command works on it."""

    def __init__(self, folder: Path | str, *, settings_in: str = "") -> None:
        """`settings_in` is a subfolder with another study.toml."""
        self.folder = Path(folder).resolve()
        # First, so that a newer pairlab's study is refused as such and not for a key that is new.
        self.ledger = Ledger(self.folder / LEDGER_FILE, lambda version: run_steps(self, version))
        self.files = StoredFiles(self.folder, self.ledger)
        self.dataset = DatasetStore(self.folder / DATASET, self.files)
        self.runs = self.folder / "runs"
        self.cache = self.folder / "cache"
        self.rollouts = self.folder / "rollouts"
        self.rollout_dataset = DatasetStore(self.folder / ROLLOUTS, self.files)
        self.report = self.folder / "report"
        self.table = self.folder / ".table"
        # Last, since reading an older ledger runs the migration, which uses the rest.
        place = self.folder / settings_in if settings_in else settings_folder(self.folder, self.ledger)
        self.use(read_settings(place))

    def use(self, settings: StudySettings) -> None:
        self.settings = settings
        if literal_task(self.ledger, settings.task) == settings.task:
            self.settings = settings.with_literal_task()
        _ = self.settings.task_factors  # refuses an unknown field
        for derived in ("identities", "draws", "scenes"):
            vars(self).pop(derived, None)

    @cached_property
    def identities(self) -> Identities:
        return Identities(self.settings, self.ledger.edits.all())

    @cached_property
    def draws(self) -> Draws:
        if self.identities.to_present:
            return EditedDraws(self.settings, self.ledger, self.identities)
        return Draws(self.settings, self.ledger)

    @cached_property
    def scenes(self) -> Scenes:
        """Refuses what the simulator cannot show."""
        return study_scenes(self.settings, self.ledger, self.identities)

    def table_lock(self) -> FileLock:
        """Held by the table's process, which outlives commands, while it may write episodes and trials."""
        return FileLock(self.folder / ".table-lock")

    def console_lock(self) -> FileLock:
        """Held by the table's process to its end, also while it only watches the arm."""
        return FileLock(self.folder / ".console-lock")

    def table_is_held(self) -> bool:
        return _is_held(self.table_lock())

    def console_is_open(self) -> bool:
        return _is_held(self.console_lock()) or self.table_is_held()

    def last_frame(self, trial: int) -> Path:
        return self.folder / last_frame_name(trial)


def _is_held(lock: FileLock) -> bool:
    with suppress(Timeout), lock.acquire(blocking=False):
        return False
    return True


@contextmanager
def working_on(folder: Path | str) -> Iterator[Study]:
    """The study, held against other processes and repaired after a kill. Nested flows may take it again."""
    with holding(folder) as study:
        _ = study.scenes  # refuses what the simulator cannot show
        study.draws.keep()
        yield study


@contextmanager
def holding(folder: Path | str) -> Iterator[Study]:
    """As `working_on`, but nothing is drawn, so study.toml may be halfway through a correction."""
    study = Study(folder)
    lock = FileLock(study.folder / ".lock", blocking=False, is_singleton=True, thread_local=False)
    if is_first := not lock.is_locked:
        study.ledger.check()
        check_confined(study.folder, study.ledger)
    try:
        held = lock.acquire()
    except Timeout:
        raise StudyBusyError(
            f"Another pairlab command is working on {study.folder}. Wait for it to end, or stop it."
        ) from None
    with held:
        if not study.ledger.path.exists():  # a new one must not take the place of one that was lost
            study.dataset.info()
            study.rollout_dataset.info()
        study.ledger.create()
        finish_edit(study.folder, study.ledger)
        with suppress(Timeout), study.table_lock().acquire(blocking=False):  # a live table's draft is in use
            study.dataset.recover()
            study.rollout_dataset.recover()
            if is_first:
                record_digests(study)
        keep_literal_task(study.ledger, study.settings.task)
        yield study


def record_digests(study: Study) -> None:
    """Of the files that came without, as in format 1. Those that are damaged get none."""
    for store in (study.dataset, study.rollout_dataset):
        with suppress(DamageError):
            store.migrate()
    record_sound_parts(study.files)
