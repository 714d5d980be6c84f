"""A folder of whole files, each named by all that went into it, which together stay within a size limit."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from pairlab.files import replace_durably

SUFFIX = ".rows"
SHARE_OF_DISK = 0.8
"""Of the free space. The rest is for the next recording, and for other programs."""


@dataclass(frozen=True)
class Cache:
    folder: Path
    limit: int
    """Bytes."""
    reserve: int = 0
    """Bytes of the disk to leave free, for checkpoints."""

    def path(self, key: str) -> Path:
        return self.folder / f"{key}{SUFFIX}"

    def holds(self, key: str, size: int) -> bool:
        try:
            return self.path(key).stat().st_size == size
        except FileNotFoundError:
            return False

    @contextmanager
    def room_for(self, sizes: Mapping[str, int]) -> Iterator[list[str]]:
        """Lock the cache, drop the longest unused files to make room, and give the keys to write now."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / ".lock"):
            for left_by_a_kill in self.folder.glob("*.partial"):
                left_by_a_kill.unlink()
            stored = {path: path.stat() for path in self.folder.glob(f"*{SUFFIX}")}
            used = sum(stat.st_size for stat in stored.values())
            on_disk = int(SHARE_OF_DISK * (used + shutil.disk_usage(self.folder).free)) - self.reserve
            room = min(self.limit, on_disk)
            admitted = []
            for key in sorted(sizes, key=lambda key: not self.holds(key, sizes[key])):
                if sizes[key] <= room:
                    admitted.append(key)
                    room -= sizes[key]
            missing = [key for key in admitted if not self.holds(key, sizes[key])]
            for path in map(self.path, set(admitted) - set(missing)):
                os.utime(path)
                del stored[path]
            for path in sorted(stored, key=lambda path: -stored[path].st_mtime_ns):
                room -= stored[path].st_size
                if room < 0:
                    path.unlink()
            yield missing

    def write(self, key: str, blocks: Iterable[memoryview]) -> None:
        partial = self.path(key).with_suffix(".partial")
        with partial.open("wb") as file:
            file.writelines(blocks)
        replace_durably(partial, self.path(key))
