"""SmolVLA with a frozen VLM: images are encoded once, and only the state's token needs gradients in it."""

from functools import partial
from typing import Any

import torch
from lerobot.configs import PreTrainedConfig
from lerobot.policies.common.vla_utils import create_sinusoidal_pos_embedding
from torch import Tensor
from torch.nn import functional as F

from pairlab.training.fast import vla
from pairlab.training.fast.base import Inputs
from pairlab.training.fast.vla import FastVLA, Pair
from pairlab.training.images import Encoder

ROTARY_BASE = 10_000


class FastSmolVLA(FastVLA):
    decoder_layer = staticmethod(vla.decoder_layer)

    @staticmethod
    def covers(config: PreTrainedConfig) -> bool:
        unusual = config.adapt_to_pi_aloha or config.add_image_special_tokens
        return (
            config.train_expert_only
            and config.num_expert_layers in (-1, 0, config.num_vlm_layers)
            and not unusual
        )

    def _frozen_parts(self, camera: str) -> list[Encoder]:
        vlm = self.model.vlm_with_expert.get_vlm_model()
        size = self.config.resize_imgs_with_padding
        return [self.frozen(camera, [vlm.vision_model, vlm.connector], partial(self._embed, camera), size)]

    def _embed(self, camera: str, frames: Tensor) -> Tensor:
        images, _ = self.policy.prepare_images({self.slots[camera]: self.pixels(camera, frames)})
        return self.model.vlm_with_expert.embed_image(images[0])

    def _own_inputs(self, batch: dict[str, Any]) -> Inputs:
        return super()._own_inputs(batch) | {"state": self.policy.prepare_state(batch)}

    def compile(self) -> None:
        self.decoder_layer = torch.compile(self.decoder_layer, dynamic=False)
        self.cross_layer = torch.compile(self.cross_layer, dynamic=False)  # type: ignore[method-assign]

    def loss(self, inputs: Inputs) -> Tensor:
        memories, present = self._read_prefix(inputs)
        x = self._embed_actions(inputs)
        chunk = torch.arange(x.shape[1], device=x.device)
        after_prefix, from_zero = self._turn(present.sum(1, keepdim=True) + chunk), self._turn(chunk[None])
        causal = (chunk[:, None] >= chunk).expand(len(x), -1, -1)
        mask = torch.cat([present[:, None].expand(-1, len(chunk), -1), causal], dim=2)
        expert, every = self.model.vlm_with_expert.lm_expert, self.config.self_attn_every_n_layers
        for index, (layer, memory) in enumerate(zip(expert.layers, memories, strict=True)):
            if "cross" not in self.config.attention_mode or (every > 0 and index % every == 0):
                x, _ = self.decoder_layer(layer, x, after_prefix, mask, memory)
            else:
                x = self.cross_layer(layer, x, from_zero, present[:, None], memory)
        return self.flow_loss(expert.norm(x), inputs)

    def _read_prefix(self, inputs: Inputs) -> tuple[list[Pair], Tensor]:
        """Each layer's keys and values for images, prompt and state, and which of them are no padding."""
        text_model = self.model.vlm_with_expert.get_vlm_model().text_model
        prompt = text_model.get_input_embeddings()(inputs["prompt"])
        x = torch.cat([*(inputs[camera] for camera in self.slots), prompt], dim=1) * prompt.shape[-1] ** 0.5
        state = self.model.state_proj(inputs["state"])[:, None]
        present = vla.in_prefix(x, inputs)
        with_state = F.pad(present, (0, 1), value=True)
        turn, state_turn = self._turn(present.cumsum(1) - 1), self._turn(present.sum(1, keepdim=True))
        memories = []
        for layer in text_model.layers[:-1]:
            x, memory = self.decoder_layer(layer, x, turn, present[:, None])
            state, memory = self.decoder_layer(layer, state, state_turn, with_state[:, None], memory)
            memories.append(memory)
        last = text_model.layers[-1]
        (key, value), own = (
            vla.last_prefix_layer(last, x, turn),
            vla.last_prefix_layer(last, state, state_turn),
        )
        return [*memories, (torch.cat([key, own[0]], dim=1), torch.cat([value, own[1]], dim=1))], with_state

    def _embed_actions(self, inputs: Inputs) -> Tensor:
        model, config = self.model, self.config
        actions = model.action_in_proj(self.noisy_actions(inputs))
        time = create_sinusoidal_pos_embedding(
            inputs["time"], actions.shape[-1], config.min_period, config.max_period, device=actions.device
        )
        both = torch.cat([actions, time.to(actions.dtype)[:, None].expand_as(actions)], dim=2)
        return model.action_time_mlp_out(F.silu(model.action_time_mlp_in(both)))

    def cross_layer(self, layer: Any, x: Tensor, turn: Pair, mask: Tensor, memory: Pair) -> Tensor:
        key = vla.heads(layer, layer.self_attn.k_proj(memory[0].flatten(2)))
        value = vla.heads(layer, layer.self_attn.v_proj(memory[1].flatten(2)))
        return vla.attend_and_feed(layer, x, layer.input_layernorm(x), None, turn, (key, value), mask)

    def _turn(self, positions: Tensor) -> Pair:
        width = self.model.vlm_with_expert.config.text_config.head_dim
        periods = ROTARY_BASE ** (2 / width * torch.arange(width // 2, device=positions.device))
        angles = (positions[..., None, None] / periods).repeat(1, 1, 1, 2)
        return angles.cos(), angles.sin()
