"""The Prefect server that a command talks to: the one in PREFECT_API_URL, or else the study's own."""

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
from pairlab.processes import child_module

HOST = "127.0.0.1"
SECONDS_TO_START = 180
PRIVATE_AND_QUIET = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    # Prefect would print a traceback for each user's mistake. The UI still gets every log line.
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
}


@dataclass(frozen=True)
class OwnServer:
    home: Path
    process: subprocess.Popen[Any] | None
    """None where `pairlab up` runs it."""

    @property
    def url(self) -> str:
        return (self.home / "url").read_text()

    @property
    def password_file(self) -> Path:
        return self.home / "password"

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + SECONDS_TO_START
        with httpx.Client(trust_env=False) as client:
            while time.monotonic() < deadline and (self.process is None or self.process.poll() is None):
                with suppress(httpx.TransportError):
                    if client.get(f"{self.url}/api/health").is_success:
                        return
                time.sleep(0.1)
        raise UserError(f"The Prefect server did not start. Its log is {self.home / 'server.log'}.")


@contextmanager
def prefect_server(folder: Path) -> Iterator[OwnServer | None]:
    """Enter before importing Prefect, which reads its settings once. The server may still be starting."""
    os.environ.update(PRIVATE_AND_QUIET)
    if os.environ.get("PREFECT_API_URL"):
        yield None
        return
    home = folder / ".prefect"
    home.mkdir(mode=0o700, exist_ok=True)
    for name in [
        name for name in os.environ if name.startswith("PREFECT_") and name not in PRIVATE_AND_QUIET
    ]:
        del os.environ[name]  # they are meant for some other server
    os.environ["PREFECT_HOME"] = str(home)
    with _running(home) as server:
        os.environ["PREFECT_API_URL"] = f"{server.url}/api"
        os.environ["PREFECT_API_AUTH_STRING"] = server.password_file.read_text()
        os.environ["no_proxy"] = ",".join(filter(None, (HOST, os.getenv("no_proxy", os.getenv("NO_PROXY")))))
        yield server


@contextmanager
def _running(home: Path) -> Iterator[OwnServer]:
    try:
        held = FileLock(home / "lock", blocking=False).acquire()
    except Timeout:
        held = None
    if held is None:
        yield OwnServer(home, None)
        return
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    url, password = f"http://{HOST}:{port}", f"pairlab:{secrets.token_urlsafe(18)}"
    write_whole(home / "url", url)
    write_whole(home / "password", password)
    (home / "password").chmod(0o600)
    settings = {
        "PREFECT_SERVER_API_AUTH_STRING": password,
        "PREFECT_SERVER_API_CSRF_PROTECTION_ENABLED": "true",
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": url,
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_UI_API_URL": f"{url}/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",
    }
    with held, (home / "server.log").open("w") as log:
        options = {"env": os.environ | settings, "cwd": home, "stdout": log, "stderr": log}
        arguments = "--factory", "prefect.server.api.server:create_app", "--host", HOST, "--port", str(port)
        with child_module("uvicorn", *arguments, "--no-access-log", **options) as process:
            yield OwnServer(home, process)
