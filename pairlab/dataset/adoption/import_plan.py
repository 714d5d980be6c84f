"""What a source holds that the study does not, with every check done and nothing written."""

import json
from collections import defaultdict, deque
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pairlab.config.hub import LABELS_FILE
from pairlab.damage import reading
from pairlab.dataset.adoption.fingerprint import fingerprint
from pairlab.dataset.adoption.fit import features_to_take
from pairlab.dataset.adoption.labels import SHIFT, Labels, label_columns, labels_in_columns
from pairlab.dataset.adoption.source import open_source
from pairlab.dataset.adoption.units import read_units
from pairlab.dataset.demonstrations import counted_episodes, latest_episodes
from pairlab.dataset.episode import TAKEN_AT
from pairlab.design.matrix import Condition
from pairlab.errors import UserError
from pairlab.joints import ACTION, STATE
from pairlab.policies.checks import IMAGES
from pairlab.settings import Unit
from pairlab.store.datasets.columns import Columns, check_columns, read_columns
from pairlab.store.datasets.metadata import Source
from pairlab.store.datasets.videos import Cut, find_cuts
from pairlab.store.folder import Study
from pairlab.store.stored_files import DATASET

SIMULATED_ROBOT = "so101_sim"


@dataclass(frozen=True)
class NewEpisode:
    columns: Columns
    cuts: dict[str, Cut]
    """By feature key."""
    converted: bool
    """From -100 to 100 into degrees."""


@dataclass(frozen=True)
class ImportPlan:
    source: Source
    features: dict[str, dict[str, Any]]
    new: dict[int, NewEpisode]
    held: Labels
    """The episodes that the study has already, under the labels that they have there."""
    own_labels: Labels
    """From the source's `placement.*` columns."""
    withdrawn: set[int]
    """Replaced or rejected in the pairlab study that recorded them, and so never new."""


def inspect(
    study: Study,
    reference: str,
    *,
    relative_to: Path,
    calibration: Path | None = None,
    unit: Unit | None = None,
) -> ImportPlan:
    latest_episodes(study)  # refuses a study whose settings have left its own dataset behind
    source = open_source(reference, relative_to)
    features = features_to_take(source, study)
    matrix = study.draws.matrix
    columns = read_columns(source, [*features, *label_columns(matrix), SHIFT])
    for episode in source.episodes:
        check_columns(source, episode, columns[episode.index])
    by_pairlab = TAKEN_AT in source.features or source.robot_type == SIMULATED_ROBOT
    readings = read_units(
        columns,
        calibration=calibration,
        stated=unit,
        assume_degrees=by_pairlab or study.settings.rig.simulated,
    )
    ours = _conditions_by_fingerprint(study)
    for index, one in enumerate(readings):
        if one.scale and fingerprint(columns[index]) in ours:
            raise UserError(
                f"Episode {index} of {source.name} runs from -100 to 100, and the study took it for degrees. "
                f"Start afresh: {study.files.afresh(DATASET)}."
            )
    columns = [one.in_degrees(own) for one, own in zip(readings, columns, strict=True)]
    # Each of ours stands for one of theirs, so that two episodes that moved alike both count.
    twins = (ours[fingerprint(one)] for one in columns)
    held = {index: alike.popleft() for index, alike in enumerate(twins) if alike}
    withdrawn = _withdrawn(source) - held.keys()
    episodes = [one for one in source.episodes if one.index not in held and one.index not in withdrawn]
    for episode in episodes:
        if problem := readings[episode.index].problem:
            raise UserError(f"The joints in episode {episode.index} of {source.name} {problem}")
    new = {one.index: NewEpisode(columns[one.index], {}, bool(readings[one.index].scale)) for one in episodes}
    for camera, size in study.settings.rig.image_sizes.items() if new else ():
        key = IMAGES + camera
        source.fetch(sorted({episode.footage[key].video for episode in episodes}))
        for episode, cut in zip(episodes, find_cuts(source, episodes, key, size), strict=True):
            new[episode.index].cuts[key] = cut
    return ImportPlan(source, features, new, held, labels_in_columns(columns, matrix), withdrawn)


def _withdrawn(source: Source) -> set[int]:
    if (source.root / LABELS_FILE).exists():
        with reading(source.name, LABELS_FILE):
            episodes = json.loads((source.root / LABELS_FILE).read_bytes())["episodes"]
            return {episode["episode"] for episode in episodes if not episode["counts"]}
    if source.root.name == "dataset" and (source.root.parent / "ledger.sqlite").exists():
        counted = counted_episodes(Study(source.root.parent))
        return set(range(len(source.episodes))) - {episode.index for episode in counted}
    return set()


def _conditions_by_fingerprint(study: Study) -> defaultdict[str, deque[Condition]]:
    conditions, matrix = defaultdict[str, deque[Condition]](deque), study.draws.matrix
    if study.dataset.episode_count():
        source = open_source(str(study.dataset.root), study.folder)
        ours = read_columns(source, [ACTION, STATE, *label_columns(matrix)])
        for index, condition in labels_in_columns(ours, matrix).items():
            conditions[fingerprint(ours[index])].append(condition)
    return conditions
