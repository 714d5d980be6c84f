"""Dropout that is cheap on a processor, where torch spends a sixth of ACT's step on drawing masks."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

LEVELS = 2**16


def dropout(x: Tensor, probability: float) -> Tensor:
    """On a processor the probability is rounded to the nearest 1/65,536."""
    if probability == 0 or not x.is_cpu:
        return F.dropout(x, probability)
    # Seeded from torch, so that a run's seed and a resumed run's saved state still decide every mask.
    bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(-(-x.numel() // 4))
    dropped = min(round(probability * LEVELS), LEVELS - 1)
    kept = torch.from_numpy((bits.view(np.uint16)[: x.numel()] >= dropped).view(np.uint8))
    return x * kept.view(x.shape).to(x.dtype).mul_(LEVELS / (LEVELS - dropped))


def attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, probability: float) -> Tensor:
    """Batch x heads x tokens x width. A query sees the keys where `mask` is True."""
    if probability == 0 or not query.is_cpu:
        return F.scaled_dot_product_attention(query, key, value, mask, probability)
    scores = (query * query.shape[-1] ** -0.5) @ key.transpose(2, 3)
    if mask is not None:
        scores = scores.masked_fill_(~mask, -torch.inf)
    return dropout(scores.softmax(-1), probability) @ value
