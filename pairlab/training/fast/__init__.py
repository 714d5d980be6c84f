"""The loss of ACT, SmolVLA and π0.5, computed from LeRobot's own weights with less work.

A fast path leaves the policy as it is, so its checkpoints are stock. Options that it does not cover fall
back to LeRobot's own forward pass.
"""

from collections.abc import Mapping
from typing import Any

import torch
from lerobot.configs.train import TrainPipelineConfig
from lerobot.policies import PreTrainedPolicy

from pairlab.training.fast.act import FastACT
from pairlab.training.fast.base import FastPath
from pairlab.training.fast.pi05 import FastPI05
from pairlab.training.fast.smolvla import FastSmolVLA

FAST_PATHS: dict[str, type[FastPath]] = {"act": FastACT, "smolvla": FastSmolVLA, "pi05": FastPI05}


def fast_path(
    cfg: TrainPipelineConfig, policy: PreTrainedPolicy, preprocessor: Any, slots: Mapping[str, str]
) -> FastPath | None:
    """`slots` gives the model's key for each of the dataset's cameras, in the model's order."""
    family = FAST_PATHS.get(cfg.policy.type)
    bf16 = cfg.accelerator.mixed_precision == "bf16"
    fp32 = cfg.accelerator.mixed_precision == "no" and all(
        p.dtype == torch.float32 for p in policy.parameters()
    )
    needs_stock_step = (
        cfg.ema
        or cfg.sample_weighting
        or cfg.dataset.eval_split
        or cfg.accelerator.gradient_accumulation.steps > 1
    )
    if family is None or needs_stock_step or not (bf16 or fp32) or not family.covers(policy.config):
        return None
    return family(policy, preprocessor, slots, bf16=bf16)
