"""What belongs to this computer and to no study: its name, cores and GPUs, and a folder for workers."""

import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from filelock import FileLock

from pairlab.naming import digest, slug

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Gpu:
    index: str
    uuid: str
    memory_gb: float

    def booking(self) -> FileLock:
        """Held for the length of a run. The system frees it however that ends."""
        return FileLock(machine_folder() / f"{self.uuid}.lock")


def machine_folder() -> Path:
    """By default named for the computer, since the nodes of a cluster often share a home folder."""
    return Path(os.environ.get("PAIRLAB_HOME", f"~/.pairlab/{machine_name()}")).expanduser().resolve()


def machine_name() -> str:
    return slug(socket.gethostname())


def usable_cores() -> int:
    """As torch counts them, found without loading it."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdigit():
        return max(int(asked), 1)
    cores = psutil.cpu_count(logical=False) or 1
    return min(cores, len(os.sched_getaffinity(0))) if sys.platform == "linux" else cores


def usable_bytes() -> int:
    """Of memory. In a container, psutil gives the host's."""
    limits = [path.read_text().strip() for path in Path("/sys/fs/cgroup").glob("memory.max")]
    return min([psutil.virtual_memory().total, *(int(limit) for limit in limits if limit.isdigit())])


def visible_gpus() -> list[Gpu]:
    """NVIDIA's, as far as CUDA_VISIBLE_DEVICES allows, found without the seconds that loading torch takes."""
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=index,uuid,memory.total", "--format=csv,noheader,nounits"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False)
    rows = [line.split(", ") for line in answer.stdout.splitlines()] if answer.returncode == 0 else []
    shared = psutil.virtual_memory().total  # a GPU that has no memory of its own gives no figure
    gpus = [
        Gpu(index, uuid, (int(mib) * 2**20 if mib.isdigit() else shared) / 1e9) for index, uuid, mib in rows
    ]
    if (allowed := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return gpus
    names = filter(None, map(str.strip, allowed.split(",")))
    return [gpu for name in names for gpu in gpus if name == gpu.index or gpu.uuid.startswith(name)]


def plain_path(folder: Path) -> Path:
    """A path to it that no library takes for a pattern, an address or a variable. It may not exist yet."""
    if not re.search(r"[][*?$#%{}]|::", str(folder := folder.absolute())):
        return folder
    link = machine_folder() / "links" / digest(str(folder))
    link.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(folder, target_is_directory=True)
    return link
