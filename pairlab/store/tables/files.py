"""The digest of each stored file, and the folders that have none yet or were set aside."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from pairlab.store.database import Table, now

_WITHIN = "{0} BETWEEN ? AND ? AND ({0} = ? OR {0} > ?)"
"""One range, which the primary key finds at once, less the names that only begin alike."""


class FileRow(NamedTuple):
    path: str
    size: int
    digest: str


class Files(Table):
    def within(self, place: str) -> list[FileRow]:
        """That file, or all in that folder."""
        query = f"SELECT path, size, digest FROM files WHERE {_WITHIN.format('path')} ORDER BY path"
        return list(map(FileRow._make, self._database.read(query, *_bounds(place))))

    def last(self, folder: str) -> str | None:
        query = f"SELECT max(path) FROM files WHERE {_WITHIN.format('path')}"
        path: str | None = self._database.value(query, *_bounds(folder))
        return path

    def rewritten(self) -> set[str]:
        return {row[0] for row in self._database.read("SELECT path FROM files WHERE rewritten")}

    def put(self, rows: Iterable[FileRow]) -> None:
        statement = """
            INSERT INTO files (path, size, digest) VALUES (?, ?, ?) ON CONFLICT DO UPDATE
            SET size = excluded.size, digest = excluded.digest, rewritten = 1 WHERE digest != excluded.digest
        """
        with self._database.transaction() as connection:
            connection.executemany(statement, rows)

    def forget(self, place: str) -> None:
        with self._database.transaction():
            self._database.write(f"DELETE FROM files WHERE {_WITHIN.format('path')}", *_bounds(place))
            self._database.write(f"DELETE FROM unverified WHERE {_WITHIN.format('folder')}", *_bounds(place))

    def unverified(self) -> set[str]:
        return {row[0] for row in self._database.read("SELECT folder FROM unverified")}

    def add_unverified(self, folder: str) -> None:
        self._database.write("INSERT OR IGNORE INTO unverified VALUES (?)", folder)


class SetAside(Table):
    """Rows are moved here, and never deleted, when their files are no longer the study's."""

    def episodes(self, kept_in: str, *, first: int = 0) -> None:
        self._move("episodes", "episode >= ?", first, kept_in)

    def rollouts(self, kept_in: str, *, first: int = 0) -> None:
        self._move("rollouts", "episode >= ?", first, kept_in)

    def run(self, run: str, kept_in: str) -> None:
        self._move("checkpoints", "run = ?", run, kept_in)

    def _move(self, table: str, where: str, value: object, kept_in: str) -> None:
        with self._database.transaction():
            if rows := self._database.read(f"DELETE FROM {table} WHERE {where} RETURNING *", value):
                content = json.dumps(list(map(dict, rows)))
                self._database.insert("set_aside", source=table, rows=content, kept_in=kept_in, at=now())


def _bounds(place: str) -> tuple[str, str, str, str]:
    return place, f"{place}/\U0010ffff", place, f"{place}/"
