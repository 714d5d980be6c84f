"""Whether a file that has no digest yet is whole, as far as its format tells."""

import json
from pathlib import Path, PureWindowsPath
from typing import Any

from pairlab.config.options import leaves
from pairlab.config.recipes import FAMILIES
from pairlab.damage import COPY_AGAIN, DamageError, reading
from pairlab.sources import MODEL_FILES, PROCESSORS, WEIGHTS, remembered_weights_digest


def verify_checkpoint(folder: Path, saved_as: str | None) -> None:
    """`saved_as` is the id that pairlab gave it when it was trained, which is a digest of its weights."""
    with reading(folder, "config.json"):
        is_as_saved = not may_be_rewritten(json.loads((folder / "config.json").read_bytes()))
    needed = {path.relative_to(folder).as_posix() for one in MODEL_FILES for path in folder.glob(one)}
    needed |= set() if any(folder.glob(WEIGHTS)) else {"model.safetensors"}
    for name, other in (PROCESSORS, PROCESSORS[::-1]):
        with reading(folder, name):
            processor = json.loads((folder / name).read_bytes())
            if processor.get("name") == Path(other).stem:
                raise ValueError(f"it holds {other}")
            steps = leaves(processor["steps"])
            needed |= {file for key, file in steps if key.startswith(("state_file", "artifacts."))}
    for name in sorted(needed):
        verify_file(folder, name)
    if saved_as and is_as_saved and remembered_weights_digest(folder) != saved_as:
        files = ", ".join(sorted(path.name for path in folder.glob("*.safetensors")))
        raise DamageError(
            f"The weights in {folder} have changed since they were trained: {files} or config.json.",
            COPY_AGAIN,
        )


def verify_file(folder: Path, name: str) -> None:
    path = folder / name
    with reading(folder, name):
        path.stat()
        if path.name.startswith("."):  # never published
            return
        if path.suffix == ".json":
            json.loads(path.read_bytes())
        elif path.suffix == ".safetensors":
            from safetensors import safe_open

            with safe_open(path, "numpy"):  # its header must account for each byte
                pass
        elif path.suffix in (".jpg", ".png"):
            from PIL import Image

            with Image.open(path, formats=["JPEG" if path.suffix == ".jpg" else "PNG"]) as image:
                image.load()
            if path.suffix == ".jpg" and bytes(128) in path.read_bytes():  # its decoder would carry on
                raise ValueError("a part of it is zeroed")


def may_be_rewritten(config: dict[str, Any]) -> bool:
    """Whether this `config.json` may have lost a local path on its way, which changes the weights' digest."""
    # The known families name one other model at most. Of a folder, only its last part is left.
    names = (str(config[key]) for key in config.keys() & {"vlm_model_name", "text_tokenizer_name"})
    return config["type"] not in FAMILIES or any(PureWindowsPath(name).name == name for name in names)
