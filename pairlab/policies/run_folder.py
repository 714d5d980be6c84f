"""The checkpoints in a folder that LeRobot's trainer wrote."""

from pathlib import Path

from pairlab.policies.manifest import Manifest, existing_checkpoint
from pairlab.sources import located

MODEL = "pretrained_model"


def every_checkpoint(reference: str, relative_to: Path) -> list[tuple[Path, Manifest]]:
    """Of a run's folder or its `checkpoints`, in order of their steps. Any other reference names one."""
    place = Path(located(reference, relative_to))
    holder = place / "checkpoints" if (place / "checkpoints").is_dir() else place
    models = holder.glob(f"*/{MODEL}") if place.is_absolute() else ()  # or it is a Hub repo
    steps = sorted((int(model.parent.name), model) for model in models if model.parent.name.isdecimal())
    if not steps:
        return [existing_checkpoint(reference, relative_to)]
    found = []
    for step, model in steps:
        folder, manifest = existing_checkpoint(str(model), relative_to)
        # The folder's name stays when `training_state` is deleted to save space.
        found.append((folder, manifest.model_copy(update={"step": step})))
    # As a rule `last` is a link to one of these, or a copy of it.
    if (last := holder / "last" / MODEL).is_dir():
        folder, manifest = existing_checkpoint(str(last), relative_to)
        if all(manifest.id != other.id for _, other in found):
            is_taken = manifest.step in dict(steps)
            found.append((folder, manifest.model_copy(update={"step": None}) if is_taken else manifest))
    return found
