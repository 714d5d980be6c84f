"""The study's SQLite file: opening it, its format version, and transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

from pairlab.damage import DamageError
from pairlab.errors import UserError
from pairlab.files import replace_durably

FORMAT_VERSION = 1
SECONDS_TO_WAIT = 30


class Ledger:
    """Holds no connection, so any thread may use it. Until `create`, it reads as empty."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            version = max((row[0] for row in self.read("PRAGMA user_version")), default=FORMAT_VERSION)
        except sqlite3.DatabaseError as error:
            raise self._damaged(error) from None
        if version > FORMAT_VERSION:
            raise UserError(
                f"{path} has format {version}, and this pairlab reads up to {FORMAT_VERSION}. "
                "Upgrade pairlab; the study was left as it is."
            )
        if version < 1:
            raise UserError(f"{path} is not a pairlab ledger. Restore it from a backup, or move it away.")

    def create(self) -> None:
        if self.path.exists():
            return
        schema = files(__package__).joinpath("ledger.sql").read_text(encoding="utf-8")
        partial = self.path.with_name(f".{self.path.name}.partial")
        with closing(sqlite3.connect(":memory:")) as empty:
            empty.executescript(f"{schema} PRAGMA user_version = {FORMAT_VERSION};")
            partial.write_bytes(empty.serialize())
        replace_durably(partial, self.path)

    def check(self) -> None:
        """Read every page, which a query does only with those that it needs."""
        for (finding,) in self.read("PRAGMA integrity_check(1)"):
            if finding != "ok":
                raise self._damaged(finding.splitlines()[-1])

    def read(self, query: str, *parameters: object) -> list[sqlite3.Row]:
        if not self.path.exists():
            return []
        with self._connection() as connection:
            return connection.execute(query, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._connection() as connection, connection:
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path, timeout=SECONDS_TO_WAIT)) as connection:
            connection.row_factory = sqlite3.Row
            try:
                yield connection
            except sqlite3.DatabaseError as error:
                if (
                    type(error) is sqlite3.DatabaseError
                ):  # its subclasses are for locks, full disks and bad rows
                    raise self._damaged(error) from None
                raise

    def _damaged(self, cause: object) -> DamageError:
        return DamageError(f"{self.path} cannot be read ({cause}).", "Restore it from a backup.")


def insert(connection: sqlite3.Connection, table: str, **values: object) -> int:
    """Add a row and return its number."""
    columns, marks = ", ".join(values), ", ".join("?" * len(values))
    query = f"INSERT INTO {table} ({columns}) VALUES ({marks}) RETURNING rowid"
    return int(connection.execute(query, tuple(values.values())).fetchone()[0])


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
