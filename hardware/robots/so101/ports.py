"""Finding an arm's serial port, and keeping other processes off it."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Literal

from filelock import BaseFileLock, FileLock, Timeout
from serial.tools.list_ports import comports

from pairlab.config.rig import ArmSettings
from pairlab.errors import UserError
from pairlab.naming import digest

Role = Literal["follower", "leader"]
# Not TMPDIR, which differs between users and between a shell and a service.
LOCKS = Path("/tmp" if os.name == "posix" else tempfile.gettempdir())
SECONDS_TO_HAND_OVER = 30


class ArmBusyError(UserError):
    """Another process has the table."""


def find_port(role: Role, arm: ArmSettings) -> str:
    if not arm.named:
        raise UserError(f"[rig.{role}] names no arm. Fill in its serial_number; {_on_offer()}")
    port = arm.port or _port_of(role, arm.serial_number)
    if os.name == "posix" and not Path(port).exists():
        raise UserError(f"The {role}'s port {port} is not there. Plug its USB cable in; {_on_offer()}")
    if os.name == "posix" and not os.access(port, os.R_OK | os.W_OK):
        group = Path(port).group()
        raise UserError(f"You may not use {port}. Run `sudo usermod -aG {group} $USER`, and log in again.")
    return port


class Handover:
    """Lets another pairlab process have an arm that this one only watches.

    The offer is a file beside the arm's lock, and `lock_port` takes it up by deleting it.
    """

    def __init__(self, arm: ArmSettings) -> None:
        self._arm = arm
        self._offer: Path | None = None

    def offer(self) -> None:
        with suppress(UserError, OSError):
            if not self._offer:
                offer = _lock_path(find_port("follower", self._arm)).with_suffix(".offer")
                offer.touch()
                self._offer = offer

    def withdraw(self) -> None:
        if self._offer:
            self._offer.unlink(missing_ok=True)
        self._offer = None

    @property
    def taken_up(self) -> bool:
        return self._offer is not None and not self._offer.exists()


def lock_port(port: str) -> BaseFileLock:
    """Already acquired."""
    path, seconds = _lock_path(port), 0
    with suppress(OSError):
        path.with_suffix(".offer").unlink()
        seconds = SECONDS_TO_HAND_OVER
    lock = FileLock(path, mode=0o666, thread_local=False)
    try:
        lock.acquire(seconds)
    except Timeout:
        raise ArmBusyError(f"Another pairlab process has the arm on {port}. End its sitting first.") from None
    return lock


def _lock_path(port: str) -> Path:
    """A USB board keeps its lock when it comes back on another port."""
    name = next((serial for device, serial in _boards().items() if device == os.path.realpath(port)), None)
    return LOCKS / f"pairlab-arm-{digest(name or port)}.lock"


def _boards() -> dict[str, str | None]:
    """The serial number of each USB serial port."""
    return {port.device: port.serial_number for port in comports() if port.vid is not None}


def _port_of(role: Role, serial_number: str) -> str:
    ports = [device for device, serial in _boards().items() if serial == serial_number]
    if not ports:
        raise UserError(
            f"No USB board has the {role}'s serial number {serial_number!r}. Plug it in; {_on_offer()}"
        )
    if len(ports) > 1:
        raise UserError(
            f"{' and '.join(ports)} share the serial number {serial_number!r}. "
            f"In [rig.{role}], give a `port` under /dev/serial/by-path instead."
        )
    return ports[0]


def _on_offer() -> str:
    boards = [f"{serial or 'one without a serial number'} on {port}" for port, serial in _boards().items()]
    return f"plugged in now: {', '.join(boards)}." if boards else "no USB serial board is plugged in now."
