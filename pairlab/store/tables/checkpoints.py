"""The checkpoints of finished runs, each policy's best one, and what named ones were trained on."""

from collections.abc import Iterable
from typing import NamedTuple

from pydantic import ValidationError

from pairlab.design.training_set import TrainingSet
from pairlab.store.database import Table


class CheckpointRow(NamedTuple):
    run: str
    step: int
    folder: str
    manifest: str


class BestRow(NamedTuple):
    policy: str
    candidates: str
    design: str
    seed: int | None
    folder: str
    manifest: str
    reason: str
    decided_at: str
    decision: str | None = None
    """As JSON. None before format 3."""


class Checkpoints(Table):
    def all(self) -> list[CheckpointRow]:
        query = f"SELECT {', '.join(CheckpointRow._fields)} FROM checkpoints ORDER BY run, step"
        return list(map(CheckpointRow._make, self._database.read(query)))

    def replace(self, run: str, rows: Iterable[CheckpointRow]) -> None:
        with self._database.transaction():
            self._database.write("DELETE FROM checkpoints WHERE run = ?", run)
            for row in rows:
                self._database.insert("checkpoints", **row._asdict())

    def manifest_in(self, folder: str) -> str:
        return str(self._database.value("SELECT manifest FROM checkpoints WHERE folder = ?", folder))

    def folders(self) -> list[str]:
        """Also those of earlier bests."""
        query = "SELECT folder FROM checkpoints UNION SELECT folder FROM best"
        return [str(row[0]) for row in self._database.read(query)]


class Best(Table):
    def all(self, policy: str) -> list[BestRow]:
        query = f"SELECT {', '.join(BestRow._fields)} FROM best WHERE policy = ? ORDER BY number"
        return list(map(BestRow._make, self._database.read(query, policy)))

    def latest(self, policy: str) -> BestRow | None:
        query = f"SELECT {', '.join(BestRow._fields)} FROM best WHERE policy = ? ORDER BY number DESC LIMIT 1"
        return next(map(BestRow._make, self._database.read(query, policy)), None)

    def count(self, policy: str) -> int:
        return self._database.value("SELECT count(*) FROM best WHERE policy = ?", policy) or 0

    def add(self, row: BestRow) -> None:
        self._database.insert("best", **row._asdict())


class TrainingSets(Table):
    def get(self, checkpoint: str) -> TrainingSet | None:
        record = self._database.value("SELECT record FROM training_sets WHERE checkpoint = ?", checkpoint)
        try:
            return None if record is None else TrainingSet.model_validate_json(record)
        except ValidationError:
            raise self._database.damaged("a row of training_sets is no training set") from None

    def put(self, checkpoint: str, record: TrainingSet, *, in_place_of: str | None = None) -> None:
        with self._database.transaction():
            self._database.write(
                "DELETE FROM training_sets WHERE checkpoint IN (?, ?)", checkpoint, in_place_of
            )
            self._database.insert("training_sets", checkpoint=checkpoint, record=record.model_dump_json())
