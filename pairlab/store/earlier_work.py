"""What format 1 left unsaid about a study's work, read from the draws that it kept."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pairlab.design.matrix import Matrix, Position
from pairlab.design.placement import PLACEMENT, rounded
from pairlab.store.identities import Level, Restatement

if TYPE_CHECKING:
    from pairlab.store.folder import Study

_ROLES = ("target", "goal")


def keep_earlier_work(study: "Study") -> None:
    """Adopted episodes go on counting as they did, and a hand edit since the last command is noticed."""
    try:
        _keep(study)
    except (ValueError, LookupError, TypeError):
        raise study.ledger.damaged("a row of draws or episodes is partly zeroed or overwritten") from None


def _keep(study: "Study") -> None:
    ledger, factors = study.ledger, study.settings.matrix.factors
    draws = [json.loads(value) for value in ledger.draws.values()]
    rows = ledger.episodes.all()
    if ledger.edits.basis() or not (rows or ledger.trials.changes()):
        return
    stood = _positions(draws)
    stands = {(key, level): rounded(at) for key in factors for level, at in factors[key].positions.items()}
    counts = [one.get("demonstrations") for one in draws if isinstance(one, dict)]
    asked = max((count for count in counts if isinstance(count, int)), default=None)
    for row in rows:
        if row.origin:  # format 1 went by its label alone, wherever a command last had that level
            placement = PLACEMENT.validate_json(row.placement)
            target_at, goal_at = (
                stands[level] if stands.get(level) in stood.get(level, ()) else own
                for level, own in zip(
                    zip(_ROLES, placement.condition, strict=True),
                    (placement.target_at, placement.goal_at),
                    strict=True,
                )
            )
            text = PLACEMENT.dump_json(replace(placement, target_at=target_at, goal_at=goal_at)).decode()
            ledger.episodes.update(row._replace(placement=text, stands_for=None if row.rejected else asked))

    gone = {(key, places[-1]): level for (key, level), places in stood.items() if (key, level) not in stands}
    back = Restatement(
        tuple(factors),
        names={
            one: gone[one[0], at] for one, at in stands.items() if one not in stood and (one[0], at) in gone
        }
        | _renamed_labels(draws, study.settings.matrix),
        positions={one: (at, stood[one][-1]) for one, at in stands.items() if at not in stood.get(one, [at])},
        task=json.loads(rows[0].conditions)["task"] if rows else None,
    )
    ledger.edits.set_basis(back(study.settings))


def _positions(draws: list[Any]) -> dict[Level, list[Position]]:
    """Where each level has stood, the latest last."""
    stood: dict[Level, list[Position]] = {}
    for placement in _placements(draws):
        for key, level in zip(_ROLES, placement["pair"], strict=False):
            if at := placement[f"{key}_at"]:
                stood.setdefault((key, level), []).append((at[0], at[1]))
    return stood


def _renamed_labels(draws: list[Any], matrix: Matrix) -> dict[Level, str]:
    """The earlier name of a level without a position, where one has gone and one has come."""
    renamed = {}
    for column, key in enumerate(_ROLES):
        if (factor := matrix.factors.get(key)) and not factor.positions:
            drawn = {placement["pair"][column] for placement in _placements(draws)}
            gone, come = drawn - set(factor.levels), set(factor.levels) - drawn
            if len(gone) == len(come) == 1:
                renamed[key, come.pop()] = gone.pop()
    return renamed


def _placements(draws: list[Any]) -> Iterator[dict[str, Any]]:
    return (one for draw in draws if isinstance(draw, list) for one in draw if isinstance(one, dict))
