"""New episodes, copied into the store's draft without encoding their videos again."""

from collections.abc import Sequence
from typing import Any

from pairlab.dataset.adoption.fingerprint import fingerprint
from pairlab.dataset.adoption.import_plan import ImportPlan
from pairlab.dataset.encoding import coarse
from pairlab.dataset.episode import POSITIONS, TIMING, Episode, with_positions_as
from pairlab.dataset.writer import DraftWriter, Filmed
from pairlab.design.placement import Placement
from pairlab.naming import digest
from pairlab.store.datasets.videos import copy_cut, images
from pairlab.store.folder import Study

IMAGES_FOR_STATISTICS = 3
"""The source's own may lack the quantiles that the other episodes have."""


def copy_to_draft(
    study: Study, import_plan: ImportPlan, placements: Sequence[tuple[int, Placement]]
) -> list[Episode]:
    """`placements` pairs each with its episode's index in the source."""
    source, episodes = import_plan.source, []
    fps, features = study.settings.rig.fps, _features(study, import_plan)
    writer = DraftWriter(
        study.dataset, study.draws.matrix, fps=fps, features=features, robot_type=source.robot_type
    )
    for source_index, placement in placements:
        new, task = import_plan.new[source_index], study.settings.instruction(placement.condition)
        frames, content, filmed = len(new.columns["timestamp"]), [], {}
        for key, cut in sorted(new.cuts.items()):
            content.append(copy_cut(cut, writer.next_video(key)))
            sample = list(map(coarse, images(cut, IMAGES_FOR_STATISTICS)))
            filmed[key] = Filmed(float((cut.first - cut.keyframe) * cut.tick), sample)
        index = writer.add_columns(new.columns, frames, filmed, placement, task=task)
        name = digest(placement.condition, task, fingerprint(new.columns), content)
        episodes.append(Episode(index, placement, frames, name, origin=f"{source.name}#{source_index}"))
    writer.finish()
    return episodes


def _features(study: Study, import_plan: ImportPlan) -> dict[str, Any]:
    rig = study.settings.rig
    features: dict[str, Any] = {
        key: each | {"shape": tuple(each["shape"])}
        for key, each in with_positions_as(POSITIONS, import_plan.features).items()
    }
    for key, feature in features.items():
        if feature["dtype"] == "video":  # as the rig gives them, for episodes that are recorded later
            size = rig.image_sizes[key.rpartition(".")[2]]
            feature |= {"shape": (*size, 3), "names": ["height", "width", "channels"]}
        else:
            feature["dtype"] = "float32"
    return features if rig.simulated else features | TIMING  # or episodes recorded later would lose theirs
