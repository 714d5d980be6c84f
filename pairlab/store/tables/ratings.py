"""Further raters' opinions of trials."""

from typing import NamedTuple

from pairlab.store.database import Table

WITHDRAWN = "withdrawn"
"""The `rated_in` of a row that takes the one before it back."""


class RatingRow(NamedTuple):
    trial: int
    rater: str
    rated_in: str
    rated_at: str
    stage: str | None = None
    score: float | None = None
    """Given directly. With no stage either, the clip could not be rated."""
    note: str | None = None


class Ratings(Table):
    def count(self) -> int:
        return self._database.value("SELECT count(*) FROM ratings") or 0

    def standing(self) -> dict[int, RatingRow]:
        """Each rater's last row for each trial, unless that takes a rating back. By number, in order."""
        query = f"""
            SELECT number, {", ".join(RatingRow._fields)} FROM ratings WHERE rated_in != ?
            AND number IN (SELECT max(number) FROM ratings GROUP BY rater, trial) ORDER BY number
        """
        return {number: RatingRow(*row) for number, *row in self._database.read(query, WITHDRAWN)}

    def raters(self) -> list[str]:
        return [row[0] for row in self._database.read("SELECT DISTINCT rater FROM ratings")]

    def add(self, row: RatingRow) -> None:
        self._database.insert("ratings", **row._asdict())
