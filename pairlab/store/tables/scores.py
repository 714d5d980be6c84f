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

    def last_number(self) -> int:
        return self._database.value("SELECT max(number) FROM scores") or 0

    def as_of(self, number: int) -> dict[str, tuple[int, str | None, float | None]]:
        """By planned trial, the trial, stage and score that counted just after the score of this number."""
        query = """
            SELECT slot, trial, stage, score FROM scores JOIN trials USING (trial) WHERE NOT void
            AND number IN (SELECT max(number) FROM scores WHERE number <= ? GROUP BY trial)
        """
        return {
            slot: (trial, stage, score) for slot, trial, stage, score in self._database.read(query, number)
        }

    def last_trial_by(self, number: int) -> int:
        """The last that had a score once the score of this number was given."""
        return self._database.value("SELECT max(trial) FROM scores WHERE number <= ?", number) or 0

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
