"""ACT: one backbone call for all cameras, folded batch norm, fused attention, and no list of tokens."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from lerobot.configs import PreTrainedConfig
from lerobot.utils.constants import OBS_ENV_STATE, OBS_STATE
from torch import Tensor, nn
from torch.nn import functional as F

from pairlab.config.recipes import RESNET_STAGES
from pairlab.training.fast.base import FastPath, Inputs, is_frozen, mean_within_episode
from pairlab.training.fast.dropout import attention, dropout
from pairlab.training.fast.resnet import run_stage, stage_parts
from pairlab.training.images import Encoder


def freeze_stages(backbone: nn.ModuleDict, count: int) -> None:
    for stage in range(count):
        for part in stage_parts(backbone, stage):
            part.requires_grad_(False)


class FastACT(FastPath):
    @staticmethod
    def covers(config: PreTrainedConfig) -> bool:
        return config.robot_state_feature is not None

    def _frozen_parts(self, camera: str) -> list[Encoder]:
        encoders = []
        for stage in range(RESNET_STAGES):
            if not is_frozen(*(parts := stage_parts(self.model.backbone, stage))):
                break
            apply = partial(self._stages, camera, stage, stage + 1)
            encoders.append(self.frozen(camera, parts, apply, self.config.replace_final_stride_with_dilation))
        return encoders

    def _stages(self, camera: str, first: int, end: int, rows: Tensor) -> Tensor:
        """Channels come last in `rows` and in the result."""
        x = self.pixels(camera, rows) if first == 0 else rows.permute(0, 3, 1, 2)
        for stage in range(first, end):
            x = run_stage(self.model.backbone, stage, x)
        return x.permute(0, 2, 3, 1)

    def _own_inputs(self, batch: dict[str, Any]) -> Inputs:
        inputs = {key: batch[key] for key in (OBS_STATE, OBS_ENV_STATE) if key in self.config.input_features}
        if self.config.use_vae:
            inputs["noise"] = torch.randn(len(batch[OBS_STATE]), self.config.latent_dim)
        return inputs

    def compile(self) -> None:
        # In parts that repeat: the whole loss would take minutes to compile.
        for name in ("_stages", "_encoder_layer"):
            setattr(self, name, torch.compile(getattr(self, name), dynamic=False))

    def loss(self, inputs: Inputs) -> Tensor:
        model = self.model
        latent, divergence = self._latent(inputs)
        tokens = [
            model.encoder_latent_input_proj(latent),
            model.encoder_robot_state_input_proj(inputs[OBS_STATE]),
        ]
        if OBS_ENV_STATE in inputs:
            tokens.append(model.encoder_env_state_input_proj(inputs[OBS_ENV_STATE]))
        sequence, places = [torch.stack(tokens, dim=1)], [model.encoder_1d_feature_pos_embed.weight]
        for features in self._feature_maps(inputs):
            projection = model.encoder_img_feat_input_proj
            sequence.append(F.linear(features.flatten(1, 2), projection.weight.flatten(1), projection.bias))
            grid = features.new_empty((1, 1, *features.shape[1:3]), dtype=torch.float32)
            places.append(model.encoder_cam_feat_pos_embed(grid)[0].flatten(1).T)
        place = torch.cat(places)
        memory = self._encode_tokens(model.encoder, torch.cat(sequence, dim=1).float(), place, None)
        predicted = model.action_head(self._decode_tokens(memory, place))
        error = mean_within_episode((inputs["actions"] - predicted).abs(), inputs)
        return error + self.config.kl_weight * divergence

    def _feature_maps(self, inputs: Inputs) -> list[Tensor]:
        cameras = list(self.slots)
        if not cameras:
            return []
        if (first := len(self.encoders[cameras[0]])) == RESNET_STAGES:
            return [inputs[camera] for camera in cameras]
        if self.scaled_alike and len({inputs[camera].shape for camera in cameras}) == 1:
            together = torch.cat([inputs[camera] for camera in cameras])
            return list(self._stages(cameras[0], first, RESNET_STAGES, together).chunk(len(cameras)))
        return [self._stages(camera, first, RESNET_STAGES, inputs[camera]) for camera in cameras]

    def _latent(self, inputs: Inputs) -> tuple[Tensor, Tensor | float]:
        model, state, counts = self.model, inputs[OBS_STATE], inputs["counts"]
        if not self.config.use_vae:
            return state.new_zeros(len(state), self.config.latent_dim), 0.0
        summary = model.vae_encoder_cls_embed.weight.expand(len(state), 1, -1)
        joints = model.vae_encoder_robot_state_input_proj(state)[:, None]
        tokens = torch.cat([summary, joints, model.vae_encoder_action_input_proj(inputs["actions"])], dim=1)
        mask = F.pad(inputs["in_episode"], (2, 0), value=True)[:, None, None]
        encoded = self._encode_tokens(model.vae_encoder, tokens, model.vae_encoder_pos_enc, mask)[:, 0]
        mean, log_variance = model.vae_encoder_latent_output_proj(encoded).float().chunk(2, dim=1)
        divergence = (-0.5 * (1 + log_variance - mean.square() - log_variance.exp())).sum(-1)
        return mean + (log_variance / 2).exp() * inputs["noise"], (divergence * counts).sum() / counts.sum()

    def _encode_tokens(self, encoder: Any, x: Tensor, place: Tensor, mask: Tensor | None) -> Tensor:
        for layer in encoder.layers:
            x = self._encoder_layer(layer, x, place, mask)
        return encoder.norm(x)

    def _encoder_layer(self, layer: Any, x: Tensor, place: Tensor, mask: Tensor | None) -> Tensor:
        x = self._residual(layer.norm1, x, partial(self._attend_within, layer.self_attn, place, mask))
        return self._residual(layer.norm2, x, partial(self._feed_forward, layer))

    def _decode_tokens(self, memory: Tensor, memory_place: Tensor) -> Tensor:
        place, keys = self.model.decoder_pos_embed.weight, memory + memory_place
        x = place.new_zeros(len(memory), *place.shape)
        for layer in self.model.decoder.layers:
            x = self._residual(layer.norm1, x, partial(self._attend_within, layer.self_attn, place, None))
            x = self._residual(
                layer.norm2, x, partial(self._attend, layer.multihead_attn, place, keys, memory, None)
            )
            x = self._residual(layer.norm3, x, partial(self._feed_forward, layer))
        return self.model.decoder.norm(x)

    def _residual(self, norm: nn.Module, x: Tensor, branch: Callable[[Tensor], Tensor]) -> Tensor:
        if self.config.pre_norm:
            return x + dropout(branch(norm(x)), self.config.dropout)
        return norm(x + dropout(branch(x), self.config.dropout))

    def _feed_forward(self, layer: Any, x: Tensor) -> Tensor:
        return layer.linear2(dropout(layer.activation(layer.linear1(x)), self.config.dropout))

    def _attend_within(self, layer: Any, place: Tensor, mask: Tensor | None, x: Tensor) -> Tensor:
        return self._attend(layer, place, x + place, x, mask, x)

    def _attend(
        self, layer: Any, place: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, x: Tensor
    ) -> Tensor:
        parts = zip(
            (x + place, keys, values), layer.in_proj_weight.chunk(3), layer.in_proj_bias.chunk(3), strict=True
        )
        query, key, value = (
            F.linear(*part).unflatten(2, (layer.num_heads, -1)).transpose(1, 2) for part in parts
        )
        return layer.out_proj(
            attention(query, key, value, mask, self.config.dropout).transpose(1, 2).flatten(2)
        )
