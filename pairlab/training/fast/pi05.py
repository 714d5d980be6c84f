"""π0.5: no padding, no gradients through a frozen VLM, and recomputation only where memory runs out."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import torch
from lerobot.configs import PreTrainedConfig
from lerobot.policies.common.vla_utils import create_sinusoidal_pos_embedding
from torch import Tensor
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from pairlab.policies.device import ADAM_COPIES, free_bytes, weight_bytes
from pairlab.policies.upstream import pi05_images
from pairlab.training.fast import vla
from pairlab.training.fast.base import Inputs, is_frozen
from pairlab.training.fast.vla import FastVLA, Pair
from pairlab.training.images import Encoder

SHARE_FOR_ACTIVATIONS = 0.7  # of the memory that the optimizer leaves; the rest is for passing values
KEPT_PER_WIDTH = 16  # values that a layer keeps for its gradients, for each token and unit of its width
KEPT_PER_MLP_WIDTH = 4


def vision_layer(layer: Any, x: Tensor) -> Tensor:
    return layer(x, None)


class FastPI05(FastVLA):
    decoder_layer = staticmethod(vla.decoder_layer)
    vision_layer = staticmethod(vision_layer)

    @staticmethod
    def covers(config: PreTrainedConfig) -> bool:
        return not (
            config.use_visual_memory or config.use_proprioceptive_memory or config.rtc_training_max_delay
        )

    @property
    def vlm(self) -> Any:
        return self.model.paligemma_with_expert.paligemma.model

    def _frozen_parts(self, camera: str) -> list[Encoder]:
        if not is_frozen(tower := self.vlm.vision_tower):
            return []

        def embed(frames: Tensor) -> Tensor:
            return tower(self._images(camera, frames)).last_hidden_state

        return [self.frozen(camera, [tower], embed, self.config.image_resolution)]

    def _images(self, camera: str, frames: Tensor) -> Tensor:
        return pi05_images(self.policy, self.slots[camera], self.pixels(camera, frames))

    def compile(self) -> None:
        self.decoder_layer = torch.compile(self.decoder_layer, dynamic=False)
        self.vision_layer = torch.compile(self.vision_layer, dynamic=False)

    @cached_property
    def room(self) -> float:
        """Bytes that a step may fill with activations before it starts to recompute them."""
        if not self.config.gradient_checkpointing:
            return float("inf")
        optimizer = ADAM_COPIES * weight_bytes(self.policy, trained_only=True)
        return SHARE_FOR_ACTIVATIONS * (free_bytes(self.device) - optimizer)

    def loss(self, inputs: Inputs) -> Tensor:
        self._room_left = self.room
        language, expert = self.vlm.language_model, self.model.paligemma_with_expert.gemma_expert.model
        prompt = language.get_input_embeddings()(inputs["prompt"])
        x = torch.cat([self._embed_images(inputs).to(prompt.dtype), prompt], dim=1)
        actions = self.model.action_in_proj(self.noisy_actions(inputs)).to(prompt.dtype)
        condition = self._embed_time(inputs["time"])
        present = vla.in_prefix(x, inputs)
        with_actions = F.pad(present, (0, actions.shape[1]), value=True)
        positions = with_actions.cumsum(1) - 1
        turn, action_turn = (
            self._turn(x, positions[:, : x.shape[1]]),
            self._turn(x, positions[:, x.shape[1] :]),
        )
        for layer, expert_layer in zip(language.layers, expert.layers, strict=True):
            if layer is language.layers[-1]:
                memory = vla.last_prefix_layer(layer, x, turn)
            else:
                x, memory = self._run(self.decoder_layer, layer, x, turn, present[:, None])
            context = (action_turn, with_actions[:, None], memory, condition)
            actions, _ = self._run(self.decoder_layer, expert_layer, actions, *context)
        return self.flow_loss(expert.norm(actions, condition)[0], inputs)

    def _embed_images(self, inputs: Inputs) -> Tensor:
        tower = self.vlm.vision_tower
        if is_frozen(tower):
            features = torch.cat([inputs[camera] for camera in self.slots], dim=1)
        else:
            images = torch.stack([self._images(camera, inputs[camera]) for camera in self.slots], dim=1)
            x = tower.embeddings(images.flatten(0, 1))
            for layer in tower.encoder.layers:
                x = self._run(self.vision_layer, layer, x)
            features = tower.post_layernorm(x).reshape(len(images), -1, x.shape[-1])
        return self.vlm.multi_modal_projector(features)

    def _embed_time(self, time: Tensor) -> Tensor:
        model, config = self.model, self.config
        waves = create_sinusoidal_pos_embedding(
            time, model.action_in_proj.out_features, config.min_period, config.max_period, device=time.device
        )
        return F.silu(model.time_mlp_out(F.silu(model.time_mlp_in(waves.float()))))

    def _turn(self, like: Tensor, positions: Tensor) -> Pair:
        cosines, sines = self.vlm.language_model.rotary_emb(like, positions)
        return cosines[:, :, None], sines[:, :, None]

    def _run(self, function: Callable[..., Any], layer: Any, x: Tensor, *context: Any) -> Any:
        if is_frozen(layer) and not x.requires_grad:
            return function(layer, x, *context)
        per_token = KEPT_PER_WIDTH * x.shape[2] + KEPT_PER_MLP_WIDTH * layer.mlp.config.intermediate_size
        self._room_left -= x.shape[0] * x.shape[1] * per_token * (2 if self.bf16 else 4)
        if self._room_left < 0:
            function = partial(checkpoint, function, use_reentrant=False, preserve_rng_state=False)
        return function(layer, x, *context)
