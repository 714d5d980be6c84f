"""What the fast paths share. `inputs` runs on the host; `loss` never waits for it, so a GPU can replay it."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from copy import copy
from importlib.metadata import version
from typing import Any

import torch
from lerobot.configs import PreTrainedConfig
from lerobot.policies import PreTrainedPolicy
from lerobot.processor import DeviceProcessorStep, NormalizerProcessorStep, TransitionKey, create_transition
from lerobot.utils.constants import ACTION
from torch import Tensor, nn

from pairlab.naming import digest
from pairlab.training.batches import CAMERA_IMAGES
from pairlab.training.images import Encoder

Inputs = dict[str, Tensor]
"""Each has one row a sample. Rows where `counts` is False only fill the batch up, and add nothing."""


class FastPath(ABC):
    def __init__(
        self, policy: PreTrainedPolicy, preprocessor: Any, slots: Mapping[str, str], *, bf16: bool
    ) -> None:
        self.policy, self.model, self.config = policy, policy.model, policy.config
        self.slots, self.bf16 = slots, bf16
        self.device = next(policy.parameters()).device
        self._on_host = copy(preprocessor)
        self._on_host.steps = [s for s in preprocessor.steps if not isinstance(s, DeviceProcessorStep)]
        normalizer = next(s for s in preprocessor.steps if isinstance(s, NormalizerProcessorStep))
        self._scaling = {}
        for camera, slot in slots.items():
            # Each of LeRobot's normalisations is a scale and a shift, which black and white give away.
            ends = torch.tensor([0.0, 1.0]).reshape(2, 1, 1, 1).repeat(1, 3, 1, 1)
            probe = create_transition(observation={slot: ends})
            black, white = normalizer(probe)[TransitionKey.OBSERVATION][slot].to(self.device)
            self._scaling[camera] = ((white - black) / 255, black)
        self.scaled_alike = (
            len({tuple(torch.cat(pair).flatten().tolist()) for pair in self._scaling.values()}) == 1
        )
        self.encoders = {camera: self._frozen_parts(camera) for camera in slots}

    @staticmethod
    @abstractmethod
    def covers(config: PreTrainedConfig) -> bool: ...

    @abstractmethod
    def _frozen_parts(self, camera: str) -> list[Encoder]:
        """The frozen parts that this camera's frames pass first, in order."""

    @abstractmethod
    def _own_inputs(self, batch: dict[str, Any]) -> Inputs:
        """What this family needs of a preprocessed batch, besides actions and images."""

    @abstractmethod
    def loss(self, inputs: Inputs) -> Tensor: ...

    @abstractmethod
    def compile(self) -> None:
        """Fuse kernels from now on."""

    def autocast(self) -> AbstractContextManager[Any]:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16, cache_enabled=False)

    def inputs(self, batch: dict[str, Any]) -> Inputs:
        """From a batch of `Batches`, or of LeRobot's own loader."""
        images = (
            batch[CAMERA_IMAGES]
            if CAMERA_IMAGES in batch
            else [self._encode(c, batch[c]) for c in self.slots]
        )
        batch = self._on_host({key: value for key, value in batch.items() if key not in self.slots})
        return {
            **self._own_inputs(batch),
            **dict(zip(self.slots, images, strict=True)),
            "actions": batch[ACTION],
            "in_episode": ~batch["action_is_pad"],
            "counts": torch.ones(len(batch[ACTION]), dtype=torch.bool),
        }

    def _encode(self, camera: str, frames: Tensor) -> Tensor:
        frames = frames.reshape(len(frames), *frames.shape[-3:]).permute(0, 2, 3, 1)
        rows = frames if frames.dtype == torch.uint8 else frames * 255
        for encoder in self.encoders[camera]:
            rows = encoder.apply(rows)
        return rows

    def pixels(self, camera: str, frames: Tensor) -> Tensor:
        """Frames of 0 to 255, N x height x width x 3, normalised and with their channels first."""
        scale, shift = self._scaling[camera]
        return frames.permute(0, 3, 1, 2).to(torch.float32, copy=True).mul_(scale).add_(shift)

    def frozen(
        self, camera: str, parts: Iterable[nn.Module], apply: Callable[[Tensor], Tensor], *also: object
    ) -> Encoder:
        """`apply` as an encoder whose result depends on the weights of `parts` and on `also`."""
        weights = hashlib.sha256()
        for part in parts:
            for tensor in part.state_dict().values():
                weights.update(tensor.cpu().contiguous().flatten().view(torch.uint8).numpy())
        scaling = [values.flatten().tolist() for values in self._scaling[camera]]
        key = digest(self.config.type, weights.hexdigest(), scaling, self.bf16, version("lerobot"), also)

        def run(rows: Tensor) -> Tensor:
            with torch.no_grad(), self.autocast():
                return apply(rows.to(self.device)).to(torch.bfloat16 if self.bf16 else torch.float32)

        return Encoder(key, run)


def is_frozen(*parts: nn.Module) -> bool:
    return not any(weight.requires_grad for part in parts for weight in part.parameters())


def mean_within_episode(errors: Tensor, inputs: Inputs) -> Tensor:
    """Over the errors, batch x chunk x joints, of the actions that were really demonstrated."""
    valid = (inputs["in_episode"] & inputs["counts"][:, None])[..., None]
    return (errors * valid).sum() / (valid.sum() * errors.shape[-1]).clamp_min(1)
