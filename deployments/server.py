"""A Prefect server of pairlab's own, on loopback behind a secret."""

import os
import secrets
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
from filelock import FileLock, Timeout

from pairlab.errors import UserError
from pairlab.files import write_whole
from pairlab.machine import machine_folder, plain_path
from pairlab.processes import child_module

HOST = "127.0.0.1"
SECONDS_TO_START = 180


@dataclass(frozen=True)
class OwnServer:
    home: Path
    process: subprocess.Popen[Any] | None
    """None where another command runs it."""

    @property
    def url(self) -> str:
        return (self.home / "url").read_text()

    @property
    def password_file(self) -> Path:
        return self.home / "password"

    def client_environment(self) -> dict[str, str]:
        return {
            "PREFECT_HOME": str(plain_path(self.home)),
            "PREFECT_API_URL": f"{self.url}/api",
            "PREFECT_API_AUTH_STRING": self.password_file.read_text(),
            "no_proxy": ",".join(filter(None, (HOST, os.getenv("no_proxy", os.getenv("NO_PROXY"))))),
        }

    def is_running(self) -> bool:
        return self.process is None or self.process.poll() is None

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + SECONDS_TO_START
        with httpx.Client(trust_env=False) as client:
            while time.monotonic() < deadline and self.is_running():
                with suppress(httpx.TransportError):
                    if client.get(f"{self.url}/api/health").is_success:
                        return
                time.sleep(0.1)
        raise UserError(f"The Prefect server did not start. Its log is {self.home / 'server.log'}.")


@contextmanager
def own_server(home: Path, *, host: str = HOST, port: int = 0) -> Iterator[OwnServer]:
    """Start the server whose history is in `home`, or join it if it runs. It may still be starting."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        held = FileLock(home / "lock", blocking=False).acquire()
    except Timeout:
        held = None
    if held is None:
        yield OwnServer(home, None)
        return
    with held, (home / "server.log").open("w") as log:
        port = _free_port(home, host, port)
        write_whole(home / "url", f"http://{HOST}:{port}")
        if not (home / "password").exists():  # kept, so that workers and browsers outlast a restart
            write_whole(home / "password", f"pairlab:{secrets.token_urlsafe(18)}")
            (home / "password").chmod(0o600)
        options = {"env": _server_environment(home), "cwd": home, "stdout": log, "stderr": log}
        app = "--factory", "deployments.server_app:create_app", "--no-access-log"
        with child_module("uvicorn", *app, "--host", host, "--port", str(port), **options) as process:
            yield OwnServer(home, process)


@contextmanager
def offered_to_other_commands(server: OwnServer) -> Iterator[None]:
    with FileLock(machine_folder() / "up.lock"):
        write_whole(machine_folder() / "up", str(server.home))
        yield


def running_up() -> OwnServer | None:
    """The server of a `pairlab up` on this computer."""
    if not (pointer := machine_folder() / "up").exists():
        return None
    with suppress(Timeout), FileLock(machine_folder() / "up.lock").acquire(blocking=False):
        return None
    return OwnServer(Path(pointer.read_text(encoding="utf-8")), None)


def _free_port(home: Path, host: str, wanted: int) -> int:
    """With none wanted, the last one if it is free, so that workers and open pages find the server again."""
    last = [httpx.URL(url.read_text()).port or 0 for url in home.glob("url")]
    for port in [wanted] if wanted else [*last, 0]:
        with suppress(OSError, OverflowError), socket.create_server((host, port)) as probe:
            return int(probe.getsockname()[1])
    raise UserError(f"The server cannot listen on port {wanted}. Choose another with --port.")


def _server_environment(home: Path) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")} | {
        "DO_NOT_TRACK": "1",
        "PREFECT_HOME": str(plain_path(home)),
        "PREFECT_SERVER_API_AUTH_STRING": (home / "password").read_text(),
        "PREFECT_SERVER_API_CSRF_PROTECTION_ENABLED": "true",
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": (home / "url").read_text(),
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(plain_path(home) / "ui"),
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    }
