"""A run's checkpoints: each appears whole or not at all, and carries its manifest."""

import shutil
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from copy import copy
from dataclasses import replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from lerobot.configs.train import TrainPipelineConfig
from lerobot.utils.constants import PRETRAINED_MODEL_DIR, PRETRAINED_MODEL_EMA_DIR, TRAINING_STATE_DIR

from pairlab.files import seal_folder, write_whole
from pairlab.policies.manifest import Manifest, saved_manifests
from pairlab.sources import HUB_REFERENCE, MANIFEST_FILE, weights_digest

MIN_SECONDS_BETWEEN_SAVES = 120.0
WORK_PER_SAVE = 30  # saving for a resume takes about a thirtieth of the time at most


class Checkpoints:
    def __init__(self, output: Path, kept_steps: Collection[int]) -> None:
        self.output, self.kept_steps = output, kept_steps
        self.partial = output / "checkpoints" / ".partial"
        self.next_save = time.monotonic() + MIN_SECONDS_BETWEEN_SAVES
        shutil.rmtree(self.partial, ignore_errors=True)

    def latest(self) -> Manifest | None:
        return next(reversed(saved_manifests(self.output)), None)

    def folder(self, step: int | None) -> Path:
        return self.output / "checkpoints" / f"{step:06}"

    def is_due(self, step: int) -> bool:
        return step in self.kept_steps or time.monotonic() >= self.next_save

    def save(self, step: int, write: Callable[[Path], None], facts: dict[str, Any]) -> None:
        """`write` fills a folder as LeRobot does. Only the newest checkpoint keeps its optimizer's state."""
        started = time.monotonic()
        try:
            write(self.partial)
            model = PRETRAINED_MODEL_DIR
            if (self.partial / PRETRAINED_MODEL_EMA_DIR).exists():
                model = PRETRAINED_MODEL_EMA_DIR
            manifest = Manifest(
                checkpoint=(self.folder(step) / model).relative_to(self.output).as_posix(),
                id=weights_digest(self.partial / model),
                step=step,
                versions=_versions(),
                **facts,
            )
            write_whole(self.partial / model / MANIFEST_FILE, manifest.model_dump_json())
            seal_folder(self.partial, self.folder(step))
        finally:
            shutil.rmtree(self.partial, ignore_errors=True)
        self._drop_what_precedes(step)
        took = time.monotonic() - started
        self.next_save = time.monotonic() + max(MIN_SECONDS_BETWEEN_SAVES, WORK_PER_SAVE * took)

    def _drop_what_precedes(self, step: int) -> None:
        for folder in self.partial.parent.glob("[0-9]*"):
            if int(folder.name) < step:
                unwanted = folder / TRAINING_STATE_DIR if int(folder.name) in self.kept_steps else folder
                shutil.rmtree(unwanted, ignore_errors=True)


def without_local_paths(cfg: TrainPipelineConfig, base: str | None) -> TrainPipelineConfig:
    """The configuration to save, as a checkpoint may be published. A resumed run gets the paths anew."""
    cfg.policy.pretrained_path = base and Path(base if HUB_REFERENCE.fullmatch(base) else Path(base).name)
    saved = copy(cfg)
    saved.dataset = replace(cfg.dataset, root=None)
    saved.output_dir = saved.checkpoint_path = None
    return saved


def _versions() -> dict[str, str]:
    found = {}
    for name in ("pairlab", "lerobot", "torch", "transformers"):
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found
