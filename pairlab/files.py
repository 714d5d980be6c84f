"""Files that a kill cannot leave half written."""

import os
from pathlib import Path


def replace_durably(source: Path, destination: Path) -> None:
    """Move a finished file into place, with its bytes on disk before its name."""
    with source.open("rb+") as file:
        os.fsync(file.fileno())
    destination.parent.mkdir(parents=True, exist_ok=True)
    source.replace(destination)


def write_whole(path: Path, text: str) -> None:
    """Readers see the old text or the new, never a part."""
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(text.encode())
    replace_durably(partial, path)
