"""The part of each family's model that starts from a `backbone`, and which of the stored tensors it takes."""

from math import isqrt
from typing import Any

import torch
from torch import Tensor, nn

Tensors = dict[str, Tensor]
SMOLVLM_TOWER = "model.vision_model."
POSITIONS = "embeddings.position_embedding.weight"


def _resnet(act: Any, stored: Tensors) -> tuple[nn.Module, Tensors]:
    return act.backbone, {key: tensor for key, tensor in stored.items() if not key.startswith("fc.")}


def _smolvlm(smolvla: Any, stored: Tensors) -> tuple[nn.Module, Tensors]:
    vlm = smolvla.vlm_with_expert.vlm
    return vlm, _within(vlm, stored)


def _vision_tower(pi05: Any, stored: Tensors) -> tuple[nn.Module, Tensors]:
    """SmolVLM's tower is a SigLIP, as PaliGemma's is."""
    tower = pi05.paligemma_with_expert.paligemma.model.vision_tower
    tensors = _within(tower, stored, SMOLVLM_TOWER)
    if POSITIONS in tensors:  # those that SmolVLM itself picks for an image of this size
        theirs, ours = isqrt(len(tensors[POSITIONS])), isqrt(tower.embeddings.num_positions)
        picked = torch.arange(ours) * theirs // ours
        tensors[POSITIONS] = tensors[POSITIONS][(picked[:, None] * theirs + picked).flatten()]
    return tower, tensors


def _within(part: nn.Module, stored: Tensors, prefix: str = "") -> Tensors:
    """A VLA keeps only the first layers."""
    return {key: stored[prefix + key] for key in part.state_dict() if prefix + key in stored}


BACKBONES = {"act": _resnet, "smolvla": _smolvlm, "pi05": _vision_tower}
