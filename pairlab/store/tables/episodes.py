"""What each episode of the demonstrations' dataset, and of the rollouts', shows."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pairlab.store.database import Table


class EpisodeRow(NamedTuple):
    episode: int
    placement: str
    frames: int
    digest: str
    conditions: str
    recorded_at: str
    flags: str
    rejected: bool
    origin: str | None
    relabelled: bool = False
    first_instruction: str | None = None
    stands_for: int | None = None


class Episodes(Table):
    def all(self) -> list[EpisodeRow]:
        rows = self._database.read(f"SELECT {', '.join(EpisodeRow._fields)} FROM episodes ORDER BY episode")
        return list(map(EpisodeRow._make, rows))

    def rejected(self) -> frozenset[int]:
        return frozenset(row[0] for row in self._database.read("SELECT episode FROM episodes WHERE rejected"))

    def set_rejected(self, episode: int, *, rejected: bool) -> None:
        self._database.write("UPDATE episodes SET rejected = ? WHERE episode = ?", rejected, episode)

    def update(self, row: EpisodeRow) -> None:
        columns = ", ".join(f"{name} = ?" for name in row._fields)
        self._database.write(f"UPDATE episodes SET {columns} WHERE episode = ?", *row, row.episode)

    def append(self, rows: Sequence[EpisodeRow]) -> None:
        with self._database.transaction():
            for row in rows:
                self._database.insert("episodes", **row._asdict())


class Rollouts(Table):
    def trials(self) -> dict[int, int]:
        """By episode."""
        return dict(map(tuple, self._database.read("SELECT episode, trial FROM rollouts ORDER BY episode")))

    def add(self, trials: Mapping[int, int]) -> None:
        with self._database.transaction() as connection:
            connection.executemany("INSERT INTO rollouts VALUES (?, ?)", trials.items())
