"""One `[policies.NAME]` table of `study.toml`. Every command loads this module, so it stays light."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Self

from pydantic import Field, JsonValue, field_validator, model_validator

from pairlab.config.options import (
    SPEED_ONLY,
    flattened,
    refuse_reserved,
)
from pairlab.config.recipes import PRESETS, RESNET_STAGES, Preset
from pairlab.design.matrix import Condition
from pairlab.naming import digest
from pairlab.settings import Settings, Unit
from pairlab.sources import identity, located

MAX_CHECKPOINTS = 100
_FOR_A_CHECKPOINT = {"checkpoint", "cameras", "unit", "trained_on", "display_name"}
ONLY_FINE_TUNED = ("pi0", "pi0_fast", "xvla")


class Recipe(Settings):
    """How to get one policy: a recipe to train, or a checkpoint that exists."""

    recipe: str | None = None
    """A named recipe, or any LeRobot policy type."""
    checkpoint: str | None = Field(None, min_length=1)
    """A folder or Hub repo (`owner/name@revision`) to evaluate in place of training."""
    display_name: str | None = Field(None, min_length=1, max_length=80)
    """What the report calls it, such as "π0.5 (ours)". Changing it repeats nothing."""
    unit: Unit | None = None
    """Of a `checkpoint`'s joints: "degrees", or "percent" for -100 to 100. Absent: as its statistics show."""
    trained_on: str | tuple[Condition, ...] | None = None
    """What a `checkpoint` was trained on: a design's name, or a list such as [["T1", "G8"], ["T2", "G7"]].
    Absent: as its files show, or else unknown."""
    steps: int | None = Field(None, ge=1, strict=True)
    """Training steps; the recipe's own if left out."""
    batch_size: int | None = Field(None, ge=1, strict=True)
    """Samples a step; the recipe's own if left out."""
    checkpoints: int = Field(1, ge=1, le=MAX_CHECKPOINTS, strict=True)
    """How many evenly spaced checkpoints to keep and evaluate."""
    memory_gb: float | None = Field(None, gt=0)
    """The GPU memory that a worker must have for this run; the recipe's own figure if left out."""
    base: str | None = Field(None, min_length=1)
    """The LeRobot checkpoint to fine-tune, a folder or Hub repo; the recipe's own if left out."""
    backbone: str | None = Field(None, min_length=1)
    """A folder or Hub repo with a `model.safetensors`: a ResNet for ACT, a SmolVLM for a small VLA."""
    frozen_stages: int | None = Field(None, ge=0, le=RESNET_STAGES, strict=True)
    """ACT only: how many of the ResNet's four stages keep their pretrained weights."""
    cameras: dict[str, str] = Field(default_factory=dict)
    """The cameras to use, each with the model's name for it. If left out: all, by `on_arm`."""
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """Any option of `lerobot-train`, such as `policy.chunk_size = 50`."""

    @field_validator("trained_on", mode="before")
    @classmethod
    def _name_or_conditions(cls, value: object) -> object:
        if not isinstance(value, str | None) and not (
            isinstance(value, list | tuple)
            and all(isinstance(one, list | tuple) and all(isinstance(n, str) for n in one) for one in value)
        ):
            raise ValueError(
                'give a design\'s name, or one level of each factor in lists, such as [["T1", "G8"]].'
            )
        return value.strip() if isinstance(value, str) else value

    @field_validator("options")
    @classmethod
    def _passable(cls, table: dict[str, JsonValue]) -> dict[str, JsonValue]:
        options = flattened(table)
        refuse_reserved(options)
        return options

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.recipe is None) == (self.checkpoint is None):
            raise ValueError("give either `recipe`, to train a policy, or `checkpoint`, to evaluate one.")
        if self.checkpoint is None:
            self._check_training_keys(self.resolved())
        elif unused := self.model_dump(exclude_defaults=True).keys() - _FOR_A_CHECKPOINT:
            raise ValueError(f"a `checkpoint` is not trained, so remove `{min(unused)}`.")
        return self

    def _check_training_keys(self, preset: Preset) -> None:
        if self.trained_on is not None:
            raise ValueError("a `recipe` is trained on each of the study's designs. Remove `trained_on`.")
        if self.unit == "percent":
            raise ValueError("a policy that the study trains learns in degrees. Remove `unit`.")
        if preset.policy_type in ONLY_FINE_TUNED and not preset.base:
            raise ValueError(
                f"{preset.policy_type} would start from random weights. Name its checkpoint in `base`."
            )
        if self.checkpoints > preset.steps:
            raise ValueError(f"{preset.steps} steps cannot give {self.checkpoints} checkpoints. Keep fewer.")
        if self.backbone and not (self.recipe in PRESETS and PRESETS[self.recipe].backbone):
            raise ValueError("`backbone` is for ACT on pixels and the small VLAs. Remove it.")
        if self.frozen_stages and (preset.policy_type != "act" or preset.sees_positions):
            raise ValueError("`frozen_stages` is for ACT on pixels. Remove it.")
        if preset.policy_type == "act" and "policy.pretrained_backbone_weights" in self.options:
            raise ValueError("pairlab loads ACT's backbone itself: set `backbone` beside `recipe`.")
        if preset.options.get("use_policy_training_preset", True):
            for key in self.options:
                if key.startswith(("optimizer.", "scheduler.")):
                    raise ValueError(
                        f"LeRobot would ignore {key!r}. Use the policy's own option, such as "
                        "`policy.optimizer_lr`, or set `use_policy_training_preset = false`."
                    )

    def resolved(self) -> Preset:
        """The named recipe with this table's changes."""
        assert self.recipe is not None, "a checkpoint is not trained"
        preset = PRESETS.get(self.recipe) or Preset(policy_type=self.recipe)
        keys = {"steps", "batch_size", "memory_gb", "base", "backbone", "frozen_stages"}
        changes = self.model_dump(include=keys, exclude_none=True)
        if not self.memory_gb and (self.batch_size or 0) > preset.batch_size:
            changes["memory_gb"] = preset.memory_gb * changes["batch_size"] / preset.batch_size  # at most
        if self.base:
            changes["backbone"] = None  # the base holds its own
        return replace(preset, **changes, options={**preset.options, **self.options})

    def located(self, folder: Path) -> Self:
        """With `base` and `backbone` made absolute where they name a folder, counted from `folder`."""
        references = self.model_dump(include={"base", "backbone"}, exclude_none=True)
        return self.model_copy(update={key: located(value, folder) for key, value in references.items()})

    def kept_steps(self) -> list[int]:
        steps = self.resolved().steps
        return [steps * number // self.checkpoints for number in range(1, self.checkpoints + 1)]


def run_id(recipe: Recipe, episode_digests: Sequence[str], seed: int) -> str:
    """Changes with whatever changes the checkpoints. A base in a folder counts by its weights."""
    preset = recipe.resolved()
    learning = replace(
        preset,
        memory_gb=0,
        base=preset.base and identity(preset.base),
        backbone=preset.backbone and identity(preset.backbone),
        options={key: value for key, value in preset.options.items() if key not in SPEED_ONLY},
    )
    return digest(asdict(learning), recipe.kept_steps(), recipe.cameras, list(episode_digests), seed)
