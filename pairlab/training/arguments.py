"""The command line that `lerobot-train` gets for a run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from pairlab.config.options import as_arguments
from pairlab.config.recipes import FAMILIES, Preset
from pairlab.machine import plain_path
from pairlab.policies.checks import base_folder
from pairlab.policies.device import has_native_bf16
from pairlab.training.run import TRAINED_DATASET, RunSpec

NUMPY_SEEDS = 2**32
NAMES_ITS_SMOLVLM = {"smolvla": "policy.vlm_model_name", "pi05": "policy.text_tokenizer_name"}


def lerobot_arguments(
    spec: RunSpec, preset: Preset, renames: Mapping[str, str], device: torch.device, resume: Path | None
) -> list[str]:
    """`resume` is the `pretrained_model` folder to go on from."""
    start = {"config_path": resume, "resume": True} if resume else _fresh_start(preset, renames)
    options = {key: value for key, value in preset.options.items() if key != "policy.type"}
    owned = {
        "dataset.repo_id": TRAINED_DATASET,
        "dataset.root": plain_path(spec.dataset),
        "dataset.episodes": sorted(spec.episodes),
        "output_dir": spec.output / "unused",  # LeRobot refuses one that exists; `Checkpoints` saves
        "steps": preset.steps,
        "batch_size": preset.batch_size,
        "seed": spec.seed % NUMPY_SEEDS,
        "trackio.enable": False,
        "policy.push_to_hub": False,
    }
    return as_arguments(_for_device(preset, device) | options | start | owned)


def _fresh_start(preset: Preset, renames: Mapping[str, str]) -> dict[str, Any]:
    start: dict[str, Any] = {"rename_map": dict(renames)}
    if preset.base is None or "policy.type" in preset.options:
        start["policy.type"] = preset.policy_type
    # With a type, the configuration is LeRobot's default; with a path, it is the base's own.
    if preset.base:
        start["policy.pretrained_path" if "policy.type" in start else "policy.path"] = base_folder(
            preset.base
        )
    if preset.policy_type == "act":
        start["policy.pretrained_backbone_weights"] = None  # or each load of a checkpoint downloads them
    elif preset.backbone:
        start[NAMES_ITS_SMOLVLM[preset.policy_type]] = preset.backbone
    return start


def _for_device(preset: Preset, device: torch.device) -> dict[str, Any]:
    options: dict[str, Any] = {
        "policy.device": str(device),
        "num_workers": min(4, torch.get_num_threads() // 4),
    }
    if preset.policy_type not in FAMILIES:
        return options  # other policies are not known to bear autocast
    bf16 = has_native_bf16(device)
    options["accelerator.mixed_precision"] = "bf16" if bf16 else "no"
    if preset.policy_type == "pi05":
        options["policy.dtype"] = "bfloat16" if bf16 else "float32"
    options["policy.optimizer_fused"] = True
    if preset.options.get("optimizer.type") in ("adam", "adamw"):
        options["optimizer.fused"] = True
    return options
