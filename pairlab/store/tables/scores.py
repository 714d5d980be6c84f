"""Every score that was ever given, and the form that is open for the next."""

from typing import NamedTuple

from pairlab.store.database import Table


class ScoreRow(NamedTuple):
    trial: int
    scorer: str
    scored_in: str
    scored_at: str
    stage: str | None = None
    score: float | None = None
    void: int | None = None
    """None in a row that takes the one before it back."""
    note: str | None = None
    tags: str | None = None


class FormRow(NamedTuple):
    trial: int
    revision: int
    run: str
    key: str


class Scores(Table):
    def of(self, trial: int) -> list[ScoreRow]:
        """Newest first."""
        query = f"SELECT {', '.join(ScoreRow._fields)} FROM scores WHERE trial = ? ORDER BY number DESC"
        return list(map(ScoreRow._make, self._database.read(query, trial)))

    def revision(self, trial: int) -> int:
        return self._database.value("SELECT count(*) FROM scores WHERE trial = ?", trial) or 0

    def trials_in(self, round_number: int) -> dict[int, int]:
        """The trial of each of a round's scores, by the score's number."""
        query = "SELECT number, trial FROM scores JOIN trials USING (trial) WHERE round = ?"
        return dict(map(tuple, self._database.read(query, round_number)))

    def add(self, row: ScoreRow) -> None:
        self._database.insert("scores", **row._asdict())


class Forms(Table):
    def open(self) -> FormRow | None:
        rows = self._database.read(f"SELECT {', '.join(FormRow._fields)} FROM forms")
        return next(map(FormRow._make, rows), None)

    def add(self, row: FormRow) -> None:
        self._database.insert("forms", **row._asdict())

    def clear(self) -> None:
        self._database.write("DELETE FROM forms")
