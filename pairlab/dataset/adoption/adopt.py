"""Adding a source's labelled episodes to the study, and saying what became of each."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import batched

import numpy as np
from filelock import Timeout

from pairlab.dataset.adoption.corrections import with_corrections
from pairlab.dataset.adoption.import_plan import ImportPlan, inspect
from pairlab.dataset.adoption.labels import SHIFT, Labels, labels_in_sheet
from pairlab.dataset.demonstrations import commit_episodes, edit_command, latest_episodes
from pairlab.design.placement import Placement, place
from pairlab.errors import UserError
from pairlab.store.folder import Study

EPISODES_A_COMMIT = 50


@dataclass(frozen=True)
class Adoption:
    """Episodes by their index in the source."""

    import_plan: ImportPlan
    adopted: list[int]
    unlabelled: list[int]


def follow(study: Study) -> Adoption:
    """Adopt what is new and labelled in the dataset under `[follow]`. Call it while holding the study."""
    if (followed := study.settings.follow) is None:
        raise UserError(
            "The study follows no dataset. Name one, or add [follow] with its `dataset` to study.toml."
        )
    calibration = study.folder / followed.calibration if followed.calibration else None
    import_plan = inspect(
        study, followed.dataset, relative_to=study.folder, calibration=calibration, unit=followed.unit
    )
    labels = import_plan.own_labels
    if followed.labels:
        count = len(import_plan.source.episodes)
        labels = labels | labels_in_sheet(study.folder / followed.labels, study.draws.matrix, episodes=count)
    return adopt(study, import_plan, with_corrections(study, labels, import_plan.held))


def check_labels(study: Study, import_plan: ImportPlan, labels: Labels) -> None:
    study.draws.matrix.check_levels(set(labels.values()))
    for index, pair in import_plan.held.items():
        if labels.get(index, pair) != pair:
            raise UserError(
                f"Episode {index} of {import_plan.source.name} is in the study as {pair}, and is now "
                f"labelled {labels[index]}. Label it as before, or correct the study with: "
                + edit_command(study, "relabel", _own_index(study, import_plan, index), *labels[index])
            )


def _own_index(study: Study, import_plan: ImportPlan, index: int) -> object:
    """In the study's dataset. It is not known once the source has been renamed."""
    origin = f"{import_plan.source.name}#{index}"
    return next((one.index for one in latest_episodes(study) if one.origin == origin), "EPISODE")


def adopt(
    study: Study, import_plan: ImportPlan, labels: Labels, on_progress: Callable[[int], object] = bool
) -> Adoption:
    """`on_progress` gets the number of episodes that have just become safe on disk."""
    check_labels(study, import_plan, labels)
    labelled = {index: labels[index] for index in import_plan.new if index in labels}
    if labelled:
        try:
            with study.table_lock().acquire(blocking=False):
                from pairlab.dataset.adoption.copying import copy_to_draft  # loads LeRobot

                for batch in batched(_placements(study, import_plan, labelled), EPISODES_A_COMMIT):
                    commit_episodes(study, copy_to_draft(study, import_plan, batch))
                    on_progress(len(batch))
        except Timeout:
            raise UserError(
                "A sitting is under way on this study. End its command with Ctrl-C, and close its page."
            ) from None
    return Adoption(import_plan, list(labelled), [index for index in import_plan.new if index not in labels])


def _placements(study: Study, import_plan: ImportPlan, labels: Labels) -> Iterator[tuple[int, Placement]]:
    repeats = Counter(episode.placement.condition for episode in latest_episodes(study))
    for index, pair in labels.items():
        stored = import_plan.new[index].columns.get(SHIFT, np.empty(0))
        x, y, goal_x, goal_y, yaw = stored[0].tolist() if stored.shape[1:] == (5,) else [0.0] * 5
        matrix, repeat = study.draws.matrix, repeats[pair]
        yield index, place(matrix, pair, repeat, target_shift=(x, y), goal_shift=(goal_x, goal_y), yaw=yaw)
        repeats[pair] += 1
