"""Files that a kill cannot leave half written, and names that cannot lead out of their folder."""

import os
import re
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


def stays_inside(name: str) -> bool:
    """Whether a path that somebody else wrote stays within the folder that it is joined to, on any system."""
    return not re.search(r"^[/\\]|(^|[/\\])(\.\.([/\\]|$)|[A-Za-z]:)|://|\0", name)
