"""Convolutions of small feature maps on a CPU in fp32, as a few matrix products with no work on the padding.

Each is `scatter @ (the gathered rows of each group @ that group's weights)`. A group is a tap of the kernel,
or, where that takes fewer products, a point of Winograd's transform.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

MAX_POSITIONS = 32  # of an output map; the matrices that gather and scatter grow with its square
WINOGRAD_POINTS = (0, 1, -1, 2)
WINOGRAD_TILE = (2, 3)
ROWS_WORTH_TRANSFORMING = 48  # with fewer to a group, transforming the weights costs more than it saves


@dataclass(frozen=True)
class _Scheme:
    gather: Tensor
    scatter: Tensor
    groups: list[int]
    """How many gathered rows each has."""
    mix: Tensor | None = None
    """From the taps' weights to the groups'."""


def convolve(conv: Any, x: Tensor) -> Tensor:
    """Leaves the weights in memory tap by tap, since reordering them at each step costs all the gain."""
    (batch, _, height, width), size, stride = x.shape, conv.kernel_size[0], conv.stride[0]
    taps = conv.weight.permute(2, 3, 0, 1).contiguous()
    if taps.data_ptr() != conv.weight.data_ptr():
        conv.weight.data = taps.detach().permute(2, 3, 0, 1)
    scheme = _by_taps(height, width, size, stride)
    if (size, stride) == (3, 1) and batch * _winograd(height, width).groups[0] >= ROWS_WORTH_TRANSFORMING:
        scheme = _winograd(height, width)
    y = _Products.apply(x.permute(2, 3, 0, 1).flatten(0, 1), taps.flatten(0, 1), scheme)
    return y.unflatten(0, (-(-height // stride), -1)).permute(2, 3, 0, 1)


class _Products(torch.autograd.Function):
    """`x` is positions x batch x channels, and `taps` is taps x channels out x channels in."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, taps: Tensor, scheme: _Scheme) -> Tensor:
        rows = _combine(scheme.gather, x)
        weights = taps if scheme.mix is None else _combine(scheme.mix, taps)
        ctx.scheme = scheme
        ctx.save_for_backward(rows, weights)
        return _combine(scheme.scatter, _group_by_group(rows, weights.mT, scheme))

    @staticmethod
    def backward(ctx: Any, y: Tensor) -> tuple[Tensor | None, Tensor | None, None]:
        (rows, weights), scheme, x, taps = ctx.saved_tensors, ctx.scheme, None, None
        y = _combine(scheme.scatter.T, y)
        if ctx.needs_input_grad[0]:
            x = _combine(scheme.gather.T, _group_by_group(y, weights, scheme))
        if ctx.needs_input_grad[1]:
            taps = torch.empty_like(weights)
            transposed = (group.T for group in _split(y, scheme))
            _multiply(zip(transposed, _split(rows, scheme), taps, strict=True))
            taps = taps if scheme.mix is None else _combine(scheme.mix.T, taps)
        return x, taps, None


def _multiply(products: Iterable[tuple[Tensor, Tensor, Tensor]]) -> None:
    """Each is the two factors, and the place for their product."""
    for left, right, product in products:
        torch.mm(left, right, out=product)


def _combine(matrix: Tensor, stack: Tensor) -> Tensor:
    return (matrix @ stack.flatten(1)).unflatten(1, stack.shape[1:])


def _split(rows: Tensor, scheme: _Scheme) -> list[Tensor]:
    return [group.flatten(0, 1) for group in rows.split(scheme.groups)]


def _group_by_group(rows: Tensor, weights: Tensor, scheme: _Scheme) -> Tensor:
    result = rows.new_empty(*rows.shape[:2], weights.shape[2])
    _multiply(zip(_split(rows, scheme), weights, _split(result, scheme), strict=True))
    return result


@cache
def _by_taps(height: int, width: int, size: int, stride: int) -> _Scheme:
    each_position = torch.eye(height * width).reshape(-1, 1, height, width)
    reads = F.unfold(each_position, size, padding=size // 2, stride=stride).permute(1, 2, 0)
    inside = reads.any(dim=2)  # by tap and output position
    scatter = torch.eye(inside.shape[1])[:, inside.nonzero()[:, 1]]
    return _Scheme(reads[inside], scatter, inside.sum(dim=1).tolist())


@cache
def _winograd(height: int, width: int) -> _Scheme:
    down, across = map(_winograd_along, (height, width), WINOGRAD_TILE)
    gather, scatter, mix = (torch.tensor(np.kron(*pair)).float() for pair in zip(down, across, strict=True))
    return _Scheme(gather.flatten(0, 1), scatter.flatten(0, 1).T, [gather.shape[1]] * len(mix), mix)


def _winograd_along(length: int, tile: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Toom-Cook for three taps. The first two are by point, tile and position; the last by point and tap."""

    def at_points(terms: int) -> np.ndarray:
        return np.vstack([np.vander(WINOGRAD_POINTS[: tile + 1], terms, increasing=True), np.eye(terms)[-1]])

    starts, interpolate = range(0, length, tile), np.linalg.inv(at_points(tile + 2)).T
    gather = [interpolate @ np.eye(tile + 2, length, start - 1) for start in starts]
    scatter = [at_points(tile) @ np.eye(tile, length, start) for start in starts]
    return np.stack(gather, axis=1), np.stack(scatter, axis=1), at_points(3)
