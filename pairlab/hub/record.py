"""A published study's `study.json`: the commits of its parts, and the shared rows of its ledger."""

import sqlite3
from collections.abc import Mapping

from pydantic import BaseModel

from pairlab.config.hub import Pinned
from pairlab.damage import DamageError
from pairlab.evaluation.planned import plan_trials
from pairlab.store.folder import Study
from pairlab.store.ledger import FORMAT_VERSION, insert
from pairlab.training.runs import Checkpoint

RECORD_FILE = "study.json"
DESIGN_TABLES = ("draws", "episodes")
TRIAL_TABLES = ("plans", "rounds", "sittings", "trials", "scores", "rollouts")
"""In the order in which they refer to one another."""

Row = dict[str, int | float | str | None]


class PublishedCheckpoint(BaseModel):
    policy: str
    design: str
    seed: int | None
    at: Pinned


class Record(BaseModel):
    format: int = FORMAT_VERSION
    dataset: Pinned | None
    checkpoints: list[PublishedCheckpoint]
    names: dict[str, str]
    """See `trial_names`."""
    ledger: dict[str, list[Row]]


def shared_rows(study: Study, *, with_trials: bool) -> dict[str, list[Row]]:
    """Only the trials that the report rests on: another round may have been left while it was still blind."""
    tables = DESIGN_TABLES + (TRIAL_TABLES if with_trials else ())
    rows = {
        table: list(map(dict, study.ledger.read(f"SELECT * FROM {table} ORDER BY rowid"))) for table in tables
    }
    if with_trials:
        rows["rollouts"] = filmed_rows(study)
        planned_trials = {planned.id for planned in plan_trials(study) if not planned.checkpoint.comparator}
        trials = {row["trial"] for row in rows["trials"] if row["slot"] in planned_trials}
        for table in ("trials", "scores", "rollouts"):
            rows[table] = [row for row in rows[table] if row["trial"] in trials]
    return rows


def filmed_rows(study: Study) -> list[Row]:
    query = "SELECT * FROM rollouts WHERE episode < ? ORDER BY episode"
    return list(map(dict, study.ledger.read(query, study.rollout_dataset.episode_count())))


def trial_names(study: Study) -> dict[str, str]:
    """The digests by which trials name their planned trials, rounds and checkpoints, by what each stands for.

    A rebuilt study may compute others, since a published checkpoint no longer names local folders.
    """
    names: dict[str, str] = {}
    for planned in plan_trials(study):
        if (one := planned.checkpoint).comparator:
            continue
        checkpoint = checkpoint_key(one)
        names |= {
            "round": planned.round,
            checkpoint: one.manifest.id,
            f"{checkpoint}/{planned.block}": planned.id,
        }
    return names


def checkpoint_key(one: Checkpoint) -> str:
    return f"{one.policy}/{one.design}/{one.seed}/{one.manifest.step}"


def restore_rows(study: Study, record: Record, tables: tuple[str, ...], renamed: Mapping[str, str]) -> None:
    with study.ledger.transaction() as ledger:
        for table in tables:
            columns = [column["name"] for column in ledger.execute(f"PRAGMA table_info({table})")]
            for row in record.ledger.get(table, ()):
                values = {name: row[name] for name in columns if name in row}
                try:
                    insert(
                        ledger,
                        table,
                        **{name: renamed.get(str(value), value) for name, value in values.items()},
                    )
                except (sqlite3.Error, OverflowError) as error:
                    raise DamageError(
                        f"{RECORD_FILE} is damaged ({table}: {error}).", "Ask its owner to publish again."
                    ) from None
