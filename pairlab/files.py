"""Files that a kill cannot leave half written, and names that cannot lead out of their folder."""

import os
import re
from pathlib import Path


def replace_durably(source: Path, destination: Path) -> None:
    """Move a finished file into place. Its bytes reach the disk first, and then its name."""
    _sync(source)
    _make_folder(destination.parent)
    source.replace(destination)
    _sync(destination.parent)


def seal_folder(draft: Path, destination: Path) -> None:
    """Likewise for a folder. Libraries leave files that only their owner may read; those get its mode."""
    mode = draft.stat().st_mode & 0o666
    for path in (*draft.rglob("*"), draft):
        if path.is_file() and path.stat().st_mode & 0o777 != mode:
            path.chmod(mode)
        _sync(path)
    draft.rename(destination)
    _sync(destination.parent)


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def write_whole(path: Path, content: str | bytes) -> None:
    """Readers see the old content or the new, never a part."""
    partial = path.with_name(f".{path.name}.partial")
    _make_folder(path.parent)
    partial.write_bytes(content.encode() if isinstance(content, str) else content)
    replace_durably(partial, path)


def stays_inside(name: str) -> bool:
    """Whether a path that somebody else wrote stays within the folder that it is joined to, on any system."""
    return not re.search(r"^[/\\]|(^|[/\\])(\.\.([/\\]|$)|[A-Za-z]:)|://|\0", name)


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync(folder.parent)


def _sync(path: Path) -> None:
    if os.name == "nt" and path.is_dir():  # Windows cannot open one
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
