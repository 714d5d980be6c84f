"""Each policy's best checkpoint so far, in a study that is retrained."""

import sqlite3
from collections.abc import Sequence

from pairlab.errors import UserError
from pairlab.naming import digest
from pairlab.policies.manifest import Manifest
from pairlab.store.folder import Study
from pairlab.store.ledger import insert, now
from pairlab.training.runs import Checkpoint, current_checkpoints


def candidates(study: Study) -> dict[str, list[Checkpoint]]:
    """By policy, the last checkpoint of each run that `study.toml` now asks for."""
    if study.settings.retraining is None:
        return {}
    last = {
        (one.policy, one.design, one.seed): one for one in current_checkpoints(study) if one.seed is not None
    }
    by_policy: dict[str, list[Checkpoint]] = {}
    for checkpoint in last.values():
        by_policy.setdefault(checkpoint.policy, []).append(checkpoint)
    return by_policy


def unjudged_candidates(study: Study) -> dict[str, list[Checkpoint]]:
    return {
        policy: new
        for policy, new in candidates(study).items()
        if [row["candidates"] for row in _decisions(study, policy)[:1]] != [_name(new)]
    }


def comparators(study: Study) -> list[Checkpoint]:
    """What the candidates that are not judged yet must beat."""
    found = [
        _checkpoint(study, row)
        for policy in unjudged_candidates(study)
        for row in _decisions(study, policy)[:1]
    ]
    for best in found:
        if not best.folder.is_dir():
            raise UserError(
                f"The best checkpoint of {best.policy!r} is gone from {best.folder}, so no candidate can be "
                "compared with it. Restore it, or rename the policy to start afresh."
            )
    return found


def best_checkpoints(study: Study) -> list[tuple[Checkpoint, str]]:
    """Each with the reason why it is the best."""
    rows = [row for policy in study.settings.policies for row in _decisions(study, policy)[:1]]
    return [
        (_checkpoint(study, row), row["reason"]) for row in rows if (study.folder / row["folder"]).is_dir()
    ]


def record_best(study: Study, best: Checkpoint, *, among: Sequence[Checkpoint], reason: str) -> None:
    with study.ledger.transaction() as ledger:
        insert(
            ledger,
            "best",
            policy=best.policy,
            candidates=_name(among),
            design=best.design,
            seed=best.seed,
            folder=best.folder.relative_to(study.folder).as_posix(),
            manifest=best.manifest.model_dump_json(),
            reason=reason,
            decided_at=now(),
        )


def _decisions(study: Study, policy: str) -> list[sqlite3.Row]:
    return study.ledger.read("SELECT * FROM best WHERE policy = ? ORDER BY number DESC", policy)


def _checkpoint(study: Study, row: sqlite3.Row) -> Checkpoint:
    manifest = Manifest.model_validate_json(row["manifest"])
    return Checkpoint(
        row["policy"], row["design"], row["seed"], study.folder / row["folder"], manifest, comparator=True
    )


def _name(checkpoints: Sequence[Checkpoint]) -> str:
    return digest(sorted(checkpoint.manifest.id for checkpoint in checkpoints))
