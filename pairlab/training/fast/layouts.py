"""Stepping and saving weights that `small_maps` has reordered in memory."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn


def step_in_memory_order(optimizer: torch.optim.Optimizer) -> None:
    """A fused Adam would copy each such weight, its gradient and its moments into order, and back again.

    It treats each number alone, so it may as well walk all four as they lie, if they lie alike.
    """
    weights = [weight for group in optimizer.param_groups for weight in group["params"]]
    strides = {
        one: one.stride() for one in weights if optimizer.defaults.get("fused") and not one.is_contiguous()
    }
    for weight, own in strides.items():
        for tensor in _with_companions(weight, optimizer):
            alike = (
                tensor.data
                if tensor.stride() == own
                else tensor.new_empty_strided(tensor.shape, own).copy_(tensor)
            )
            tensor.data = alike.as_strided([tensor.numel()], [1]).view(tensor.shape)
    optimizer.step()
    for weight, own in strides.items():
        for tensor in _with_companions(weight, optimizer):
            tensor.data = tensor.data.as_strided(tensor.shape, own)


def make_contiguous(policy: nn.Module, optimizer: torch.optim.Optimizer) -> None:
    """safetensors saves nothing else."""
    for weight in policy.parameters():
        for tensor in _with_companions(weight, optimizer):
            tensor.data = tensor.data.contiguous()


def _with_companions(weight: Tensor, optimizer: torch.optim.Optimizer) -> Iterator[Tensor]:
    tensors = weight, weight.grad, *optimizer.state.get(weight, {}).values()
    return (one for one in tensors if isinstance(one, Tensor) and one.shape == weight.shape)
