"""torchvision's ResNet with frozen batch norm, computed without a pass of its own for each norm."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pairlab.training.fast import small_maps

COLOURS = 3
FEW_POSITIONS = 8  # of an output map; oneDNN's kernels then run at under half the speed of a matrix product


def stage_parts(backbone: nn.ModuleDict, stage: int) -> list[nn.Module]:
    """Stages count from 0, and the first includes the stem."""
    stem = [backbone["conv1"], backbone["bn1"]] if stage == 0 else []
    return [*stem, backbone[f"layer{stage + 1}"]]


def run_stage(backbone: nn.ModuleDict, stage: int, x: Tensor) -> Tensor:
    if stage == 0:
        # Pooling and ReLU commute, and pooling first leaves a quarter of the values.
        x = backbone["maxpool"](_normed_conv(backbone["conv1"], backbone["bn1"], x)).relu()
    for block in backbone[f"layer{stage + 1}"].children():
        x = _block(block, x)
    return x


def _block(block: Any, x: Tensor) -> Tensor:
    y = _normed_conv(block.conv2, block.bn2, _normed_conv(block.conv1, block.bn1, x).relu_())
    if hasattr(block, "conv3"):
        y = _normed_conv(block.conv3, block.bn3, y.relu_())
    if block.downsample is not None:
        x = _normed_conv(block.downsample[0], block.downsample[1], x)
    return y.add_(x).relu_()


def _normed_conv(conv: Any, norm: Any, x: Tensor) -> Tensor:
    scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
    shift = norm.bias - norm.running_mean * scale
    geometry = (conv.stride, conv.padding, conv.dilation)
    positions = -(-x.shape[2] // conv.stride[0]) * -(-x.shape[3] // conv.stride[1])
    if x.is_cpu and not torch.is_autocast_enabled("cpu"):
        if positions <= small_maps.MAX_POSITIONS and conv.dilation == (1, 1):
            return torch.addcmul(shift[:, None, None], small_maps.convolve(conv, x), scale[:, None, None])
        if torch.is_grad_enabled() and conv.in_channels > COLOURS:
            x = x.contiguous()  # with channels last, oneDNN's fp32 gradients take up to twice as long
    if len(x) * positions > conv.weight[0].numel():  # scale whichever is smaller: the weights or the output
        return F.conv2d(x, conv.weight * scale[:, None, None, None], shift, *geometry)
    as_product = x.is_cpu and positions <= FEW_POSITIONS and conv.dilation == (1, 1)
    y = _conv_as_product(conv, x) if as_product else F.conv2d(x, conv.weight, None, *geometry)
    return torch.addcmul(shift[:, None, None].to(y.dtype), y, scale[:, None, None].to(y.dtype))


def _conv_as_product(conv: Any, x: Tensor) -> Tensor:
    (height, width), (size, _), (stride, _) = x.shape[2:], conv.kernel_size, conv.stride
    # Which input position each tap of each output position reads, as a matrix of zeros and ones.
    each_position = torch.eye(height * width, dtype=x.dtype).reshape(-1, 1, height, width)
    taps = F.unfold(each_position, size, padding=conv.padding, stride=stride).permute(2, 0, 1)
    patches = x.flatten(2)[:, None] @ taps
    y = F.linear(patches.flatten(2), conv.weight.flatten(1))
    return y.unflatten(1, (-(-height // stride), -1)).permute(0, 3, 1, 2)
