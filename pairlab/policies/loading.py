"""Loading weights so that a model is never left partly random. LeRobot's own loaders only warn."""

from collections.abc import Callable, Collection
from importlib.metadata import version
from pathlib import Path

import torch
from draccus.utils import DraccusException
from lerobot.configs import PreTrainedConfig
from lerobot.policies import PreTrainedPolicy
from safetensors import SafetensorError
from safetensors.torch import load_file

from pairlab.errors import UserError
from pairlab.policies.backbones import BACKBONES
from pairlab.policies.checks import backbone_weights, read_config
from pairlab.policies.upstream import allow_small_pi05, unfilled_keys, watching_loads


def read_policy_config(checkpoint: Path, device: torch.device) -> PreTrainedConfig:
    if read_config(checkpoint)["type"] == "pi05":
        allow_small_pi05()
    try:
        return PreTrainedConfig.from_pretrained(checkpoint, cli_overrides=[f"--device={device}"])
    except (DraccusException, ValueError) as error:
        cause = " ".join(str(error.__cause__ or error).split())[:200].rstrip(".")
        raise UserError(
            f"{checkpoint / 'config.json'} seems to come from another LeRobot version than "
            f"{version('lerobot')}, which refuses it: {cause}. In a copy of the checkpoint, remove or "
            "correct that key, if the model does not depend on it. Otherwise train it again here."
        ) from None


def load_strictly(
    load: Callable[[], PreTrainedPolicy], source: str | Path, *, fp32: bool = False
) -> PreTrainedPolicy:
    """Call `load`, and refuse its policy unless each tensor of the model and of `source` found the other.

    With `fp32` all its weights are in that precision, and none is rounded on its way there.
    """
    filled: set[str] = set()
    left_over: list[str] = []

    def on_load(keys: Collection[str], unexpected: Collection[str]) -> None:
        filled.update(keys)
        left_over.extend(key for key in unexpected if "normalize_" not in key)  # old checkpoints' statistics

    with watching_loads(on_load, fp32=fp32) as errors:
        try:
            policy = load()
        except SafetensorError as error:
            raise _damaged(source, str(error)) from None
        except RuntimeError:
            if not errors:
                raise
    if errors:
        raise _damaged(source, str(errors[0]).splitlines()[-1].strip())
    if not filled:
        raise _damaged(source, "no tensor could be read")
    _refuse_keys(source, unfilled_keys(policy, filled), left_over)
    _refuse_unless_finite(policy, source)
    return policy


def load_backbone(policy: PreTrainedPolicy, source: str) -> None:
    """Fill the pretrained part of a policy that has no base."""
    try:
        part, tensors = BACKBONES[policy.config.type](policy.model, load_file(backbone_weights(source)))
        result = part.load_state_dict(tensors, strict=False)
    except (SafetensorError, RuntimeError) as error:
        raise _damaged(source, str(error).splitlines()[-1].strip()) from None
    _refuse_keys(source, result.missing_keys, result.unexpected_keys)
    _refuse_unless_finite(part, source)


def _refuse_keys(source: str | Path, missing: list[str], left_over: list[str]) -> None:
    if missing:
        raise _damaged(source, f"{len(missing)} of the model's tensors are missing, such as {missing[0]}")
    if left_over:
        raise _damaged(source, f"the model has no place for {len(left_over)} tensors, such as {left_over[0]}")


def _refuse_unless_finite(model: torch.nn.Module, source: str | Path) -> None:
    for key, tensor in model.state_dict().items():
        if (
            tensor.is_floating_point()
            and tensor.numel()
            and not torch.stack(tensor.aminmax()).isfinite().all()
        ):
            raise _damaged(source, f"{key} is not finite")


def _damaged(source: str | Path, cause: str) -> UserError:
    return UserError(
        f"The weights in {source} are damaged or do not fit the model: {cause.rstrip('.')}. "
        "Get them again, or name weights that fit the model that this policy's `options` describe."
    )
