"""Files that a kill cannot leave half written."""

import os
from pathlib import Path


def replace_durably(source: Path, destination: Path) -> None:
    """Move a finished file into place, with its bytes on disk before its name."""
    with source.open("rb+") as file:
        os.fsync(file.fileno())
    destination.parent.mkdir(parents=True, exist_ok=True)
    source.replace(destination)


def write_whole(path: Path, content: str | bytes) -> None:
    """Readers see the old content or the new, never a part."""
    partial = path.with_name(f".{path.name}.partial")
    path.parent.mkdir(exist_ok=True)
    partial.write_bytes(content.encode() if isinstance(content, str) else content)
    replace_durably(partial, path)
