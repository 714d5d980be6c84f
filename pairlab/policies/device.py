"""What this machine's processor or GPU does well, and how much room it has."""

import ctypes
import platform
import shutil
from pathlib import Path

import psutil
import torch

from pairlab.errors import UserError
from pairlab.wording import counted

GB = 1e9
ADAM_COPIES = 3  # of each trained weight: its gradient and two moments


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def has_native_bf16(device: torch.device) -> bool:
    """Where bf16 is emulated it is over ten times slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    abilities = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type != "cpu":
        return device.type
    name = torch.cpu.get_capabilities().get("cpu_name", platform.machine())
    return f"{name}, {counted(torch.get_num_threads(), 'thread')}"


def free_bytes(device: torch.device) -> int:
    if device.type != "cuda":
        return psutil.virtual_memory().available
    held_unused = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + held_unused


def return_freed_memory() -> None:
    """The trainer has glibc keep what it frees, and building a large model frees many gigabytes."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def weight_bytes(policy: torch.nn.Module, *, trained_only: bool = False) -> int:
    return sum(weight.nbytes for weight in policy.parameters() if weight.requires_grad or not trained_only)


def require_memory(needed: int, device: torch.device, purpose: str) -> None:
    if needed > (free := free_bytes(device)):
        raise UserError(
            f"{purpose} needs {needed / GB:.1f} GB of {device.type} memory, and {free / GB:.1f} GB is free. "
            'Use a larger machine or a smaller recipe, such as "pi05-expert" for "pi05".'
        )


def require_disk(needed: int, folder: Path) -> None:
    if needed > (free := shutil.disk_usage(folder).free):
        raise UserError(
            f"This run's checkpoints need {needed / GB:.1f} GB of disk, and {free / GB:.1f} GB is free. "
            "Free some space, or keep fewer `checkpoints`."
        )
