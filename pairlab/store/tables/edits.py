"""What `pairlab edit` corrected, and the settings under which the study's work was done."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter, ValidationError

from pairlab.config.study import StudySettings
from pairlab.design.matrix import Condition, Position
from pairlab.store.database import Table, now


@dataclass(frozen=True)
class Rename:
    factor: str
    """Its key in `Matrix.factors`."""
    old: str
    new: str
    kind: Literal["rename"] = "rename"


@dataclass(frozen=True)
class Move:
    factor: str
    level: str
    old: Position
    new: Position
    kind: Literal["move"] = "move"


@dataclass(frozen=True)
class Relabel:
    episodes: tuple[int, ...]
    new: Condition
    kind: Literal["relabel"] = "relabel"


@dataclass(frozen=True)
class Reword:
    old: str
    new: str
    kind: Literal["task"] = "task"


Edit = Rename | Move | Relabel | Reword


class Basis(NamedTuple):
    """What the study's work was last done under. The cost of a change is counted from it."""

    settings: StudySettings
    rejected: frozenset[int]


class Edits(Table):
    def all(self) -> list[Edit]:
        """Oldest first."""
        rows = self._database.read("SELECT record FROM edits ORDER BY number")
        try:
            return [_adapter().validate_json(record) for (record,) in rows]
        except ValidationError:
            raise self._database.damaged("a row of edits is no edit") from None

    def count(self) -> int:
        return self._database.value("SELECT count(*) FROM edits") or 0

    def add(self, edit: Edit) -> None:
        self._database.insert("edits", record=_adapter().dump_json(edit).decode(), edited_at=now())

    def basis(self) -> Basis | None:
        """None before any work, and where these settings are no longer understood."""
        for settings, rejected in self._database.read("SELECT settings, rejected FROM basis"):
            try:
                return Basis(StudySettings.model_validate_json(settings), frozenset(json.loads(rejected)))
            except ValueError:
                break
        return None

    def set_basis(self, settings: StudySettings, rejected: frozenset[int] | None = None) -> None:
        """Without `rejected`, with the episodes that are rejected now."""
        self._database.write(
            "INSERT OR REPLACE INTO basis VALUES "
            "(1, ?, coalesce(?, (SELECT json_group_array(episode) FROM episodes WHERE rejected)))",
            settings.model_dump_json(exclude_unset=True),
            None if rejected is None else json.dumps(sorted(rejected)),
        )

    def restate_trials(self, change: Callable[[str], str]) -> None:
        """Rewrite each trial's placement, as JSON."""
        with self._database.transaction() as connection:
            connection.create_function("restated", 1, cache(change))
            connection.execute("UPDATE trials SET placement = restated(placement)")

    def restate_plans(self, change: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        """Rewrite each placement in the record of each plan."""
        with self._database.transaction():
            for number, text in self._database.read("SELECT number, record FROM plans"):
                record = json.loads(text)
                record["placements"] = list(map(change, record["placements"]))
                self._database.write(
                    "UPDATE plans SET record = ? WHERE number = ?", json.dumps(record), number
                )


@cache  # built on first use, since most studies have no edit
def _adapter() -> TypeAdapter[Edit]:
    return TypeAdapter(Edit)
