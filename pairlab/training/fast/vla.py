"""What SmolVLA and π0.5 share: flow matching, prompts without their padding, and the decoder layer."""

from typing import Any

import torch
from lerobot.utils.constants import ACTION, OBS_LANGUAGE_ATTENTION_MASK, OBS_LANGUAGE_TOKENS
from torch import Tensor
from torch.nn import functional as F

from pairlab.training.fast.base import FastPath, Inputs, mean_within_episode

PROMPT_ROUNDING = 8  # tokens; every new length costs a GPU another compilation

Pair = tuple[Tensor, Tensor]
"""Cosines and sines, or keys and values: batch x tokens x heads x width."""


class FastVLA(FastPath):
    _prompt_length = 0

    def _own_inputs(self, batch: dict[str, Any]) -> Inputs:
        tokens, present = batch[OBS_LANGUAGE_TOKENS], batch[OBS_LANGUAGE_ATTENTION_MASK]
        used = int(present.any(dim=0).nonzero().max()) + 1
        self._prompt_length = max(self._prompt_length, used + -used % PROMPT_ROUNDING)
        fit = (0, self._prompt_length - tokens.shape[1])
        count, chunk, _ = batch[ACTION].shape
        return {
            "prompt": F.pad(tokens, fit),
            "in_prompt": F.pad(present, fit),
            "noise": self.model.sample_noise((count, chunk, self.config.max_action_dim), "cpu"),
            "time": self.model.sample_time(count, "cpu"),
        }

    def noisy_actions(self, inputs: Inputs) -> Tensor:
        time = inputs["time"][:, None, None]
        return time * inputs["noise"] + (1 - time) * self.policy.prepare_action({ACTION: inputs["actions"]})

    def flow_loss(self, expert_output: Tensor, inputs: Inputs) -> Tensor:
        joints = inputs["actions"].shape[-1]
        velocity = self.model.action_out_proj(expert_output.float())[..., :joints]
        return mean_within_episode(
            (inputs["noise"][..., :joints] - inputs["actions"] - velocity).square(), inputs
        )


def in_prefix(prefix: Tensor, inputs: Inputs) -> Tensor:
    """Which of the prefix's tokens, images first and then the prompt, are no padding."""
    return F.pad(inputs["in_prompt"], (prefix.shape[1] - inputs["in_prompt"].shape[1], 0), value=True)


def decoder_layer(
    layer: Any, x: Tensor, turn: Pair, mask: Tensor, past: Pair | None = None, condition: Tensor | None = None
) -> tuple[Tensor, Pair]:
    """The layer's output, and its keys and values after those of `past`."""
    normed, gate = normalised(layer.input_layernorm, x, condition)
    key, value = _keys_and_values(layer, normed, turn)
    if past is not None:
        key, value = torch.cat([past[0], key], dim=1), torch.cat([past[1], value], dim=1)
    return attend_and_feed(layer, x, normed, gate, turn, (key, value), mask, condition), (key, value)


def last_prefix_layer(layer: Any, x: Tensor, turn: Pair) -> Pair:
    """Nothing reads this layer's output: the expert needs only its keys and values."""
    return _keys_and_values(layer, normalised(layer.input_layernorm, x, None)[0], turn)


def attend_and_feed(
    layer: Any,
    x: Tensor,
    normed: Tensor,
    gate: Tensor | None,
    turn: Pair,
    memory: Pair,
    mask: Tensor,
    condition: Tensor | None = None,
) -> Tensor:
    """`mask` is batch x 1 x keys, or batch x queries x keys; a query sees the keys where it is True."""
    query = _rotated(heads(layer, layer.self_attn.q_proj(normed)), turn)
    x = _gated_sum(x, layer.self_attn.o_proj(_grouped_attention(query, *memory, mask)), gate)
    normed, gate = normalised(layer.post_attention_layernorm, x, condition)
    return _gated_sum(x, layer.mlp(normed), gate)


def normalised(norm: Any, x: Tensor, condition: Tensor | None) -> tuple[Tensor, Tensor | None]:
    result = norm(x) if condition is None else norm(x, condition)
    return result if isinstance(result, tuple) else (result, None)


def heads(layer: Any, x: Tensor) -> Tensor:
    return x.unflatten(2, (-1, layer.self_attn.head_dim))


def _keys_and_values(layer: Any, normed: Tensor, turn: Pair) -> Pair:
    return _rotated(heads(layer, layer.self_attn.k_proj(normed)), turn), heads(
        layer, layer.self_attn.v_proj(normed)
    )


def _rotated(x: Tensor, turn: Pair) -> Tensor:
    first, second = x.chunk(2, dim=-1)
    return (x * turn[0] + torch.cat([-second, first], dim=-1) * turn[1]).to(x.dtype)


def _gated_sum(x: Tensor, branch: Tensor, gate: Tensor | None) -> Tensor:
    return x + (branch if gate is None else branch * gate)


def _grouped_attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
    # Heads that share their keys are laid end to end as further queries, so no key is copied.
    tokens, groups = query.shape[1], query.shape[2] // key.shape[2]
    query = query.unflatten(2, (-1, groups)).permute(0, 2, 1, 3, 4).flatten(2, 3)
    if mask.shape[1] > 1:
        mask = mask[:, :, None].expand(-1, -1, groups, -1).flatten(1, 2)
    attention = _plain_attention if query.is_cpu else F.scaled_dot_product_attention
    result = attention(query, key.transpose(1, 2), value.transpose(1, 2), mask[:, None])
    return result.unflatten(2, (tokens, groups)).permute(0, 2, 1, 3, 4).flatten(2)


def _plain_attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
    """On a CPU, the fused kernel takes three times as long in bf16."""
    scores = query * query.shape[-1] ** -0.5 @ key.mT
    return (scores + torch.where(mask, 0, -torch.inf).to(scores.dtype)).softmax(-1) @ value
