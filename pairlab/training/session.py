"""One run of LeRobot's own training loop. Each public method but `train` wraps one function that it calls."""

import logging
from collections.abc import Callable
from copy import copy
from pathlib import Path
from typing import Any

import torch
from lerobot.configs import FeatureType, PreTrainedConfig
from lerobot.configs.train import TrainPipelineConfig
from lerobot.datasets import LeRobotDataset
from lerobot.policies import PreTrainedPolicy
from lerobot.utils.constants import ACTION, PRETRAINED_MODEL_DIR
from lerobot.utils.feature_utils import dataset_to_policy_features

from pairlab.config.recipes import FAMILIES, Preset
from pairlab.dataset.episode import POSITIONS, SEEN_POSITIONS
from pairlab.policies import device, upstream
from pairlab.policies.checks import IMAGES, base_folder, camera_slots
from pairlab.policies.loading import load_backbone, load_strictly, read_policy_config
from pairlab.sources import WEIGHTS, described, offline
from pairlab.training import episodes
from pairlab.training.arguments import lerobot_arguments
from pairlab.training.batches import Batches
from pairlab.training.cache import Cache
from pairlab.training.checkpoints import Checkpoints, without_local_paths
from pairlab.training.fast import fast_path
from pairlab.training.fast.act import freeze_stages
from pairlab.training.fast.layouts import make_contiguous
from pairlab.training.fast.step import Step
from pairlab.training.history import History
from pairlab.training.images import CameraImages, fill
from pairlab.training.run import Progress, RunSpec

Stock = Callable[..., Any]


class Session:
    def __init__(self, spec: RunSpec, on_progress: Callable[[Progress], None], preset: Preset | None = None):
        self.spec, self.preset = spec, preset or spec.recipe.resolved()
        self.device = torch.device(self.preset.options.get("policy.device") or device.best_device())
        self.checkpoints = Checkpoints(spec.output, spec.recipe.kept_steps())
        self.resumed = self.checkpoints.latest()
        self.history = History(self.preset.steps, self.resumed, on_progress)
        self.step: Step | None = None

    def train(self) -> None:
        resume = self.checkpoints.folder(self.resumed.step) / PRETRAINED_MODEL_DIR if self.resumed else None
        slots = camera_slots(
            self.spec.recipe, self.spec.cameras(), self.preset.base, self.spec.on_arm, resume
        )
        self.slots = {IMAGES + camera: IMAGES + slot for camera, slot in slots.items()}
        renames = {camera: slot for camera, slot in self.slots.items() if camera != slot}
        self.source = resume or (base_folder(self.preset.base) if self.preset.base else None)
        if self.source:
            if not resume and "policy.type" not in self.preset.options:  # LeRobot is about to read it
                read_policy_config(self.source, self.device)
            size = sum(path.stat().st_size for path in self.source.glob(WEIGHTS))
            device.require_memory(size, torch.device("cpu"), "Loading the weights")
        arguments = lerobot_arguments(self.spec, self.preset, renames, self.device, resume)
        if self.preset.policy_type == "pi05":
            upstream.allow_small_pi05()
        with offline(self.preset.policy_type in FAMILIES):
            upstream.run_lerobot_train(arguments, self)

    def datasets(self, stock: Stock, cfg: TrainPipelineConfig) -> tuple[LeRobotDataset, Any]:
        self.cfg = cfg
        self.dataset, held_out = episodes.open_locally(
            lambda: stock(cfg), self.spec.dataset, self.spec.episodes
        )
        opened = (self.dataset, held_out) if held_out else (self.dataset,)
        for dataset in opened:
            upstream.rename_feature(dataset, POSITIONS, SEEN_POSITIONS)
        hidden = episodes.hidden_features(self.dataset, self.slots, self.preset.sees_positions)
        for dataset in opened:
            upstream.hide_features(dataset, hidden)
        self.dataset.meta.stats = episodes.own_statistics(self.dataset, cfg)
        return self.dataset, held_out

    def policy(self, stock: Stock, cfg: PreTrainedConfig, **arguments: Any) -> PreTrainedPolicy:
        if not self.resumed:
            # The study's own shapes, and no slot that stays empty: π0.5 pays 256 tokens for each.
            features = dataset_to_policy_features(self.dataset.features)
            states = {key: f for key, f in features.items() if f.type in (FeatureType.STATE, FeatureType.ENV)}
            cfg.input_features = states | {slot: features[camera] for camera, slot in self.slots.items()}
        chooses_precision = cfg.type == "smolvla" and "policy.dtype" not in self.preset.options
        if chooses_precision and not device.has_native_bf16(self.device):
            cfg.dtype = torch.float32  # LeRobot ignores it, but it tells each later load not to round
        fp32 = cfg.type in FAMILIES and cfg.dtype == torch.float32
        if self.source:
            policy = load_strictly(lambda: stock(cfg, **arguments), self.source, fp32=fp32)
        else:
            policy = stock(cfg, **arguments)
            if fp32:
                policy.float()
            if self.preset.backbone:
                load_backbone(policy, self.preset.backbone)
        if cfg.type == "pi05" and self.preset.backbone:
            # Random codes tell tokens apart, and updating the whole table would slow every step.
            policy.model.paligemma_with_expert.paligemma.get_input_embeddings().requires_grad_(False)
        if self.preset.frozen_stages:
            freeze_stages(policy.model.backbone, self.preset.frozen_stages)
        device.return_freed_memory()
        return policy

    def processors(self, stock: Stock, **arguments: Any) -> tuple[Any, Any]:
        self.preprocessor, postprocessor = stock(**arguments)
        return self.preprocessor, postprocessor

    def optimizer(self, stock: Stock, cfg: TrainPipelineConfig, policy: PreTrainedPolicy) -> tuple[Any, Any]:
        self.model = policy
        trained = device.weight_bytes(policy, trained_only=True)
        device.require_memory(device.ADAM_COPIES * trained, self.device, "Beside the model, its optimizer")
        to_come = sum(step > self.history.step for step in self.checkpoints.kept_steps)
        # While one checkpoint with its optimizer's state is written, the one before still stands.
        self.disk_needed = (to_come + 1) * device.weight_bytes(policy) + 2 * 2 * trained
        device.require_disk(self.disk_needed, self.spec.output)
        if "policy.optimizer_lr_backbone" in self.preset.options:
            cfg = copy(cfg)
            cfg.use_policy_training_preset = True  # only then does the backbone get its own rate
        return stock(cfg, policy)

    def loaders(self, stock: Stock, cfg: TrainPipelineConfig, *arguments: Any) -> tuple[Any, Any]:
        loader, held_out_loader = stock(cfg, *arguments)
        fast = fast_path(cfg, self.model, self.preprocessor, self.slots)
        logging.info("pairlab's fast path: %s", type(fast).__name__ if fast else "none for these options")
        meta = self.dataset.meta
        videos = [key for key in self.slots if key in meta.video_keys and key not in meta.depth_keys]
        plain = videos == list(self.slots) and not meta.has_language_columns
        gathers = fast is not None and plain and not cfg.dataset.image_transforms.enable
        cache = Cache(self.spec.cache, int(self.spec.cache_gb * device.GB), self.disk_needed)
        encoders = {key: fast.encoders[key] if fast and gathers else [] for key in videos}
        cameras = {
            key: CameraImages(episodes.clips(self.dataset, key), cache, encoders[key]) for key in videos
        }
        fill(cache, list(cameras.values()), on_gpu=self.device.type != "cpu", jobs=self.spec.jobs)
        if fast:
            self.step = Step(fast, cfg, self.history.record)
        if not gathers:
            upstream.read_frames_from(self.dataset, cameras)
            return loader, held_out_loader
        sizes = {"batch_size": cfg.batch_size, "chunk_size": cfg.policy.chunk_size}
        return Batches(
            self.dataset, cameras, loader.sampler, **sizes, pinned=self.device.type == "cuda"
        ), None

    def preprocess(self, stock: Stock, batch: dict[str, Any], *arguments: Any) -> dict[str, Any]:
        return batch if self.step else stock(batch, *arguments)

    def update(
        self, stock: Stock, tracker: Any, policy: Any, batch: Any, optimizer: Any, *rest: Any, **named: Any
    ) -> tuple[Any, Any]:
        if self.step:
            tracker.loss, tracker.grad_norm = self.step(batch, optimizer, named["lr_scheduler"])
            tracker.lr = optimizer.param_groups[0]["lr"]
            return tracker, None
        result = stock(tracker, policy, batch, optimizer, *rest, **named)
        self.history.record(tracker.loss.val, tracker.grad_norm.val, len(batch[ACTION]))
        return result

    def progress_bar(self, stock: Stock, **arguments: Any) -> Any:
        return stock(disable=True)  # the output is a log file

    def should_save(self, stock: Stock, step: int, *arguments: Any) -> bool:
        return self.checkpoints.is_due(step)

    def save(self, stock: Stock, checkpoint_dir: Path, step: int, **arguments: Any) -> None:
        if self.step:
            self.step.settle()
            make_contiguous(self.model, arguments["optimizer"])
        arguments["cfg"] = without_local_paths(self.cfg, self.preset.base)
        if step == self.preset.steps:
            arguments["optimizer"] = None  # nothing resumes from the end
        self.checkpoints.save(step, lambda folder: stock(folder, step, **arguments), self._facts())

    def link_last(self, stock: Stock, checkpoint_dir: Path) -> None:
        """No link: it would not survive every copy of a study, and the manifests say which is last."""

    def _facts(self) -> dict[str, Any]:
        base = self.preset.base or self.preset.backbone
        mixed = self.cfg.accelerator.mixed_precision
        return {
            "policy_type": self.cfg.policy.type,
            "batch_size": self.cfg.batch_size,
            "samples_seen": self.history.samples_seen,
            "seconds": round(self.history.seconds, 1),
            "device": device.device_name(self.device),
            "precision": "fp32" if mixed == "no" else mixed,
            "episodes": self.dataset.num_episodes,
            "trained_on": self.spec.trained_on,
            "fps": self.dataset.fps,
            "start": episodes.start(self.dataset),
            "dataset_revision": self.spec.dataset_revision,
            "base_weights": base and described(base),
            "losses": self.history.losses,
        }
