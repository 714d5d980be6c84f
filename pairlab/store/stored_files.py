"""The files whose digests the ledger holds: how they get them, and how they are compared with them."""

import hashlib
import os
import shlex
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from pairlab.damage import DamageError
from pairlab.files import write_whole
from pairlab.store.ledger import LEDGER_FILE, Ledger
from pairlab.store.tables.files import FileRow

DATASET, ROLLOUTS, LAST_FRAMES, TAUGHT = "dataset", "rollouts/dataset", "rollouts/last-frames", "table"
MIN_BYTES_REMEMBERED = 2**20
_COSTS = {
    DATASET: "record or adopt all demonstrations again",
    ROLLOUTS: "go on without the videos of the trials so far (their scores stay)",
    TAUGHT: "teach it again",
    "runs": "train that run again (its trials may have to be repeated)",
}


class StoredFiles:
    def __init__(self, folder: Path, ledger: Ledger | None = None) -> None:
        self.folder = folder
        self.ledger = ledger or Ledger(folder / LEDGER_FILE)

    def name(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def rows(self, place: Path) -> list[FileRow]:
        """Of that file, or of all in that folder."""
        return self.ledger.files.within(self.name(place))

    def is_unverified(self, folder: Path) -> bool:
        return self.name(folder) in self.ledger.files.unverified()

    def measure(self, path: Path, source: Path | None = None) -> FileRow:
        """The row for `path`, whose content may still lie in `source`."""
        return FileRow(self.name(path), (source or path).stat().st_size, file_digest(source or path))

    def record(self, place: Path, rows: Sequence[FileRow]) -> None:
        """Take these as all the files in `place`, and as sound."""
        with self.ledger.transaction():
            self.ledger.files.forget(self.name(place))
            self.ledger.files.put(rows)

    def write(self, path: Path, content: str | bytes) -> None:
        """A kill leaves the old file or the new, perhaps with no digest until the next command."""
        if not self.ledger.path.exists() or self.ledger.format == 1:
            return write_whole(path, content)
        self.ledger.files.forget(self.name(path))
        write_whole(path, content)
        return self.record(path, [self.measure(path)])

    def damage(self, place: Path, *, quick: bool = False) -> Iterator[DamageError]:
        """Of that file, or of all in that folder. A `quick` look compares only sizes."""
        for row in self.rows(place):
            if problem := difference(row, f"{self.folder}/{row.path}", quick=quick):
                path = self.folder / row.path
                yield DamageError(f"{path} {problem}.", self.fix(row.path), path)

    def fix(self, name: str) -> str:
        """For damage to the file or folder of that name."""
        if name.startswith(TAUGHT):
            repair = ""
        elif self.ledger.files.last(name):
            repair = f", or from the Hub with `{self._check} --repair`"
        else:  # with no digest, nothing shows that the Hub's copy is the right one
            repair = ", or from a copy of the published study (`pairlab init COPY --from REPO`)"
        return f"Restore it from a backup{repair}. If there is no copy, {self.afresh(name)}."

    def afresh(self, name: str) -> str:
        """A clause that says how to start that part again."""
        cost = next((cost for part, cost in _COSTS.items() if name.startswith(part)), "go on without it")
        command = f"{self._check} --set-aside {shlex.quote(part_of(name))}"
        return f"`{command}` keeps what there is, and lets you {cost}"

    @property
    def _check(self) -> str:
        return f"pairlab check {shlex.quote(str(self.folder))}"


def last_frame_name(trial: object) -> str:
    return f"{LAST_FRAMES}/{trial}.jpg"


def part_of(name: str) -> str:
    """The least that can be set aside with this file."""
    if name.startswith("runs/"):
        return "/".join(name.split("/")[:2])
    return next((part for part in (DATASET, ROLLOUTS) if f"{name}/".startswith(f"{part}/")), name)


def difference(row: FileRow, path: Path | str, *, quick: bool = False) -> str | None:
    """How the file differs from its row, as the end of a sentence."""
    try:
        if (size := os.path.getsize(path)) != row.size:  # noqa: PTH202, since a Path takes five times as long
            return f"has {size:,} bytes, and was stored with {row.size:,}"
        return None if quick or file_digest(Path(path)) == row.digest else "has changed since it was stored"
    except (FileNotFoundError, NotADirectoryError):
        return "is missing"
    except OSError as error:
        return f"cannot be read ({error.strerror})"


def file_digest(path: Path) -> str:
    """One command reads a large file once, however many of its stages verify it."""
    status = path.stat()
    if status.st_size < MIN_BYTES_REMEMBERED:
        return _sha256(path)
    return _remembered(path, status.st_ino, status.st_size, status.st_ctime_ns)


@lru_cache(100_000)
def _remembered(path: Path, *_stamp: int) -> str:
    return _sha256(path)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
