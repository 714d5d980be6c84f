"""The study's ledger: its format, and its tables."""

import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from itertools import groupby
from pathlib import Path
from typing import Any

from pairlab.errors import UserError
from pairlab.files import write_whole
from pairlab.store.database import Database
from pairlab.store.tables.checkpoints import Best, Checkpoints, TrainingSets
from pairlab.store.tables.draws import KeptDraws
from pairlab.store.tables.edits import Edits
from pairlab.store.tables.episodes import Episodes, Rollouts
from pairlab.store.tables.files import Files, SetAside
from pairlab.store.tables.ratings import Ratings
from pairlab.store.tables.rounds import Looks, Plans, Rounds, Setups
from pairlab.store.tables.scores import Forms, Scores
from pairlab.store.tables.trials import Trials

LEDGER_FILE = "ledger.sqlite"
_SCRIPTS = ("ledger.sql", "ledger-2.sql", "ledger-3.sql")
FORMAT_VERSION = len(_SCRIPTS)
Row = dict[str, int | float | str | None]
_JSON_COLUMNS = {
    "draws": "value",
    "episodes": "placement || conditions || flags",
    "checkpoints": "manifest",
    "plans": "record",
    "rounds": "members",
    "setups": "record",
    "trials": "placement",
    "best": "manifest",
    "files": "path || digest",
}


class Ledger(Database):
    """Empty until `create`. An older format reads as if it were migrated, and the first write migrates it."""

    def __init__(self, path: Path, migration_steps: Callable[[int], None] = lambda _: None) -> None:
        super().__init__(path)
        self.draws, self.episodes, self.rollouts = KeptDraws(self), Episodes(self), Rollouts(self)
        self.checkpoints, self.best, self.training_sets = Checkpoints(self), Best(self), TrainingSets(self)
        self.plans, self.rounds, self.trials = Plans(self), Rounds(self), Trials(self)
        self.edits, self.looks, self.setups = Edits(self), Looks(self), Setups(self)
        self.scores, self.forms, self.ratings = Scores(self), Forms(self), Ratings(self)
        self.files, self.set_aside = Files(self), SetAside(self)
        self._migration_steps = migration_steps
        self._preview: tuple[tuple[int, int], sqlite3.Connection] | None = None
        self._preview_lock = threading.RLock()
        self._was_older = self.format < FORMAT_VERSION

    @property
    def format(self) -> int:
        """Of the file as it is now. One that this pairlab cannot read is refused."""
        if not self.path.exists():
            return FORMAT_VERSION
        with self._connection() as connection:
            return self._format(connection)

    def create(self) -> None:
        """Make the file, or migrate the one that there is."""
        if not self.path.exists():
            with closing(sqlite3.connect(":memory:")) as empty:
                _upgrade(empty, 0)
                empty.commit()
                write_whole(self.path, empty.serialize())
        elif self.format < FORMAT_VERSION:
            with self.transaction():
                pass

    def check(self) -> None:
        super().check()
        for table, columns in _JSON_COLUMNS.items():  # SQLite does not look inside a text
            if self.read(f"SELECT 1 FROM {table} WHERE instr(CAST({columns} AS BLOB), x'00') LIMIT 1"):
                raise self.damaged(f"a row of {table} is partly zeroed")

    def dump(self, table: str) -> list[Row]:
        """Each row as it is stored, for publishing."""
        return list(map(dict, self.read(f"SELECT * FROM {table} ORDER BY rowid")))

    def load(self, table: str, rows: Iterable[dict[str, Any]]) -> None:
        """Add somebody's dumped rows, without columns that the table lacks. Bad ones raise `ValueError`."""
        with self.transaction() as connection:
            columns = {one["name"]: one["type"] for one in self.read(f"PRAGMA table_info({table})")}
            try:
                for keys, alike in groupby(rows, key=lambda row: row.keys()):
                    names = [name for name in columns if name in keys]
                    statement = f"INSERT INTO {table} ({', '.join(names)}) VALUES (:{', :'.join(names)})"
                    connection.executemany(statement, alike)
            except (sqlite3.Error, OverflowError) as error:
                raise ValueError(f"{table}: {error}") from None
            for name, kind in columns.items():  # SQLite keeps a value of any type in any column
                query = f"SELECT 1 FROM {table} WHERE typeof({name}) NOT IN ('null', ?) LIMIT 1"
                if kind in ("INTEGER", "REAL") and self.read(query, kind.lower()):
                    raise ValueError(f"{table}: {name} is not of type {kind}")

    def _format(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            raise UserError(
                f"{self.path} has format {version}, and this pairlab reads up to {FORMAT_VERSION}. "
                "Upgrade pairlab; the study was left as it is."
            )
        if version < 1:
            raise self.damaged("it is not a pairlab ledger")
        return version

    def _prepare(self, connection: sqlite3.Connection) -> None:
        """Migrate within the transaction, so that a kill leaves the old format whole."""
        if (version := self._format(connection)) < FORMAT_VERSION:
            _upgrade(connection, version)
            self._migration_steps(version)

    @contextmanager
    def _reader(self) -> Iterator[sqlite3.Connection]:
        with self._connection() as connection:
            if not self._was_older or self._format(connection) == FORMAT_VERSION:
                yield connection
                return
            with self._preview_lock:
                status = self.path.stat()
                stamp = status.st_size, status.st_mtime_ns
                if not self._preview or self._preview[0] != stamp:
                    self._preview = stamp, self._migrated_copy(connection)
                yield self._preview[1]

    def _migrated_copy(self, connection: sqlite3.Connection) -> sqlite3.Connection:
        copy = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, copy.close)
        connection.backup(copy)
        copy.row_factory = sqlite3.Row
        with self._transaction_on(copy):
            return copy


def _upgrade(connection: sqlite3.Connection, version: int) -> None:
    statement = ""
    for name in _SCRIPTS[version:]:  # not with `executescript`, which would commit
        for line in files(__package__).joinpath(name).read_text(encoding="utf-8").splitlines(keepends=True):
            if sqlite3.complete_statement(statement := statement + line):
                connection.execute(statement)
                statement = ""
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
