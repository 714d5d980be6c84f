"""LeRobot's training options as `study.toml` gives them: which pass through, and how they are spelt."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pairlab.damage import reading, with_fix
from pairlab.errors import UserError

NULL = "null"
"""Stands for None, which TOML cannot write."""

UPLOADING = (
    "trackio",
    "job",
    "save_checkpoint_to_hub",
    "policy.push_to_hub",
    "policy.repo_id",
    "eval.recording_repo_id",
)

LOADING_CODE = ("trust_remote_code", "hub_path")
NEVER_SAVED = (
    *("job.target", "save_checkpoint_to_hub", "eval.recording_repo_id", "policy.path", "policy.use_peft"),
    *("peft", "reward_model", "dataset.streaming", "dataset.subfolder"),
)
"""Reserved options that are unset in pairlab's checkpoints, and that resuming would not set again."""

OWNED = {
    "steps": "set `steps` beside `recipe`",
    "batch_size": "set `batch_size` beside `recipe`",
    "save_freq": "set `checkpoints` beside `recipe`",
    "rename_map": "set `cameras` beside `recipe`",
    "policy.type": "set `recipe`",
    "policy.path": "set `base` beside `recipe`",
    "policy.pretrained_path": "set `base` beside `recipe`",
    "policy.pretrained_revision": 'write `base = "owner/name@revision"` beside `recipe`',
    "seed": "set the study's seeds",
    **dict.fromkeys(("peft", "policy.use_peft"), "remove it, as an adapter alone is no whole checkpoint"),
    **dict.fromkeys(
        (
            *("output_dir", "resume", "config_path", "save_checkpoint", "checkpoint_format", "parallelism"),
            *("reward_model", "policy.input_features", "policy.output_features", "dataset.streaming"),
            *("dataset.repo_id", "dataset.root", "dataset.revision", "dataset.subfolder"),
            *("dataset.episodes", "dataset.exclude_episodes", "dataset.repo_type"),
        ),
        "remove it",
    ),
}

SPEED_ONLY = (
    *("num_workers", "prefetch_factor", "persistent_workers", "dataloader_multiprocessing_context"),
    *("log_freq", "tf32", "cudnn_deterministic", "dataset.video_backend", "accelerator.mixed_precision"),
    *("policy.device", "policy.compile_model", "policy.compile_mode", "policy.gradient_checkpointing"),
    *("policy.optimizer_fused", "optimizer.fused"),
)

# LeRobot takes these as one value, not as dotted keys.
WHOLE_TABLES = ("policy.normalization_mapping", "dataset.image_transforms.tfs", "optimizer.optimizer_groups")


def flattened(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as dotted keys."""
    options: dict[str, Any] = {}
    for name, value in table.items():
        key = prefix + name.removeprefix("--")
        is_table = isinstance(value, Mapping) and key not in WHOLE_TABLES
        options |= flattened(value, f"{key}.") if is_table else {key: value}
    return options


def leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Each plain value in nested tables and lists, with its dotted key."""
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from leaves(inner, f"{key}.{name}" if key else name)
    elif isinstance(value, list):
        for inner in value:
            yield from leaves(inner, key)
    else:
        yield key, value


def runs_code(key: str, value: object) -> bool:
    """Whether this setting makes LeRobot or transformers import something that it names."""
    is_hub_kernel = key.endswith("_implementation") and "/" in str(value)
    is_on = key.endswith(LOADING_CODE) and value not in (False, None, NULL)
    return is_hub_kernel or is_on or "discover_packages_path" in key


def refuse_code(options: Mapping[str, Any]) -> None:
    """Called where they would take effect, so that a study which has one still opens and reports."""
    for key, value in leaves(options):
        # LeRobot's parser takes "include FILE" for that file's options, and reads a type as YAML.
        is_yaml = key.endswith(".type") and not re.fullmatch(r"[\w.-]+", str(value))
        if runs_code(key, value) or is_yaml or str(value).startswith("include"):
            raise UserError(f"The option {key} = {value!r:.80} could run code from elsewhere. Remove it.")


def refuse_reserved(options: Mapping[str, Any]) -> None:
    """Raise ValueError at an option that would upload, or that pairlab sets itself."""
    for key, value in options.items():
        if not all(part.isidentifier() for part in key.split(".")):
            raise ValueError(f"{key!r} is no option's name. Write it as in `policy.chunk_size = 50`.")
        if value is not False and any(_overlaps(key, reserved) for reserved in UPLOADING):
            raise ValueError(f"the option {key!r} could upload. Remove it; `pairlab publish` uploads.")
        for reserved, fix in OWNED.items():
            if _overlaps(key, reserved):
                raise ValueError(f"pairlab sets the option {key!r} itself: {fix}.")


def _overlaps(key: str, reserved: str) -> bool:
    return f"{key}.".startswith(f"{reserved}.") or reserved.startswith(f"{key}.")


def as_arguments(options: Mapping[str, Any]) -> list[str]:
    """For LeRobot's command line. `config_path` stands for all the options in it, so they are checked too."""
    refuse_code(options)
    if checkpoint := options.get("config_path"):
        _check_saved_options(Path(checkpoint))
    return [f"--{key}={_spelt(key, value)}" for key, value in options.items()]


def _check_saved_options(checkpoint: Path) -> None:
    fix = f"Delete {checkpoint.parent}, here and on the Hub if a worker pushed it, and train again."
    with with_fix(fix), reading(checkpoint, "train_config.json"):
        for key, value in leaves(json.loads((checkpoint / "train_config.json").read_bytes())):
            if runs_code(key, value) or (value and any(_overlaps(key, one) for one in NEVER_SAVED)):
                raise ValueError(f"pairlab never sets {key}")


def _spelt(key: str, value: object) -> object:
    # LeRobot reads most values as YAML, where a bare `no` is false and a path's `#` starts a comment.
    if key in ("config_path", "policy.path") or key.endswith(".type") or value == NULL:
        return value
    return json.dumps(value, default=str, ensure_ascii=False)
