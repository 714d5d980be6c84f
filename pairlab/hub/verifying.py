"""Reading a study's files whole, before they go up to the Hub and after they have come down."""

import json
from pathlib import Path

from PIL import Image
from safetensors import safe_open

from pairlab.config.options import leaves
from pairlab.damage import COPY_AGAIN, DamageError, reading, with_fix
from pairlab.dataset.demonstrations import latest_episodes
from pairlab.hub.portable import MODEL_FILES, may_be_rewritten
from pairlab.sources import WEIGHTS, remembered_weights_digest
from pairlab.store.datasets.integrity import verify_episodes
from pairlab.store.datasets.store import DatasetStore
from pairlab.store.folder import Study

PROCESSORS = ("policy_preprocessor.json", "policy_postprocessor.json")


def verify_demonstrations(study: Study) -> None:
    """With the ledger, which says what each of them is."""
    study.ledger.check()
    latest_episodes(study)
    labelled = {row.episode: row.frames for row in study.ledger.episodes.all()}
    for episode, frames in enumerate(_verify(study.dataset)):
        if labelled[episode] != frames:
            raise DamageError(
                f"Episode {episode} of {study.dataset.root} has {frames:,} frames, and the ledger knows one "
                f"of {labelled[episode]:,}.",
                "Restore the dataset and ledger.sqlite from the same backup.",
            )


def verify_rollouts(study: Study) -> None:
    _verify(study.rollout_dataset)
    with with_fix("Restore it from a backup, or delete it."):
        for path in study.last_frame(1).parent.glob("[0-9]*.jpg"):
            with reading(path.parent, path.name), Image.open(path, formats=["JPEG"]) as image:
                image.load()


def verify_checkpoint(folder: Path, saved_as: str | None) -> None:
    """`saved_as` is the id that pairlab gave it when it was trained, which is a digest of its weights."""
    with with_fix(f"Restore it from a backup{', or delete it and train again' if saved_as else ''}."):
        with reading(folder, "config.json"):
            is_as_saved = not may_be_rewritten(json.loads((folder / "config.json").read_bytes()))
        needed = {path.relative_to(folder).as_posix() for one in MODEL_FILES for path in folder.glob(one)}
        needed |= set() if any(folder.glob(WEIGHTS)) else {"model.safetensors"}
        for name in PROCESSORS:
            with reading(folder, name):
                steps = leaves(json.loads((folder / name).read_bytes())["steps"])
                needed |= {file for key, file in steps if key.startswith(("state_file", "artifacts."))}
        for name in sorted(needed):
            verify_file(folder, name)
        if saved_as and is_as_saved and remembered_weights_digest(folder) != saved_as:
            raise DamageError(f"The weights in {folder} have changed since they were trained.", COPY_AGAIN)


def verify_file(folder: Path, name: str) -> None:
    """That it is there and, as far as its format tells, whole."""
    path = folder / name
    with reading(folder, name):
        path.stat()
        if path.name.startswith("."):  # never published
            return
        if path.suffix == ".json":
            json.loads(path.read_bytes())
        elif path.suffix == ".safetensors":
            with safe_open(path, "numpy"):  # its header must account for each byte
                pass


def _verify(store: DatasetStore) -> list[int]:
    with with_fix(store.fix):
        return verify_episodes(store.root) if store.episode_count() else []
