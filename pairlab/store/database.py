"""The SQLite file under the ledger: connections, transactions, and what damage to it means."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pairlab.damage import DamageError

SECONDS_TO_WAIT = 30
RESTORE_LEDGER = (
    "Restore it from a backup, or rebuild a published study with `pairlab init COPY --from REPO`."
)


class Database:
    """Holds a connection only during a transaction, so any thread may use it. With no file, it is empty."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._thread = threading.local()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """What this thread reads and writes within it happens at once, or not at all. It may be nested."""
        if outer := getattr(self._thread, "connection", None):
            yield outer
            return
        with self._connection() as connection, self._transaction_on(connection):
            yield connection

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """A transaction that is always taken back, to see what its changes would do. Never nest it."""
        with self.transaction() as connection:
            yield
            connection.rollback()

    def read(self, query: str, *parameters: object) -> list[sqlite3.Row]:
        if within := getattr(self._thread, "connection", None):
            return list(within.execute(query, parameters))
        if not self.path.exists():
            return []
        with self._reader() as connection:
            return connection.execute(query, parameters).fetchall()

    def value(self, query: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        return next((row[0] for row in self.read(query, *parameters)), None)

    def write(self, statement: str, *parameters: object) -> None:
        with self.transaction() as connection:
            connection.execute(statement, parameters)

    def insert(self, table: str, **values: object) -> int:
        """Add a row and return its number."""
        columns, marks = ", ".join(values), ", ".join("?" * len(values))
        with self.transaction():
            return int(
                self.value(
                    f"INSERT INTO {table} ({columns}) VALUES ({marks}) RETURNING rowid", *values.values()
                )
            )

    def check(self) -> None:
        """Read every page, which a query does only with those that it needs."""
        for (finding,) in self.read("PRAGMA integrity_check(1)"):
            if finding != "ok":
                raise self.damaged(finding.splitlines()[-1])

    def damaged(self, cause: object) -> DamageError:
        return DamageError(f"{self.path} cannot be read ({cause}).", RESTORE_LEDGER, self.path)

    @contextmanager
    def _transaction_on(self, connection: sqlite3.Connection) -> Iterator[None]:
        with connection:
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("BEGIN IMMEDIATE")
            self._thread.connection = connection
            try:
                self._prepare(connection)
                yield
            finally:
                self._thread.connection = None

    def _prepare(self, connection: sqlite3.Connection) -> None:
        """Called first in each transaction."""

    def _reader(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._connection()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=SECONDS_TO_WAIT)) as connection:
                connection.row_factory = sqlite3.Row
                yield connection
        except sqlite3.OperationalError as error:  # such as a full disk, or a lock that is never given up
            raise OSError(f"{self.path}: {error}") from error
        except sqlite3.DatabaseError as error:
            if type(error) is sqlite3.DatabaseError:  # its other subclasses are for bad rows
                raise self.damaged(error) from None
            raise


class Table:
    """The base of the ledger's tables, which hold all of pairlab's SQL."""

    def __init__(self, database: Database) -> None:
        self._database = database


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
