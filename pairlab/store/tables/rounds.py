"""The plan with its amendments, the rounds that are run under it, and the looks at their results."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pairlab.store.database import Table, now


class PlanRow(NamedTuple):
    number: int
    record: str
    after_trials: int
    locked_at: str


class RoundRow(NamedTuple):
    number: int
    checkpoints: str
    members: list[str]
    unblinded_after: int | None
    reported_after: int | None


class SetupRow(NamedTuple):
    record: str
    after_trials: int
    noted_at: str


class Plans(Table):
    def all(self) -> list[PlanRow]:
        rows = self._database.read(f"SELECT {', '.join(PlanRow._fields)} FROM plans ORDER BY number")
        return list(map(PlanRow._make, rows))

    def latest(self) -> tuple[int, str] | None:
        """Its number and its id."""
        query = "SELECT number, json_extract(record, '$.id') FROM plans ORDER BY number DESC LIMIT 1"
        return next(((number, name) for number, name in self._database.read(query)), None)

    def add(self, record: Mapping[str, Any]) -> int:
        trials = self._database.value("SELECT count(*) FROM trials")
        return self._database.insert("plans", record=json.dumps(record), after_trials=trials, locked_at=now())


class Rounds(Table):
    def all(self) -> dict[str, RoundRow]:
        """By the name of their checkpoints, newest first."""
        rows = self._database.read(f"SELECT {', '.join(RoundRow._fields)} FROM rounds ORDER BY number DESC")
        return {
            name: RoundRow(number, name, json.loads(members), *rest) for number, name, members, *rest in rows
        }

    def open(self, checkpoints: str, members: Sequence[str]) -> int:
        """Its number, whether it is new or not."""
        statement = "INSERT OR IGNORE INTO rounds (checkpoints, members, opened_at) VALUES (?, ?, ?)"
        self._database.write(statement, checkpoints, json.dumps(members), now())
        return int(self._database.value("SELECT number FROM rounds WHERE checkpoints = ?", checkpoints))

    def set_unblinded(self, number: int, *, after: int | None) -> None:
        self._database.write("UPDATE rounds SET unblinded_after = ? WHERE number = ?", after, number)

    def set_reported(self, number: int, *, after: int | None) -> None:
        self._database.write("UPDATE rounds SET reported_after = ? WHERE number = ?", after, number)


class Setups(Table):
    def of(self, round_number: int) -> list[SetupRow]:
        query = f"SELECT {', '.join(SetupRow._fields)} FROM setups WHERE round = ? ORDER BY number"
        return list(map(SetupRow._make, self._database.read(query, round_number)))

    def add(self, round_number: int, record: str) -> None:
        trials = self._database.value("SELECT count(*) FROM trials")
        self._database.insert(
            "setups", round=round_number, record=record, after_trials=trials, noted_at=now()
        )


class Looks(Table):
    def last_trials(self) -> list[int]:
        """The last trial that had run at each look, in order."""
        return [row[0] for row in self._database.read("SELECT last_trial FROM looks ORDER BY last_trial")]

    def add(self, last_trial: int) -> None:
        self._database.write("INSERT OR IGNORE INTO looks VALUES (?, ?)", last_trial, now())

    def remove(self, last_trial: int) -> None:
        self._database.write("DELETE FROM looks WHERE last_trial = ?", last_trial)
