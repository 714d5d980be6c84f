"""Each policy's best checkpoint so far, in a study that is retrained."""

import json
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter

from pairlab.analysis.retraining_sentences import reason
from pairlab.errors import UserError
from pairlab.naming import digest
from pairlab.policies.manifest import Manifest
from pairlab.store.database import now
from pairlab.store.folder import Study
from pairlab.store.tables.checkpoints import BestRow
from pairlab.training.runs import Checkpoint, current_checkpoints
from pairlab.wording import Json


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
        if not (last := study.ledger.best.latest(policy)) or last.candidates != _name(new)
    }


def comparators(study: Study) -> list[Checkpoint]:
    """What the candidates that are not judged yet must beat."""
    found = [_checkpoint(study, row) for row in _latest(study, unjudged_candidates(study))]
    for best in found:
        if not best.folder.is_dir():
            raise UserError(
                f"The best checkpoint of {best.policy!r} is gone from {best.folder}, so no candidate can be "
                "compared with it. Restore it, or rename the policy to start afresh."
            )
    return found


def best_checkpoints(study: Study) -> list[tuple[Checkpoint, str]]:
    """Each with the reason why it is the best."""
    rows = _latest(study, study.settings.policies)
    return [(_checkpoint(study, row), row.reason) for row in rows if (study.folder / row.folder).is_dir()]


def record_best(
    study: Study, best: Checkpoint, *, among: Sequence[Checkpoint], decision: Json, evidence: Json
) -> None:
    folder, manifest, why = folder_of(study, best), best.manifest.model_dump_json(), reason(decision)
    study.ledger.best.add(
        BestRow(
            best.policy,
            _name(among),
            best.design,
            best.seed,
            folder,
            manifest,
            why,
            now(),
            json.dumps(decision | {"evidence": evidence}),
        )
    )


def evidence_of(study: Study, policy: str) -> Json | None:
    """The `blocks` of the planned trials behind the last decision, and a digest of their `scores`."""
    [row] = _latest(study, [policy])
    return _decision(row)[1]


def incumbent_of(study: Study, new: Sequence[Checkpoint]) -> tuple[Checkpoint | None, int]:
    """The best from before these candidates, and the number of the retraining that made them."""
    decisions = [
        list(rows) for _, rows in groupby(study.ledger.best.all(new[0].policy), attrgetter("candidates"))
    ]
    earlier = decisions[:-1] if decisions and decisions[-1][0].candidates == _name(new) else decisions
    return _checkpoint(study, earlier[-1][-1]) if earlier else None, len(earlier)


def retraining_facts(study: Study, *, with_candidates: bool = True) -> list[Json]:
    """Each policy's best checkpoint with the last decision on it, and the candidates that still wait."""
    if study.settings.retraining is None:
        return []
    waiting = unjudged_candidates(study) if with_candidates else {}
    return [
        {
            "policy": study.settings.policies[row.policy].display_name or row.policy,
            "best": row.folder,
            "reason": row.reason,
            "decided_at": row.decided_at,
            "decision": _decision(row)[0],
            "waiting": [folder_of(study, one) for one in waiting.get(row.policy, ())],
        }
        for row in _latest(study, study.settings.policies)
    ]


def folder_of(study: Study, checkpoint: Checkpoint) -> str:
    return checkpoint.folder.relative_to(study.folder).as_posix()


def _decision(row: BestRow) -> tuple[Json | None, Json | None]:
    """It and its evidence."""
    decision = json.loads(row.decision or "null")
    return decision, decision and decision.pop("evidence")


def _latest(study: Study, policies: Iterable[str]) -> list[BestRow]:
    return [row for policy in policies if (row := study.ledger.best.latest(policy))]


def _checkpoint(study: Study, row: BestRow) -> Checkpoint:
    manifest = Manifest.model_validate_json(row.manifest)
    return Checkpoint(row.policy, row.design, row.seed, study.folder / row.folder, manifest, comparator=True)


def _name(checkpoints: Sequence[Checkpoint]) -> str:
    return digest(sorted(checkpoint.manifest.id for checkpoint in checkpoints))
