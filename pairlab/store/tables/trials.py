"""Trials, each with its last score."""

from collections.abc import Collection
from typing import NamedTuple

from pairlab.store.database import Table, now


class TrialRow(NamedTuple):
    trial: int
    planned: str
    """The id of the planned trial that it ran."""
    checkpoint: str
    placement: str
    round: int
    sitting: int
    seconds: float
    remark: str | None
    clamped_ticks: int | None
    late_ticks: int | None
    stalled_ticks: int | None
    ran_at: str
    stage: str | None
    score: float | None
    void: int | None
    """None while it waits for its score."""
    note: str | None
    tags: str | None
    scorer: str | None
    scored_in: str | None
    scored_at: str | None
    revision: int
    """How many rows of scores it has."""


_SELECT = f"SELECT trial, slot, {', '.join(TrialRow._fields[2:])} FROM scored_trials"


class Trials(Table):
    def all(self) -> list[TrialRow]:
        return list(map(TrialRow._make, self._database.read(f"{_SELECT} ORDER BY trial")))

    def get(self, trial: int) -> TrialRow | None:
        return next(map(TrialRow._make, self._database.read(f"{_SELECT} WHERE trial = ?", trial)), None)

    def waiting(self) -> list[TrialRow]:
        return list(map(TrialRow._make, self._database.read(f"{_SELECT} WHERE void IS NULL")))

    def numbers(self) -> list[int]:
        return [row[0] for row in self._database.read("SELECT trial FROM trials ORDER BY trial")]

    def next_number(self) -> int:
        return (self._database.value("SELECT max(trial) FROM trials") or 0) + 1

    def rerun_of(self, trial: TrialRow) -> int | None:
        """The number of the trial that ran it again."""
        query = "SELECT min(trial) FROM trials WHERE trial > ? AND slot = ?"
        rerun: int | None = self._database.value(query, trial.trial, trial.planned)
        return rerun

    def tried(self) -> set[str]:
        """The ids of the planned trials that have run."""
        return {row[0] for row in self._database.read("SELECT slot FROM trials")}

    def planned_ids(self, *, void: bool) -> list[str]:
        """One for each trial whose last score is void, or for each whose last score counts."""
        # One string, and not the view `scored_trials`: either would take half a second on 100,000 trials.
        query = """
            SELECT group_concat(slot) FROM scores AS last JOIN trials USING (trial) WHERE void = ?
            AND NOT EXISTS (SELECT 1 FROM scores WHERE trial = last.trial AND number > last.number)
        """
        return joined.split(",") if (joined := self._database.value(query, void)) else []

    def at_other_stages(self, stages: Collection[str]) -> list[tuple[str, str]]:
        """The planned id and the stage of each trial whose last score is a stage, but none of these."""
        query = f"""
            SELECT slot, stage FROM scores AS last JOIN trials USING (trial)
            WHERE stage NOT IN ({", ".join("?" * len(stages))})
            AND NOT EXISTS (SELECT 1 FROM scores WHERE trial = last.trial AND number > last.number)
        """
        return list(map(tuple, self._database.read(query, *stages)))

    def ran_without(self, checkpoint: str, mark: str) -> bool:
        """True if the checkpoint has trials, and no round has a member with `mark` in its name."""
        query = """
            SELECT 1 FROM trials WHERE checkpoint = ?
            AND NOT EXISTS (SELECT 1 FROM rounds WHERE instr(members, ?)) LIMIT 1
        """
        return bool(self._database.read(query, checkpoint, mark))

    def placements_in_last_round(self) -> int:
        """How many different ones have been tried."""
        last_round = "SELECT round FROM trials ORDER BY trial DESC LIMIT 1"
        return (
            self._database.value(f"SELECT count(DISTINCT placement) FROM trials WHERE round = ({last_round})")
            or 0
        )

    def up_to(self, last_trial: int) -> list[tuple[int, str, str]]:
        """The number, the planned id and the checkpoint of each."""
        query = "SELECT trial, slot, checkpoint FROM trials WHERE trial <= ?"
        return list(map(tuple, self._database.read(query, last_trial)))

    def changes(self) -> int:
        """Grows with each trial and each score."""
        return (
            self._database.value("SELECT (SELECT count(*) FROM scores) + (SELECT count(*) FROM trials)") or 0
        )

    def begin_sitting(self) -> int:
        return self._database.insert("sittings", started_at=now())

    def add(self, *, planned: str, checkpoint: str, placement: str, **columns: object) -> int:
        return self._database.insert(
            "trials", slot=planned, checkpoint=checkpoint, placement=placement, ran_at=now(), **columns
        )
