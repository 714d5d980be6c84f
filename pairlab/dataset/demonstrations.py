"""Which demonstrations are recorded, and which are still to be."""

import json
from collections.abc import Sequence
from functools import lru_cache

from pydantic import TypeAdapter

from pairlab.damage import DamageError
from pairlab.dataset.episode import Episode
from pairlab.design.placement import Placement
from pairlab.design.strategies import MAX_DEMONSTRATIONS
from pairlab.errors import UserError
from pairlab.store.database import now
from pairlab.store.draws import DesignKey
from pairlab.store.folder import Study
from pairlab.store.tables.episodes import EpisodeRow

PLACEMENT = TypeAdapter(Placement)
TWO_FACTORS = ["target", "goal"]


def recorded_episodes(study: Study) -> dict[str, Episode]:
    """Those recorded in this study that count, by placement id."""
    return {episode.placement.id: episode for episode in counted_episodes(study) if not episode.origin}


def counted_episodes(study: Study) -> list[Episode]:
    """Recorded or adopted, and neither replaced nor rejected."""
    return [episode for episode in latest_episodes(study) if not episode.rejected]


def design_episodes(study: Study) -> dict[DesignKey, list[Episode]]:
    """What each design trains on: its own placements, and every adopted episode of its pairs."""
    episodes, taken = sorted(counted_episodes(study), key=lambda episode: episode.index), {}
    names = [episode.placement.condition if episode.origin else episode.placement.id for episode in episodes]
    for key, placements in study.draws.demonstrations.items():
        wanted = {name for placement in placements for name in (placement.condition, placement.id)}
        taken[key] = [episode for episode, name in zip(episodes, names, strict=True) if name in wanted]
    return taken


def unused_episodes(study: Study) -> list[Episode]:
    """Adopted, on pairs that no design has."""
    pairs = {pair for design in study.draws.designs.values() for pair in design.pairs}
    return [one for one in counted_episodes(study) if one.origin and one.placement.condition not in pairs]


def latest_episodes(study: Study) -> list[Episode]:
    """Where a placement was recorded again, only the later episode."""
    count = study.dataset.episode_count()
    rows = study.ledger.episodes.all()
    if len(rows) != count:  # a kill leaves rows without an episode, but so does stale metadata
        study.dataset.check()
    rows = [row for row in rows if row.episode < count]
    if len(rows) < count:
        raise DamageError(
            f"{study.dataset.root} has {count} episodes, but the ledger knows the pairs of {len(rows)}.",
            "Restore ledger.sqlite from a backup, or move the dataset away to record again.",
        )
    if rows:
        _check_unchanged(json.loads(rows[0].conditions), recording_conditions(study))
    return list({one.index if one.origin else one.placement.id: one for one in map(_episode, rows)}.values())


def wanted_demonstrations(study: Study) -> dict[str, Placement]:
    """By id, so that one that two designs share counts once. A study that only evaluates wants none."""
    policies = study.settings.policies.values()
    if policies and all(recipe.checkpoint for recipe in policies):
        return {}
    # However many there are, a pair's adopted episodes stand in for all that its design would ask for.
    adopted = {episode.placement.condition for episode in counted_episodes(study) if episode.origin}
    designed = (one for placements in study.draws.demonstrations.values() for one in placements)
    return {one.id: one for one in designed if one.condition not in adopted}


def missing_demonstrations(study: Study) -> list[Placement]:
    recorded = recorded_episodes(study)
    return [placement for key, placement in wanted_demonstrations(study).items() if key not in recorded]


def commit_episodes(study: Study, episodes: Sequence[Episode]) -> None:
    """Make the store's draft part of the dataset. The ledger goes first: a row alone counts for nothing."""
    study.dataset.check_draft(episodes[0].index)
    rows = [
        EpisodeRow(
            episode=episode.index,
            placement=PLACEMENT.dump_json(episode.placement).decode(),
            frames=episode.frames,
            digest=episode.digest,
            conditions=json.dumps(recording_conditions(study)),
            recorded_at=now(),
            flags=json.dumps(episode.flags),
            rejected=False,
            origin=episode.origin,
        )
        for episode in episodes
    ]
    study.ledger.episodes.append(rows)
    study.dataset.commit_draft()


def recording_conditions(study: Study) -> dict[str, object]:
    """What all episodes of one dataset have in common, by its key in `study.toml`."""
    rig = study.settings.rig
    sizes = {name: list(size) for name, size in rig.image_sizes.items()}
    conditions = {"task": study.settings.task, "rig.kind": rig.kind, "rig.fps": rig.fps, "rig.cameras": sizes}
    factors = list(study.settings.matrix.factors)
    return conditions | ({} if factors == TWO_FACTORS else {"factors": factors})


@lru_cache(MAX_DEMONSTRATIONS)  # `status` reads every row a dozen times
def _episode(row: EpisodeRow) -> Episode:
    placement, flags = PLACEMENT.validate_json(row.placement), tuple(json.loads(row.flags))
    return Episode(row.episode, placement, row.frames, row.digest, flags, bool(row.rejected), row.origin)


def _check_unchanged(recorded: dict[str, object], wanted: dict[str, object]) -> None:
    recorded, wanted = ({"factors": TWO_FACTORS} | one for one in (recorded, wanted))
    for key, value in recorded.items():
        if wanted[key] != value:
            raise UserError(
                f"The dataset was recorded with {key} = {value!r}, and study.toml now says {wanted[key]!r}. "
                "Change it back, or move the dataset folder away to record again."
            )
