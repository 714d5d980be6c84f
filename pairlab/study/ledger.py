"""The study's SQLite file: opening it, its format version, and transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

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
            raise UserError(f"{path} cannot be read ({error}). Restore it from a backup.") from None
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

    def read(self, query: str, *parameters: object) -> list[sqlite3.Row]:
        if not self.path.exists():
            return []
        with closing(self._connect()) as connection:
            return connection.execute(query, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with closing(self._connect()) as connection, connection:
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout=SECONDS_TO_WAIT)
        connection.row_factory = sqlite3.Row
        return connection


def insert(connection: sqlite3.Connection, table: str, **values: object) -> int:
    """Add a row and return its number."""
    columns, marks = ", ".join(values), ", ".join("?" * len(values))
    query = f"INSERT INTO {table} ({columns}) VALUES ({marks}) RETURNING rowid"
    return int(connection.execute(query, tuple(values.values())).fetchone()[0])


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
