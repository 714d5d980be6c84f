"""Every reach into names that LeRobot does not promise to keep."""

import re
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import TYPE_CHECKING, Any
from unittest import mock

import numpy as np
import torch
from lerobot.configs import PreTrainedConfig
from lerobot.datasets import LeRobotDataset
from lerobot.datasets.dataset_reader import DatasetReader
from lerobot.policies import PreTrainedPolicy, pretrained

if TYPE_CHECKING:
    from pairlab.training.images import CameraImages

SEAMS = {
    "datasets": "make_train_eval_datasets",
    "policy": "make_policy",
    "processors": "make_pre_post_processors",
    "optimizer": "make_optimizer_and_scheduler",
    "loaders": "make_dataloaders",
    "preprocess": "_preprocess_dataset_batch",
    "update": "update_policy",
    "should_save": "should_save_checkpoint",
    "save": "save_checkpoint",
    "progress_bar": "tqdm",
    "link_last": "update_last_checkpoint",
}
"""The functions that LeRobot's training loop calls, by the names of the hooks that may wrap them."""

GEMMA_SIZES = ("width", "depth", "mlp_dim", "head_dim")
VISION_SIZES = ("vision_width", "vision_depth")
SMOLVLM_VOCABULARY = 49_280


def run_lerobot_train(arguments: Sequence[str], hooks: object) -> None:
    """Run `lerobot-train`. A method of `hooks` named in SEAMS gets the stock function, then its arguments."""
    from lerobot.scripts import lerobot_train

    with ExitStack() as patches:
        patches.enter_context(mock.patch.object(sys, "argv", ["lerobot-train", *arguments]))
        for hook, name in SEAMS.items():
            if hasattr(hooks, hook):
                wrapper = partial(getattr(hooks, hook), getattr(lerobot_train, name))
                patches.enter_context(mock.patch.object(lerobot_train, name, wrapper))
        lerobot_train.main()


def hide_features(dataset: LeRobotDataset, keys: Collection[str]) -> None:
    """Take features out of an open dataset; its files stay as they are."""
    reader = dataset.reader
    reader.hf_dataset = reader.hf_dataset.remove_columns(
        [k for k in reader.hf_dataset.column_names if k in keys]
    )
    for key in keys:
        del dataset.meta.features[key]
        (reader.delta_indices or {}).pop(key, None)


def rename_feature(dataset: LeRobotDataset, old: str, new: str) -> None:
    """In an open dataset, if it has that feature; its files stay as they are."""
    if old in dataset.meta.features:
        dataset.reader.hf_dataset = dataset.reader.hf_dataset.rename_column(old, new)
        dataset.meta.features[new] = dataset.meta.features.pop(old)


class _CachedReader(DatasetReader):
    cameras: Mapping[str, "CameraImages"]

    def _query_videos(self, query_timestamps: dict[str, list[float]], ep_idx: int) -> dict[str, torch.Tensor]:
        others = {key: times for key, times in query_timestamps.items() if key not in self.cameras}
        item = super()._query_videos(others, ep_idx) if others else {}
        for key, camera in self.cameras.items():
            frames = np.rint(np.array(query_timestamps[key]) * self._meta.fps).astype(int).tolist()
            item[key] = (
                camera.read([ep_idx] * len(frames), frames).permute(0, 3, 1, 2).contiguous().squeeze(0)
            )
        return item


def read_frames_from(dataset: LeRobotDataset, cameras: Mapping[str, "CameraImages"]) -> None:
    """Make LeRobot's own reader take these cameras' frames from the cache."""
    dataset.reader.__class__ = _CachedReader
    dataset.reader.cameras = cameras


@contextmanager
def watching_loads(
    on_load: Callable[[Collection[str], Collection[str]], None], *, fp32: bool
) -> Iterator[list[Exception]]:
    """Report the keys that each load of a policy's weights filled and left over; collect what it raised.

    With `fp32` the policy is widened first: LeRobot builds SmolVLA in bf16, whatever it is about to load.
    """
    errors: list[Exception] = []

    def load_state_dict(policy: PreTrainedPolicy, tensors: Mapping[str, Any], strict: bool = True) -> Any:
        if fp32:
            policy.float()
        try:
            result = torch.nn.Module.load_state_dict(policy, tensors, strict=False)
        except Exception as error:
            errors.append(error)
            raise
        on_load(policy.state_dict().keys() - set(result.missing_keys), result.unexpected_keys)
        return result

    with mock.patch.object(PreTrainedPolicy, "load_state_dict", load_state_dict):
        yield errors


def unfilled_keys(policy: torch.nn.Module, filled: set[str]) -> list[str]:
    """Those that neither were filled nor share their memory with one that was."""
    return pretrained._missing_keys(policy, filled)


def pi05_images(policy: PreTrainedPolicy, key: str, images: torch.Tensor) -> torch.Tensor:
    """Resized and scaled for the vision tower."""
    return policy._preprocess_images({key: images})[0][0]


@cache
def allow_small_pi05() -> None:
    """Let π0.5's two variants be lists of sizes, as in "width=128,depth=3,...", for the rest of this process.

    LeRobot has no option for them, so it needs this call before it reads such a checkpoint. The model then
    takes a SmolVLM's vision tower and tokenizer. LeRobot's own variants are built as before.
    """
    from lerobot.policies.pi05 import PI05Config, modeling_pi05

    stock_check, stock_build = PI05Config.__post_init__, modeling_pi05.PI05Pytorch.__init__

    def check(config: PI05Config) -> None:
        with ExitStack() as patches:
            if _is_small(config):
                _small_sizes(config)
                known: dict[str, Any] = {
                    "paligemma_variant": "gemma_2b",
                    "action_expert_variant": "gemma_300m",
                }
                patches.enter_context(mock.patch.multiple(config, **known))
            stock_check(config)

    def build(model: torch.nn.Module, config: PI05Config, *rest: Any, **named: Any) -> None:
        with ExitStack() as patches:
            if _is_small(config):
                patches.enter_context(mock.patch.multiple(modeling_pi05, **_small_parts(config)))
            stock_build(model, config, *rest, **named)

    PI05Config.__post_init__, modeling_pi05.PI05Pytorch.__init__ = check, build


def _is_small(config: PreTrainedConfig) -> bool:
    return "=" in config.paligemma_variant


def _small_sizes(config: PreTrainedConfig) -> dict[str, dict[str, int]]:
    """By variant."""
    sizes = {}
    for option, names in (
        ("paligemma_variant", GEMMA_SIZES + VISION_SIZES),
        ("action_expert_variant", GEMMA_SIZES),
    ):
        variant = getattr(config, option)
        if not (found := re.fullmatch(",".join(rf"{name}=([1-9]\d*)" for name in names), variant)):
            raise ValueError(f"{option} must read {','.join(f'{name}=N' for name in names)}")
        sizes[variant] = dict(zip(names, map(int, found.groups()), strict=True))
    if len({(one["depth"], one["head_dim"]) for one in sizes.values()}) > 1:
        raise ValueError("paligemma_variant and action_expert_variant need the same depth and head_dim")
    return sizes


def _small_parts(config: PreTrainedConfig) -> dict[str, Any]:
    """Stand-ins for what `modeling_pi05` builds with sizes of its own."""
    from lerobot.policies import pi_gemma
    from lerobot.policies.pi05.modeling_pi05 import GemmaConfig

    sizes = _small_sizes(config)
    width, depth = (sizes[config.paligemma_variant][name] for name in VISION_SIZES)
    tower = {"hidden_size": width, "intermediate_size": 4 * width, "num_hidden_layers": depth}
    tower |= {"num_attention_heads": max(1, width // 64), "patch_size": 16}

    def gemma(variant: str) -> GemmaConfig:
        own = {name: sizes[variant][name] for name in GEMMA_SIZES}
        return GemmaConfig(**own, num_heads=8, num_kv_heads=1)  # LeRobot's attention counts on eight

    def vlm(config: Any) -> torch.nn.Module:
        config.vision_config.update(tower | {"projection_dim": config.text_config.hidden_size})
        config.text_config.vocab_size = SMOLVLM_VOCABULARY
        return pi_gemma.PaliGemmaForConditionalGenerationWithPiGemma(config=config)

    def expert(config: Any) -> torch.nn.Module:
        config.vocab_size = 3  # it reads no text, but its special tokens must exist
        return pi_gemma.PiGemmaForCausalLM(config=config)

    return {
        "get_gemma_config": gemma,
        "PaliGemmaForConditionalGenerationWithPiGemma": vlm,
        "PiGemmaForCausalLM": expert,
    }
