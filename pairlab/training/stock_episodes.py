"""The labelled episodes that stock LeRobot trained a checkpoint on, read from its dataset."""

from collections import Counter
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

import pyarrow.dataset
from pyarrow import ArrowException
from safetensors import SafetensorError, safe_open

from pairlab.design.matrix import Condition
from pairlab.design.training_set import TrainingSet
from pairlab.errors import UserError
from pairlab.joints import ACTION
from pairlab.policies.checks import read_config
from pairlab.policies.manifest import training_dataset
from pairlab.sources import TRAINING_FILE
from pairlab.store.datasets.layout import INFO
from pairlab.store.datasets.metadata import read_source
from pairlab.training.eval_split import without_eval_split

_LABEL = "placement."


def training_set_in_dataset(checkpoint: Path, *, by_pairlab: bool) -> TrainingSet | None:
    """None unless the dataset is on this machine, is whole, and labels each of those episodes."""
    # It is no part of the study, so its damage is none of the study's.
    with suppress(ArrowException, SafetensorError, OSError, ValueError, TypeError, LookupError, UserError):
        if dataset := training_dataset(checkpoint):
            files = [dataset[0] / INFO, *sorted(dataset[0].glob("data/*/*.parquet")), *checkpoint.iterdir()]
            return _read(checkpoint, dataset[0], by_pairlab, tuple(file.stat().st_ctime_ns for file in files))
    return None


@lru_cache(64)  # a sitting asks for its checkpoints after every trial
def _read(checkpoint: Path, root: Path, by_pairlab: bool, _stamps: tuple[int, ...]) -> TrainingSet | None:
    source = read_source(root.name, root, holds=lambda _: True, fetch=lambda _: None)
    keys = [
        key for key, one in source.features.items() if key.startswith(_LABEL) and one["dtype"] == "string"
    ]
    if not keys:
        return None
    episodes = source.episodes
    # Stock LeRobot copies the whole dataset's statistics, which so tell how far that had grown by then.
    if not by_pairlab and (frames := _frames_in_statistics(checkpoint)):
        episodes = episodes[: list(accumulate(one.frames for one in episodes)).index(frames) + 1]
    config = read_config(checkpoint, TRAINING_FILE, needs="dataset")["dataset"]
    chosen = episodes if config.get("episodes") is None else [episodes[n] for n in config["episodes"]]
    excluded = set(config.get("exclude_episodes") or ())
    chosen = [one for one in chosen if one.index not in excluded]
    chosen = without_eval_split(chosen, config.get("eval_split"), lambda one: one.tasks[:1])
    first_frames = pyarrow.dataset.dataset([root / file for file in {one.data for one in chosen}]).to_table(
        ["episode_index", *keys], filter=pyarrow.dataset.field("frame_index") == 0
    )
    labels = {row.pop("episode_index"): Condition(*row.values()) for row in first_frames.to_pylist()}
    counts = Counter(labels[one.index] for one in chosen)
    if not all(map(all, counts)):
        return None
    return TrainingSet(factors=[key.removeprefix(_LABEL) for key in keys], episodes=sorted(counts.items()))


def _frames_in_statistics(checkpoint: Path) -> int | None:
    for path in sorted(checkpoint.glob("policy_postprocessor*.safetensors")):
        with safe_open(path, "numpy") as file:
            if f"{ACTION}.count" in file.keys():  # noqa: SIM118 (it is no dictionary)
                return int(file.get_tensor(f"{ACTION}.count").item())
    return None
