"""A published study's `study.json`: the commits of its parts, and the shared rows of its ledger."""

from collections.abc import Mapping

from pydantic import BaseModel

from pairlab.config.hub import Pinned
from pairlab.damage import DamageError
from pairlab.design.training_set import TrainingSet
from pairlab.evaluation.planned import plan_trials
from pairlab.store.folder import Study
from pairlab.store.ledger import FORMAT_VERSION, Row
from pairlab.store.migration import run_steps
from pairlab.store.tables.ratings import WITHDRAWN
from pairlab.training.runs import Checkpoint

RECORD_FILE = "study.json"
DESIGN_TABLES = ("draws", "episodes", "edits")
TRIAL_TABLES = ("plans", "rounds", "setups", "sittings", "trials", "scores", "rollouts", "ratings", "looks")
"""In the order in which they refer to one another."""
_WITHDRAWN: Row = {"note": None, "tags": None, "scorer": "withdrawn"}
"""A score that was replaced goes up, so that the change shows, but not its words or its author."""
_WITHDRAWN_RATING: Row = {"note": None, "rater": "", "rated_in": WITHDRAWN}


class PublishedCheckpoint(BaseModel):
    policy: str
    design: str
    seed: int | None
    at: Pinned
    trained_on: TrainingSet | None = None
    """Of a named checkpoint, whose dataset the reader may not have."""


class Record(BaseModel):
    format: int = FORMAT_VERSION
    dataset: Pinned | None
    checkpoints: list[PublishedCheckpoint]
    names: dict[str, str]
    """See `trial_names`."""
    files: dict[str, str] = {}
    """The digests of the datasets' files, by their paths in a study. Format 1 has none."""
    ledger: dict[str, list[Row]]


def shared_digests(study: Study, *, with_trials: bool) -> dict[str, str]:
    stores = (study.dataset, study.rollout_dataset) if with_trials else (study.dataset,)
    return {row.path: row.digest for store in stores for row in study.files.rows(store.root)}


def shared_rows(study: Study, *, with_trials: bool) -> dict[str, list[Row]]:
    """Only the trials that the report rests on: another round may have been left while it was still blind."""
    tables = DESIGN_TABLES + (TRIAL_TABLES if with_trials else ())
    rows = {table: study.ledger.dump(table) for table in tables}
    if with_trials:
        rows["rollouts"] = filmed_rows(study)
        planned_trials = {planned.id for planned in plan_trials(study) if not planned.checkpoint.comparator}
        trials = {row["trial"] for row in rows["trials"] if row["slot"] in planned_trials}
        for table in ("trials", "scores", "rollouts", "ratings"):
            rows[table] = [row for row in rows[table] if row["trial"] in trials]
        last = {row["trial"]: row for row in rows["scores"]}
        rows["scores"] = [row if row is last[row["trial"]] else row | _WITHDRAWN for row in rows["scores"]]
        standing = study.ledger.ratings.standing()
        rows["ratings"] = [
            row if row["number"] in standing else row | _WITHDRAWN_RATING for row in rows["ratings"]
        ]
    return rows


def filmed_rows(study: Study) -> list[Row]:
    count, trials = study.rollout_dataset.episode_count(), study.ledger.rollouts.trials()
    return [{"episode": episode, "trial": trial} for episode, trial in trials.items() if episode < count]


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
    try:
        with study.ledger.transaction():
            for table in tables:
                rows = record.ledger.get(table, ())
                study.ledger.load(
                    table, ({k: renamed.get(str(v), v) for k, v in row.items()} for row in rows)
                )
            run_steps(study, record.format)
    except ValueError as error:
        raise DamageError(f"{RECORD_FILE} is damaged ({error}).", "Ask its owner to publish again.") from None
