"""How a dataset's files and their digests change together, so that a kill leaves the old state or the new.

New and changed files are written to a draft folder, which is then renamed to `sealed`. One transaction of
the ledger takes their digests and commits them. They then move into the dataset, `info.json` last, because
stock LeRobot believes that file about how many episodes there are. After a kill, a draft is thrown away, and
of a sealed folder those files move in whose digests the ledger has.
"""

import filecmp
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pairlab.damage import DamageError, raise_first, with_fix
from pairlab.errors import UserError
from pairlab.files import files_in, replace_durably, seal_folder
from pairlab.store.database import RESTORE_LEDGER
from pairlab.store.datasets.layout import (
    INFO,
    TASKS,
    TOTALS,
    episode_tables,
    is_written_once,
    lerobot_files,
    read_info,
)
from pairlab.store.ledger import Ledger
from pairlab.store.stored_files import StoredFiles, difference
from pairlab.store.tables.files import FileRow


class DatasetStore:
    def __init__(self, root: Path, files: StoredFiles | None = None) -> None:
        self.root = root
        self.draft = root.with_name(f".{root.name}-draft")
        self._sealed = root.with_name(f".{root.name}-sealed")
        self._files = files or StoredFiles(root.parent)
        self._checked = False

    @property
    def fix(self) -> str:
        """For damage to any of its files."""
        return self._files.fix(self._files.name(self.root))

    def info(self) -> dict[str, Any]:
        """LeRobot's `info.json`, or nothing before the first episode."""
        if self.root.is_symlink() and not self.root.exists():
            raise UserError(f"{self.root} is a link to nothing. Connect its disk, or remove the link.")
        if self._files.is_unverified(self.root):
            if not self.root.exists() and self.draft.exists():  # format 1 wrote the rows first
                return {}
        elif not self._files.rows(self.root / INFO):
            raise_first(self._strays())
            return {}
        for damage in self._damage(self.root / INFO):
            raise next(self._strays(), damage)  # with strays, it is the ledger that is behind
        # Last, and in this order, since another process may be in the middle of the first commit.
        if not (self.root / INFO).exists() and self._sealed.exists():
            return {}
        with with_fix(self.fix):
            return read_info(self.root)

    def episode_count(self) -> int:
        return int(self.info().get("total_episodes", 0))

    def damage(self, *, quick: bool = False) -> Iterator[DamageError]:
        """A `quick` look compares only sizes. Files without digests are read as far as their formats tell."""
        try:
            if not self._files.is_unverified(self.root):
                yield from self._damage(self.root, quick=quick)
                yield from () if quick and self._files.rows(self.root / INFO) else self._strays()
            elif self.episode_count() and not quick:
                from pairlab.store.datasets.integrity import verify_episodes  # `status` spares pyarrow

                with with_fix(self.fix):
                    rows = None if self._is_rollouts else self._files.ledger.episodes.all()
                    verify_episodes(self.root, rows)
        except DamageError as damage:
            yield damage

    def verify(self) -> None:
        """Every byte, for a stage that reads the episodes."""
        raise_first(self.damage())

    def check(self) -> None:
        """Before episodes are added: the metadata in full, and that the other files have their sizes."""
        if self._files.is_unverified(self.root):
            return self.verify()
        self.info()
        for damage in (self._damage(self.root / "meta"), self._damage(self.root, quick=True), self._strays()):
            raise_first(damage)
        self._checked = True
        return None

    def check_end(self) -> None:
        """Before each episode. After the first, only what the next one is numbered from."""
        if not self._checked:
            self.check()
        for path in self._end():
            raise_first(self._damage(path))

    def open_draft(self) -> None:
        """Give the draft what LeRobot needs to carry on numbering: the totals and the last episodes."""
        self.recover()
        self.check_end()
        for path in self._end():
            copy = self.draft / path.relative_to(self.root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, copy)

    @contextmanager
    def appending(self, first: int) -> Iterator[None]:
        """Commit the draft, which starts at episode `first`, with what the block writes to the ledger."""
        if (count := self.episode_count()) != first:
            raise UserError(
                f"{self.root} had {first} episodes when the new ones were begun, and its {INFO.as_posix()} "
                f"now counts {count}. Leave the folder alone while pairlab runs, and run the command again."
            )
        for name, new in lerobot_files(self.draft).items():
            old = self.root / name
            if is_written_once(name) and old.exists() and not filecmp.cmp(old, new, shallow=False):
                raise UserError(
                    f"The new episodes would overwrite {old}, so they were begun for another dataset. "
                    "Leave the folder alone while pairlab runs, and run the command again."
                )
        with rewriting(self._files.ledger, self):
            yield

    def commit_draft(self) -> None:
        """Of episodes that the ledger says nothing else about."""
        with self.appending(self.episode_count()):
            pass

    def open_rewrite(self) -> Path:
        """An empty draft, for new versions of some files under the same names. Hold the table's lock."""
        self.recover()
        self.verify()
        self.draft.mkdir(parents=True)
        return self.draft

    def recover(self) -> None:
        is_format_1 = self._files.is_unverified(self.root)  # in which sealing was the commit
        if is_format_1 and self.draft.exists() and not self.root.exists():
            self._drop_rows_of_first_draft()
        shutil.rmtree(self.draft, ignore_errors=True)
        relative = [path.relative_to(self._sealed) for path in files_in(self._sealed)]
        first = TASKS if self._gains_tasks() else None  # so that each frame's task is there at every moment
        for path in sorted(relative, key=lambda path: (path != first, path == INFO, path.parts[0] == "meta")):
            new, old = self._sealed / path, self.root / path
            if is_format_1:
                is_committed = not (is_written_once(path.as_posix()) and old.exists())
            else:
                is_committed = any(not difference(row, new) for row in self._files.rows(old))
            if is_committed:
                replace_durably(new, old)
        shutil.rmtree(self._sealed, ignore_errors=True)

    def record_digests(self) -> None:
        """Take the files as they are. Call it only once they are known to be sound."""
        rows = list(map(self._files.measure, lerobot_files(self.root).values()))
        with self._files.ledger.transaction():
            self._files.record(self.root, rows)
            self.set_rows_aside("", first=self.episode_count())  # in format 1, a kill could leave some

    def migrate(self) -> None:
        """Give digests to a dataset of format 1. Raises DamageError unless it is sound."""
        if self._files.is_unverified(self.root):
            self.verify()
            self.record_digests()

    def set_rows_aside(self, kept_in: str, *, first: int = 0) -> None:
        table = self._files.ledger.set_aside
        (table.rollouts if self._is_rollouts else table.episodes)(kept_in, first=first)

    @property
    def _is_rollouts(self) -> bool:
        return self.root.parent != self._files.folder

    def _gains_tasks(self) -> bool:
        with suppress(DamageError):
            return bool(read_info(self._sealed)["total_tasks"] > read_info(self.root)["total_tasks"])
        return False

    def _drop_rows_of_first_draft(self) -> None:
        """Unless the draft carried on from a dataset that is now gone."""
        if not self.draft.joinpath("data/chunk-000/file-000.parquet").exists():
            return
        self.record_digests()

    def seal(self) -> list[FileRow]:
        """The first step of `rewriting`."""
        self.migrate()
        rows = [self._files.measure(self.root / name, new) for name, new in lerobot_files(self.draft).items()]
        seal_folder(self.draft, self._sealed)
        return rows

    def _end(self) -> list[Path]:
        if not self.info():
            return []
        files = self._files
        last = files.ledger.files.last(files.name(self.root / "meta/episodes"))
        tables = [files.folder / last] if last else episode_tables(self.root)[-1:]  # format 1 lists none
        return [*(self.root / name for name in TOTALS), *tables]

    def _damage(self, place: Path, *, quick: bool = False) -> Iterator[DamageError]:
        """Not what only seems so while another process commits."""
        for path in (one.file for one in self._files.damage(place, quick=quick) if one.file):
            rows = self._files.rows(path)
            if not (self._sealed / path.relative_to(self.root)).exists():
                again = self._files.damage(path, quick=quick)
                yield from (damage for damage in again if self._files.rows(path) == rows)

    def _strays(self) -> Iterator[DamageError]:
        """Files that pairlab stored, since they have its names, but that this ledger has not heard of."""
        present, ledger = lerobot_files(self.root), self._files.ledger.path  # before the rows, which lead
        known = {row.path for row in self._files.rows(self.root)}
        for path in present.values():
            if self._files.name(path) in known:
                continue
            if not ledger.exists():
                yield DamageError(f"{ledger} is missing, and {self.root} needs it.", RESTORE_LEDGER, ledger)
                return
            yield DamageError(
                f"{path} is unknown to {ledger.name}, so one of them is from another time or another study.",
                "Restore the ledger and this dataset from the same backup.",
                path,
            )


@contextmanager
def rewriting(ledger: Ledger, *stores: DatasetStore) -> Iterator[None]:
    """Commit the stores' drafts, with what the block writes to the ledger.

    The block is a transaction, and must lie within no other: the files move when it ends.
    """
    ledger.create()
    try:
        rows = [row for store in stores for row in store.seal()]
        with ledger.transaction():
            yield
            ledger.files.put(rows)
    finally:
        for store in stores:
            store.recover()
