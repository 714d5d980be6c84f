"""What can be checked, and fetched, before any run starts and without importing torch."""

import importlib.util
import json
import shlex
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from pairlab.config.options import refuse_code
from pairlab.config.recipe import Recipe
from pairlab.errors import UserError, suggest
from pairlab.sources import CHECKPOINT_FILES, HUB_REFERENCE, TEXT_FILES, WEIGHTS, fetch

IMAGES = "observation.images."
SMOLVLA_WRIST_SLOT = "camera2"  # it was pretrained on top, wrist and side
EXTRAS = {"smolvla": ("transformers", "num2words"), "pi05": ("transformers",)}


def check_recipe(recipe: Recipe, cameras: Sequence[str]) -> None:
    """Raise UserError unless `recipe` can start on these cameras. Downloads the weights that it needs."""
    for camera in recipe.cameras:
        if camera not in cameras:
            raise UserError(f"`cameras` names {camera!r}, which the study lacks. {suggest(camera, cameras)}")
    if recipe.checkpoint:
        return
    refuse_code(recipe.options)
    if recipe.base and recipe.backbone:
        raise UserError("A `base` holds its own backbone, so `backbone` would not be used. Remove one.")
    preset = recipe.resolved()
    require_extra(preset.policy_type)
    if preset.backbone:
        hub = HUB_REFERENCE.fullmatch(preset.backbone)
        if hub and hub["revision"] and preset.policy_type != "act":
            raise UserError(f'LeRobot reads a SmolVLM with no revision. Write backbone = "{hub["repo"]}".')
        backbone_weights(preset.backbone)
        if preset.policy_type != "act":
            fetch(preset.backbone, TEXT_FILES, "tokenizer_config.json")
    if preset.base:
        folder = base_folder(preset.base)
        if (found := read_config(folder)["type"]) != preset.policy_type:
            raise UserError(
                f"{preset.base} is of type {found}, not {preset.policy_type}. Change `base` or `recipe`."
            )
        fetch_companions(folder, preset.options)
    camera_slots(recipe, cameras, preset.base)


def require_extra(policy_type: str) -> None:
    if not all(map(importlib.util.find_spec, EXTRAS.get(policy_type, ()))):
        raise UserError(
            f"{policy_type} needs an extra. In pairlab's folder, run `pip install '.[{policy_type}]'`."
        )


def base_folder(reference: str) -> Path:
    return fetch(reference, CHECKPOINT_FILES, WEIGHTS)


def backbone_weights(reference: str) -> Path:
    return fetch(reference, ["model.safetensors"], "model.safetensors") / "model.safetensors"


def read_config(folder: Path, name: str = "config.json", needs: str = "type") -> dict[str, Any]:
    """One of a checkpoint's JSON files, which must have the key `needs`."""
    try:
        config = json.loads((folder / name).read_bytes())
        config[needs]
    except (OSError, ValueError, LookupError, TypeError):
        raise UserError(
            f"{folder} is no whole LeRobot checkpoint: its {name} is missing or damaged. "
            "Name a `pretrained_model` folder that a current LeRobot saved."
        ) from None
    return config


def fetch_companions(checkpoint: Path, options: Mapping[str, Any] | None = None) -> None:
    """Get the tokenizer and the VLM that a checkpoint names but does not hold."""
    config = read_config(checkpoint) | {key.removeprefix("policy."): x for key, x in (options or {}).items()}
    _require_processors(checkpoint)
    for step in read_config(checkpoint, "policy_preprocessor.json", needs="steps")["steps"]:
        tokenizer = step.get("config", {}).get("tokenizer_name")
        if tokenizer and not (checkpoint / tokenizer).is_dir():
            fetch(tokenizer, TEXT_FILES, "tokenizer_config.json")
    if config["type"] == "smolvla":
        fetch(config["vlm_model_name"], TEXT_FILES, "config.json")
        if config.get("load_vlm_weights"):
            fetch(config["vlm_model_name"], [f"{WEIGHTS}*"], WEIGHTS)


def _require_processors(checkpoint: Path) -> None:
    if not (checkpoint / "policy_preprocessor.json").exists():
        raise UserError(
            f"{checkpoint} has no policy_preprocessor.json. If a part was lost, get it whole again. If an "
            "older LeRobot saved it, convert it with `python -m lerobot.processor."
            f"migrate_policy_normalization --pretrained-path {shlex.quote(str(checkpoint))} --output-dir "
            "COPY`, and name COPY."
        )


def camera_slots(
    recipe: Recipe,
    cameras: Sequence[str],
    base: str | None,
    on_arm: Collection[str] = (),
    resumed: Path | None = None,
) -> dict[str, str]:
    """The cameras that the policy sees, each with the model's name for it, in the model's order.

    `resumed` is the checkpoint that the run goes on from, whose map it keeps.
    """
    if recipe.resolved().sees_positions:
        return {}
    if not cameras:
        raise UserError(f"The recipe {recipe.recipe!r} needs a camera, and the study has none. Add one.")
    inputs = read_config(base_folder(base)).get("input_features") if base else None
    slots = [key.removeprefix(IMAGES) for key in inputs or () if key.startswith(IMAGES)] or list(cameras)
    learnt = _renames(resumed or base_folder(base)) if base and inputs else {}
    chosen = recipe.cameras or _by_role(cameras, slots, on_arm, learnt)
    for camera, slot in chosen.items():
        if not inputs and slot != camera:
            raise UserError(f'A model without a base has no camera slots. Write {camera} = "{camera}".')
        if slot not in slots:
            raise UserError(f"{base} has no camera slot {slot!r}. {suggest(slot, slots)}")
    if len(set(chosen.values())) < len(chosen):
        raise UserError("`cameras` gives two cameras the same slot. Give each its own.")
    return dict(sorted(chosen.items(), key=lambda item: slots.index(item[1])))


def _renames(checkpoint: Path) -> dict[str, str]:
    """The slots that cameras of other names had in its training."""
    steps = read_config(checkpoint, "policy_preprocessor.json", needs="steps")["steps"]
    return {
        camera.removeprefix(IMAGES): slot.removeprefix(IMAGES)
        for step in steps
        for camera, slot in step.get("config", {}).get("rename_map", {}).items()
    }


def _by_role(
    cameras: Sequence[str], slots: Sequence[str], on_arm: Collection[str], learnt: Mapping[str, str]
) -> dict[str, str]:
    """A camera keeps the slot that it had, or that bears its name. The rest go by where they are mounted."""
    if len(cameras) > len(slots):
        raise UserError(
            f"The model has {len(slots)} camera slots ({', '.join(slots)}) for {len(cameras)} cameras. "
            f'Choose among them, as in `cameras = {{ {cameras[0]} = "{slots[0]}" }}`.'
        )
    riding = on_arm or [camera for camera in cameras if "wrist" in camera]
    wrist_slots = [slot for slot in slots if "wrist" in slot or slot == SMOLVLA_WRIST_SLOT]
    rules: list[Callable[[str, str], bool]] = [
        lambda camera, slot: learnt.get(camera) == slot,
        lambda camera, slot: camera == slot,
        lambda camera, slot: (camera in riding) == (slot in wrist_slots),
        lambda camera, slot: True,
    ]
    in_turn = sorted(cameras, key=lambda camera: (camera in riding, camera != "top"))
    chosen: dict[str, str] = {}
    for fits, camera, slot in product(rules, in_turn, slots):
        if camera not in chosen and slot not in chosen.values() and fits(camera, slot):
            chosen[camera] = slot
    return chosen
