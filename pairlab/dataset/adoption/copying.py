"""New episodes, copied into the store's draft as LeRobot would have written them."""

from collections.abc import Sequence
from typing import Any

import datasets
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from lerobot.datasets import LeRobotDatasetMetadata
from lerobot.datasets.compute_stats import (
    auto_downsample_height_width,
    compute_episode_stats,
    get_feature_stats,
)
from lerobot.datasets.feature_utils import get_hf_features_from_features
from lerobot.datasets.utils import update_chunk_file_indices

from pairlab.dataset.adoption.fingerprint import fingerprint
from pairlab.dataset.adoption.import_plan import ImportPlan
from pairlab.dataset.episode import TAKEN_AT, TIMING, Episode
from pairlab.dataset.writer import REPO_ID, label_features, labels_of
from pairlab.design.placement import Placement
from pairlab.naming import digest
from pairlab.store.datasets.columns import Columns
from pairlab.store.datasets.videos import Cut, copy_cut, images
from pairlab.store.folder import Study

IMAGES_FOR_STATISTICS = 3


def copy_to_draft(
    study: Study, import_plan: ImportPlan, placements: Sequence[tuple[int, Placement]]
) -> list[Episode]:
    """`placements` pairs each with its episode's index in the source."""
    meta = _open_draft(study, import_plan)
    tasks = {index: study.settings.instruction(placement.condition) for index, placement in placements}
    meta.save_episode_tasks(list(dict.fromkeys(tasks.values())))
    last = meta.episodes[-1] if meta.total_episodes else None
    files = _next_files(meta, last, ["data"])
    data = meta.root / meta.data_path.format(**_numbers(files, "data"))
    data.parent.mkdir(parents=True, exist_ok=True)
    features, episodes = get_hf_features_from_features(meta.features), []
    with pq.ParquetWriter(data, features.arrow_schema) as writer:
        for source_index, placement in placements:
            new, index, task = import_plan.new[source_index], meta.total_episodes, tasks[source_index]
            columns = _columns(meta, new.columns, labels_of(study.draws.matrix, placement), task)
            columns = {key: columns[key] for key in features}
            writer.write_table(pa.table({key: each.tolist() for key, each in columns.items()}, writer.schema))
            frames = len(columns["index"])
            last = files | _next_files(meta, last, [f"videos/{key}" for key in new.cuts])
            statistics, content = compute_episode_stats(columns, meta.features), []
            for key, cut in sorted(new.cuts.items()):
                video = meta.video_path.format(video_key=key, **_numbers(last, f"videos/{key}"))
                content.append(copy_cut(cut, meta.root / video))
                start = float((cut.first - cut.keyframe) * cut.tick)
                last |= {
                    f"videos/{key}/from_timestamp": start,
                    f"videos/{key}/to_timestamp": start + frames / meta.fps,
                }
                statistics[key] = _image_statistics(cut)
            meta.save_episode(index, frames, [task], statistics, last)
            name = digest(placement.condition, task, fingerprint(new.columns), content)
            episodes.append(
                Episode(index, placement, frames, name, origin=f"{import_plan.source.name}#{source_index}")
            )
    meta.finalize()
    return episodes


def _open_draft(study: Study, import_plan: ImportPlan) -> LeRobotDatasetMetadata:
    datasets.disable_progress_bars()
    store, rig = study.dataset, study.settings.rig
    store.open_draft()
    if store.episode_count():
        return LeRobotDatasetMetadata(REPO_ID, root=store.draft)
    features: dict[str, Any] = {
        key: each | {"shape": tuple(each["shape"])} for key, each in import_plan.features.items()
    }
    for key, feature in features.items():
        if feature["dtype"] == "video":  # as the rig gives them, for episodes that are recorded later
            size = rig.image_sizes[key.rpartition(".")[2]]
            feature |= {"shape": (*size, 3), "names": ["height", "width", "channels"]}
        else:
            feature["dtype"] = "float32"
    features |= label_features(study.draws.matrix)
    if not rig.simulated:  # or episodes that are recorded later would lose theirs
        features |= TIMING
    return LeRobotDatasetMetadata.create(
        REPO_ID, rig.fps, features, import_plan.source.robot_type, root=store.draft
    )


def _columns(meta: LeRobotDatasetMetadata, theirs: Columns, labels: dict[str, Any], task: str) -> Columns:
    frames = np.arange(len(theirs["timestamp"]))
    times = (frames / meta.fps).astype(np.float32)
    constants = labels | {"episode_index": meta.total_episodes, "task_index": meta.get_task_index(task)}
    counters = {"timestamp": times, "frame_index": frames, "index": meta.total_frames + frames}
    repeated = {key: np.array([value] * len(frames)) for key, value in constants.items()}
    return {TAKEN_AT: times} | theirs | repeated | counters


def _next_files(
    meta: LeRobotDatasetMetadata, last: dict[str, Any] | None, kinds: list[str]
) -> dict[str, Any]:
    files = {}
    for kind in kinds:
        numbers = (
            update_chunk_file_indices(*_numbers(last, kind).values(), meta.chunks_size) if last else (0, 0)
        )
        files[f"{kind}/chunk_index"], files[f"{kind}/file_index"] = numbers
    return files


def _numbers(episode: dict[str, Any], kind: str) -> dict[str, int]:
    return {part: episode[f"{kind}/{part}"] for part in ("chunk_index", "file_index")}


def _image_statistics(cut: Cut) -> dict[str, np.ndarray]:
    """The source's own may lack the quantiles that the other episodes have."""
    sample = [
        auto_downsample_height_width(one.transpose(2, 0, 1)) for one in images(cut, IMAGES_FOR_STATISTICS)
    ]
    found = get_feature_stats(np.stack(sample) / 255, axis=(0, 2, 3), keepdims=True)
    return {name: value[0] for name, value in found.items()} | {"count": np.array([len(sample)])}
