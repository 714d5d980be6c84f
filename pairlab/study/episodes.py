"""Which demonstrations are recorded, and which are still to be."""

import json
from collections.abc import Sequence

from pydantic import TypeAdapter

from pairlab.dataset.episode import Episode
from pairlab.design.placement import Placement
from pairlab.errors import UserError
from pairlab.study.folder import Study
from pairlab.study.ledger import insert, now

PLACEMENT = TypeAdapter(Placement)


def recorded_episodes(study: Study) -> dict[str, Episode]:
    """By placement id. Where a placement was recorded again, the later episode counts."""
    query = "SELECT * FROM episodes WHERE episode < ? ORDER BY episode"
    rows = study.ledger.read(query, count := study.dataset.episode_count())
    if len(rows) < count:
        raise UserError(
            f"{study.dataset.root} has {count} episodes, but the ledger knows the pairs of {len(rows)}. "
            "Restore ledger.sqlite from a backup, or move the dataset away to record again."
        )
    if rows:
        _check_unchanged(json.loads(rows[0]["conditions"]), recording_conditions(study))
    episodes = (
        Episode(row["episode"], PLACEMENT.validate_json(row["placement"]), row["frames"], row["digest"])
        for row in rows
    )
    return {episode.placement.id: episode for episode in episodes}


def wanted_demonstrations(study: Study) -> dict[str, Placement]:
    """By id, so that one that two designs share counts once. A study that only evaluates wants none."""
    policies = study.settings.policies.values()
    if policies and all(recipe.checkpoint for recipe in policies):
        return {}
    return {one.id: one for placements in study.draws.demonstrations.values() for one in placements}


def missing_demonstrations(study: Study) -> list[Placement]:
    recorded = recorded_episodes(study)
    return [placement for key, placement in wanted_demonstrations(study).items() if key not in recorded]


def commit_episodes(study: Study, episodes: Sequence[Episode]) -> None:
    """Make the store's draft part of the dataset. The ledger goes first: a row alone counts for nothing."""
    with study.ledger.transaction() as ledger:
        ledger.execute("DELETE FROM episodes WHERE episode >= ?", (episodes[0].index,))
        for episode in episodes:
            insert(
                ledger,
                "episodes",
                episode=episode.index,
                placement=PLACEMENT.dump_json(episode.placement).decode(),
                frames=episode.frames,
                digest=episode.digest,
                conditions=json.dumps(recording_conditions(study)),
                recorded_at=now(),
            )
    study.dataset.commit_draft()


def recording_conditions(study: Study) -> dict[str, object]:
    """What all episodes of one dataset have in common, by its key in `study.toml`."""
    rig = study.settings.rig
    sizes = {name: list(size) for name, size in rig.picture_sizes.items()}
    return {"task": study.settings.task, "rig.kind": rig.kind, "rig.fps": rig.fps, "rig.cameras": sizes}


def _check_unchanged(recorded: dict[str, object], wanted: dict[str, object]) -> None:
    for key, value in recorded.items():
        if wanted[key] != value:
            raise UserError(
                f"The dataset was recorded with {key} = {value!r}, and study.toml now says {wanted[key]!r}. "
                "Change it back, or move the dataset folder away to record again."
            )
