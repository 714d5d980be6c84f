"""Which demonstrations are recorded, and which are still to be."""

import json
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from pairlab.config.study import StudySettings
from pairlab.damage import DamageError
from pairlab.dataset.episode import Episode
from pairlab.design.matrix import Condition
from pairlab.design.placement import PLACEMENT, Placement
from pairlab.errors import UserError
from pairlab.store.database import now
from pairlab.store.draws import DesignKey
from pairlab.store.folder import Study
from pairlab.store.stored_files import DATASET
from pairlab.store.tables.episodes import EpisodeRow

TWO_FACTORS = ["target", "goal"]


class Snapshot(Study):
    """A study with its episodes read once: as it stands, or as it would with other settings or rejections."""

    def __init__(
        self, study: Study, settings: StudySettings | None = None, rejected: frozenset[int] | None = None
    ) -> None:
        vars(self).update(vars(study))
        if settings:
            self.use(settings)
        self.episodes: list[Episode] = _read_episodes(self) if settings else latest_episodes(study)
        if rejected is not None:
            self.episodes = [replace(one, rejected=one.index in rejected) for one in self.episodes]


def recorded_episodes(study: Study) -> dict[str, Episode]:
    """Those recorded in this study that count for their own placement, by its id."""
    return {episode.placement.id: episode for episode in counted_episodes(study) if episode.as_designed}


def counted_episodes(study: Study) -> list[Episode]:
    """Recorded or adopted, and neither replaced nor rejected."""
    return [episode for episode in latest_episodes(study) if not episode.rejected]


def design_episodes(study: Study) -> dict[DesignKey, list[Episode]]:
    """What each design trains on: its own placements, and every adopted episode of its conditions."""
    episodes, taken = sorted(counted_episodes(study), key=lambda episode: episode.index), {}
    for key, placements in study.draws.demonstrations.items():
        names = {placement.id for placement in placements}
        adopted = {one.index for own in _adopted(episodes, placements).values() for one in own}
        taken[key] = [
            one
            for one in episodes
            if (one.placement.id in names if one.as_designed else one.index in adopted)
        ]
    return taken


def unused_episodes(study: Study) -> list[Episode]:
    """Adopted, and in no design."""
    used = {episode.index for episodes in design_episodes(study).values() for episode in episodes}
    return [one for one in counted_episodes(study) if one.origin and one.index not in used]


def latest_episodes(study: Study) -> list[Episode]:
    """Where a placement was recorded again, only the later episode."""
    return study.episodes if isinstance(study, Snapshot) else _read_episodes(study)


def missing_by_design(study: Study) -> dict[DesignKey, list[Placement]]:
    """An adopted episode stands for one demonstration. A study that only evaluates misses none."""
    designs = study.draws.demonstrations
    if _only_evaluates(study):
        return {key: [] for key in designs}
    episodes = latest_episodes(study)
    recorded = {one.placement.id for one in episodes if one.as_designed and not one.rejected}
    missing: dict[DesignKey, list[Placement]] = {}
    for key, placements in designs.items():
        asked, missing[key] = Counter(one.condition for one in placements), []
        covered = {
            condition: _stand_for(own, asked[condition])
            for condition, own in _adopted(episodes, placements).items()
        }
        for placement in (one for one in placements if one.id not in recorded):
            if covered.get(placement.condition):
                covered[placement.condition] -= 1
            else:
                missing[key].append(placement)
    return missing


def missing_demonstrations(study: Study) -> list[Placement]:
    """One that two designs share counts once."""
    return list({one.id: one for own in missing_by_design(study).values() for one in own}.values())


def wanted_demonstrations(study: Study) -> dict[str, Placement]:
    """Those that are recorded here or are still to be, by id."""
    if _only_evaluates(study):
        return {}
    study = Snapshot(study)
    names = recorded_episodes(study).keys() | {one.id for one in missing_demonstrations(study)}
    return {one.id: one for own in study.draws.demonstrations.values() for one in own if one.id in names}


def commit_episodes(study: Study, episodes: Sequence[Episode]) -> None:
    """Make the store's draft part of the dataset, together with its rows."""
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
    with study.dataset.appending(episodes[0].index):
        study.ledger.episodes.append(rows)
        study.ledger.edits.set_basis(study.settings)


def recording_conditions(study: Study) -> dict[str, object]:
    """What all episodes of one dataset have in common, by its key in `study.toml`."""
    rig = study.settings.rig
    sizes = {name: list(size) for name, size in rig.image_sizes.items()}
    conditions = {"task": study.settings.task, "rig.kind": rig.kind, "rig.fps": rig.fps, "rig.cameras": sizes}
    factors = list(study.settings.matrix.factors)
    return (
        conditions
        | ({} if factors == TWO_FACTORS else {"factors": factors})
        | study.scenes.recording_conditions
    )


def edit_command(study: Study, action: str, *arguments: object, factor: str | None = None) -> str:
    """As it is typed in a shell. It names the factor only where another has a level of the same name."""
    others = [one for key, one in study.settings.matrix.factors.items() if key != factor]
    options = [f"--factor={factor}"] if factor and any(arguments[0] in one.levels for one in others) else []
    if any(isinstance(one, str) and one.startswith("-") for one in arguments):
        options.append("--")
    return shlex.join(["pairlab", "edit", str(study.folder), action, *options, *map(str, arguments)])


def _only_evaluates(study: Study) -> bool:
    policies = study.settings.policies.values()
    return bool(policies) and all(recipe.checkpoint for recipe in policies)


def _adopted(episodes: Iterable[Episode], placements: Iterable[Placement]) -> dict[Condition, list[Episode]]:
    """Those that count by their label. Like a recorded one, each holds only where its levels stood."""
    places, found = {one.condition: one for one in placements}, defaultdict(list)
    for episode in (one for one in episodes if not one.as_designed):
        own = episode.placement
        if designed := places.get(own.condition):
            positions = (own.target_at, designed.target_at), (own.goal_at, designed.goal_at)
            if all(was == now or not was or not now for was, now in positions):
                found[own.condition].append(episode)
    return found


def _stand_for(adopted: Sequence[Episode], asked: int) -> int:
    """For how many demonstrations. What format 1 waived stays waived until the count is raised."""
    earlier = sum(asked <= (one.stands_for or 0) for one in adopted)
    return sum(not one.rejected for one in adopted) + (max(asked - earlier, 0) if earlier else 0)


def _read_episodes(study: Study) -> list[Episode]:
    count = study.dataset.episode_count()
    rows = study.ledger.episodes.all()
    if len(rows) != count:  # a commit may be under way, but stale metadata looks the same
        study.dataset.check()
    rows = [row for row in rows if row.episode < count]
    if len(rows) < count:
        raise DamageError(
            f"{study.dataset.root} has {count} episodes, but the ledger knows the pairs of {len(rows)}.",
            "Restore ledger.sqlite from a backup.",
        )
    if rows:
        _check_unchanged(study, json.loads(rows[0].conditions))
    return list(
        {one.placement.id if one.as_designed else one.index: one for one in map(_episode, rows)}.values()
    )


def _episode(row: EpisodeRow) -> Episode:
    return Episode(
        row.episode,
        PLACEMENT.validate_json(row.placement),
        row.frames,
        row.digest,
        tuple(json.loads(row.flags)),
        bool(row.rejected),
        row.origin,
        relabelled=bool(row.relabelled),
        reworded=row.first_instruction is not None,
        stands_for=row.stands_for,
    )


def _check_unchanged(study: Study, recorded: dict[str, object]) -> None:
    recorded, wanted = ({"factors": TWO_FACTORS} | one for one in (recorded, recording_conditions(study)))
    for key in recorded | wanted:
        if wanted.get(key) != (value := recorded.get(key)):
            fix = (
                f"keep the work under the new words with: {edit_command(study, 'task', wanted[key])}"
                if key == "task"
                else f"start afresh, since one dataset cannot hold both: {study.files.afresh(DATASET)}."
            )
            raise UserError(
                f"The dataset was recorded with {key} = {value!r}, and study.toml now says "
                f"{wanted.get(key)!r}. Change it back, or {fix}"
            )
