"""Any LeRobot checkpoint, ready to drive a rig."""

import io
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lerobot.configs import FeatureType, PreTrainedConfig
from lerobot.policies import PreTrainedPolicy, get_policy_class, make_pre_post_processors
from lerobot.policies.utils import prepare_observation_for_inference
from lerobot.processor import NormalizerProcessorStep, RenameObservationsProcessorStep

from pairlab.config.recipes import FAMILIES
from pairlab.errors import UserError, suggest
from pairlab.policies.checks import IMAGES, fetch_companions, read_config, require_extra
from pairlab.policies.device import best_device, has_native_bf16
from pairlab.policies.loading import load_strictly, read_policy_config
from pairlab.sources import offline

RESIZING_TYPES = ("smolvla", "pi05", "pi0", "pi0_fast")


class LoadedPolicy:
    def __init__(
        self, policy: PreTrainedPolicy, preprocessor: Any, postprocessor: Any, sources: Mapping[str, str]
    ) -> None:
        self.policy, self.preprocessor, self.postprocessor = policy, preprocessor, postprocessor
        self.sources = sources
        """The observation's key for each input of the model."""
        self.device = torch.device(policy.config.device)
        self.plays_chunks = policy.config.type in FAMILIES and _ignores_frames_within_a_chunk(policy)
        """Whether a chunk follows from one observation alone."""
        self.resizes_images = policy.config.type in RESIZING_TYPES
        self.reset(0)

    def reset(self, seed: int) -> None:
        """Forget the last trial. The same seed and observations then give the same actions."""
        for part in (self.policy, self.preprocessor, self.postprocessor):
            part.reset()
        self._next_seed = seed

    def check_inputs(self, observation: Mapping[str, np.ndarray]) -> None:
        """Raise UserError unless the observation has all that the policy was trained on."""
        for key, source in self.sources.items():
            if source not in observation:
                raise UserError(
                    f"The policy needs {source}, and the rig gives {', '.join(observation)}. "
                    "Map the rig's cameras to the policy's with `cameras`, or use a policy made for this rig."
                )
            feature, shape = self.policy.config.input_features[key], observation[source].shape
            expected = tuple(feature.shape)
            if feature.type is FeatureType.VISUAL:
                expected = (*expected[1:], expected[0])
            if shape != expected and not self.resizes_images:
                raise UserError(
                    f"The policy was trained on {source} of shape {expected}, and the rig gives {shape}. "
                    "Set the rig up as it was for the recording."
                )

    def chunk(self, observation: Mapping[str, np.ndarray], task: str) -> np.ndarray:
        """The actions to play before the next observation, one a row. Only one if it must see every frame.

        They are in the dataset's units. Images are uint8, height x width x 3.
        """
        self._next_seed += 1
        return np.asarray(self.chunks([observation], [task], [self._next_seed - 1])[0])

    def chunks(
        self, observations: Sequence[Mapping[str, np.ndarray]], tasks: Sequence[str], seeds: Sequence[int]
    ) -> np.ndarray:
        """Each observation's chunk, as `chunk` would give it alone. Several need `plays_chunks`."""
        frames = [self._frame(*frame) for frame in zip(observations, tasks, strict=True)]
        batch = frames[0] | {key: torch.cat([frame[key] for frame in frames]) for key in self.sources}
        config, draws = self.policy.config, {}
        # Its own random numbers: neither another policy's turn nor the caller's draws shift them.
        with (
            torch.inference_mode(),
            torch.random.fork_rng([self.device] if self.device.type == "cuda" else []),
        ):
            self._seed(seeds[0])
            batch = self.preprocessor(batch | {"task": list(tasks)})
            if not self.plays_chunks:
                return self.postprocessor(self.policy.select_action(batch)).float().numpy()[:, None]
            if config.type != "act":
                draws["noise"] = torch.cat([self._noise(seed) for seed in seeds])
            chunks = self.policy.predict_action_chunk(batch, **draws)[:, : config.n_action_steps]
            return self.postprocessor(chunks).float().numpy()

    def _frame(self, observation: Mapping[str, np.ndarray], task: str) -> dict[str, Any]:
        self.check_inputs(observation)
        frame = {key: np.array(observation[source]) for key, source in self.sources.items()}
        return dict(prepare_observation_for_inference(frame, self.device, task))

    def _seed(self, seed: int) -> None:
        (torch.default_generator.manual_seed if self.device.type == "cpu" else torch.manual_seed)(seed)

    def _noise(self, seed: int) -> torch.Tensor:
        self._seed(seed)
        shape = (1, self.policy.config.chunk_size, self.policy.config.max_action_dim)
        return self.policy.model.sample_noise(shape, self.device)


def load_policy(checkpoint: Path, cameras: Mapping[str, str] | None = None) -> LoadedPolicy:
    """`cameras` maps the rig's names to the checkpoint's. The map used in training needs no repeating."""
    require_extra(policy_type := read_config(checkpoint)["type"])
    fetch_companions(checkpoint)
    read_config(checkpoint, "policy_postprocessor.json", needs="steps")
    device = best_device()
    with offline(policy_type in FAMILIES), _silently():
        config = read_policy_config(checkpoint, device)
        if config.type == "act":
            config.pretrained_backbone_weights = None  # the checkpoint holds them
        fp32 = policy_type in FAMILIES and (config.dtype == torch.float32 or not has_native_bf16(device))
        policy = load_strictly(lambda: _from_pretrained(checkpoint, config), checkpoint, fp32=fp32)
        overrides = {"device_processor": {"device": str(device)}}
        preprocessor, postprocessor = make_pre_post_processors(
            config, str(checkpoint), preprocessor_overrides=overrides
        )
    if policy_type == "act" and config.image_features:
        policy.model.backbone.to(memory_format=torch.channels_last)  # a small image takes a third less
    return LoadedPolicy(
        policy.eval(), preprocessor, postprocessor, _sources(config, preprocessor, cameras or {})
    )


@contextmanager
def _silently() -> Iterator[None]:
    """LeRobot names the model while it loads, which would tell a blind operator whose turn it is."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with redirect_stdout(io.StringIO()):
            yield
    finally:
        logging.disable(before)


def _from_pretrained(checkpoint: Path, config: PreTrainedConfig) -> PreTrainedPolicy:
    if config.use_peft:
        raise UserError(
            f"{checkpoint} holds a PEFT adapter alone. Merge it into its base, and name the result."
        )
    return get_policy_class(config.type).from_pretrained(str(checkpoint), config=config)


def _sources(config: PreTrainedConfig, preprocessor: Any, cameras: Mapping[str, str]) -> dict[str, str]:
    sources = {key: key for key in config.input_features if ".empty_camera" not in key}
    for step in preprocessor.steps:
        if isinstance(step, RenameObservationsProcessorStep):
            sources |= {slot: key for key, slot in step.rename_map.items() if slot in sources}
            step.rename_map = {}
        # A base's slots that stayed empty in training are still in the configuration, but have no statistics.
        if isinstance(step, NormalizerProcessorStep) and step.stats.keys() & config.image_features:
            for slot in config.image_features.keys() - step.stats.keys():
                sources.pop(slot, None)
    slots = {sources[key].removeprefix(IMAGES): key for key in config.image_features if key in sources}
    slots |= {key.removeprefix(IMAGES): key for key in config.image_features}
    for camera, name in cameras.items():
        if name not in slots:
            raise UserError(f"The checkpoint has no camera {name!r}. {suggest(name, slots)}")
        sources[slots[name]] = IMAGES + camera
    return sources


def _ignores_frames_within_a_chunk(policy: PreTrainedPolicy) -> bool:
    try:
        policy.chunk_inference_spec()
    except ValueError:
        return False
    return True
