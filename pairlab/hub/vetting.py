"""What a published study may not ask of the machine that rebuilds it."""

import json
from pathlib import Path

from pairlab.config.options import leaves, refuse_code, runs_code
from pairlab.config.study import StudySettings
from pairlab.damage import DamageError, reading
from pairlab.errors import UserError
from pairlab.files import stays_inside
from pairlab.sources import HUB_REFERENCE


def vet_settings(settings: StudySettings, source: object) -> None:
    """Refuse paths and addresses, which pairlab never publishes, and environments, which are programs."""
    for name, recipe in settings.policies.items():
        place = f"{source}, policy {name!r}"
        for key, value in recipe.model_dump(include={"base", "backbone", "checkpoint"}).items():
            if value and not (HUB_REFERENCE.fullmatch(value) and stays_inside(value)):
                raise _refused(
                    f"{place}: `{key}` is {value!r:.200}, a folder of this machine and no Hub repo"
                )
        try:
            refuse_code(recipe.options)
        except UserError as refusal:
            raise _refused(f"{place}: {str(refusal).removesuffix('. Remove it.')}") from None
        for key, value in leaves(recipe.options):
            is_path = isinstance(value, str) and (value.startswith("~") or not stays_inside(value))
            if is_path or key.endswith("_dir") or key.startswith("env."):
                raise _refused(f"{place}: the option {key} = {value!r:.200} reaches outside the study")


def vet_checkpoint(checkpoint: Path, source: object) -> None:
    for path in (*checkpoint.glob("config.json"), *checkpoint.glob("*processor.json")):
        with reading(source, path.name):
            for key, value in leaves(json.loads(path.read_bytes())):
                if runs_code(key, value) or (key == "steps.class" and not value.startswith("lerobot.")):
                    raise _refused(f"{source}, {path.name}: {key} = {value!r:.200} could run code")
                if key == "steps.state_file" and not stays_inside(value):
                    raise _refused(f"{source}, {path.name}: {value!r:.200} lies outside the checkpoint")


def _refused(problem: str) -> DamageError:
    return DamageError(f"{problem}.", "Ask its owner to publish without it, or `adopt` only its dataset.")
