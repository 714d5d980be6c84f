"""Misspelt recipes and options, found by asking LeRobot now and not after a day of recording."""

from collections.abc import Mapping
from dataclasses import fields

from pairlab.config.recipe import Recipe
from pairlab.config.recipes import PRESETS
from pairlab.errors import UserError, suggest


def refuse_unknown(policies: Mapping[str, Recipe]) -> None:
    """It loads LeRobot only where a policy says more than the name of one of pairlab's recipes."""
    for name, recipe in policies.items():
        if recipe.recipe and (recipe.options or recipe.recipe not in PRESETS) and (cause := _mistake(recipe)):
            raise UserError(f"Policy {name!r}: {cause}")


def _mistake(recipe: Recipe) -> str | None:
    import lerobot.policies  # noqa: F401 (it registers the types)
    from lerobot.configs import PreTrainedConfig
    from lerobot.configs.train import TrainPipelineConfig

    types, policy_type = PreTrainedConfig.get_known_choices(), recipe.resolved().policy_type
    if policy_type not in types:
        return f"there is no recipe {policy_type!r}. {suggest(policy_type, [*PRESETS, *types])}"
    groups, names = ([one.name for one in fields(kind)] for kind in (TrainPipelineConfig, types[policy_type]))
    for key in recipe.options:
        group, name, *_ = [*key.split("."), ""]
        if group not in groups:
            return f"LeRobot has no option {group!r}. {suggest(group, groups)}"
        if group == "policy" and name not in names:
            return f"{policy_type} has no option {name!r}. {suggest(name, names)}"
    return None
