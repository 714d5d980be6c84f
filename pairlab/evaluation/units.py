"""No checkpoint drives an arm in a unit that is wrong, nor a real arm in one that is only assumed."""

import json
from collections.abc import Iterable

from pairlab.errors import UserError
from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.queue import due_trials
from pairlab.store.folder import Study
from pairlab.training.runs import Checkpoint, current_checkpoints

IN_WORDS = {"degrees": "in degrees", "percent": "in percent, LeRobot's earlier unit from -100 to 100"}


def check_units_of_due_trials(study: Study) -> None:
    """A study with no trial left passes, whatever drove its trials."""
    try:
        check_units(study, current_checkpoints(study))
    except UserError:
        if due_trials(study, plan_trials(study)):
            raise


def check_units(study: Study, checkpoints: Iterable[Checkpoint]) -> None:
    if refusals := [refusal for one in checkpoints if (refusal := _refusal(study, one))]:
        raise UserError("\n".join(dict.fromkeys(refusals)))


def _refusal(study: Study, checkpoint: Checkpoint) -> str | None:
    if (joints := checkpoint.joints) is None:
        return None
    name, stated = checkpoint.policy, study.settings.policies[checkpoint.policy].unit
    key = name if name.isascii() and name.replace("-", "_").isidentifier() else json.dumps(name)
    opening, where = f"Policy {name!r}: its checkpoint", f"under [policies.{key}] in study.toml"
    if joints.fault:
        return (
            f"{opening} {joints.fault}, so its actions cannot drive the arm. Name one that was trained on "
            "an SO-101 in degrees or from -100 to 100. To fine-tune a base, give `base` and a `recipe`."
        )
    if joints.unit and stated and joints.unit != stated:
        return (
            f'{opening} is {IN_WORDS[joints.unit]}, as its files show, but has `unit = "{stated}"` '
            f'{where}. Change that to `unit = "{joints.unit}"`.'
        )
    if joints.unit and joints.unit != checkpoint.unit:
        return (
            f"{opening} is {IN_WORDS[joints.unit]}, and its trials so far drove it as if in degrees. Add "
            f'`unit = "percent"` {where}. It is then converted and tried afresh, apart from those trials.'
        )
    if not (joints.unit or stated or study.settings.rig.simulated):
        return (
            f"{opening} does not show which unit its joints are in, and the wrong one would move the arm "
            f'wrongly. Add `unit = "degrees"` {where} if its dataset was recorded with `use_degrees` on, or '
            '`unit = "percent"` if with it off, when joints run from -100 to 100.'
        )
    return None
