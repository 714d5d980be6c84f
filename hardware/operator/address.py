"""Where a study's console is served, and behind which secret. Both last, so an open page finds it again."""

import socket
import sys
from contextlib import AbstractContextManager, suppress

import psutil
from fastapi import APIRouter

from hardware.console.serving import new_secret, serving
from pairlab.errors import UserError
from pairlab.files import write_whole
from pairlab.machine import LOOPBACK
from pairlab.store.folder import Study


def console_secret(study: Study) -> str:
    path = study.table / "secret"
    if not path.exists():
        study.table.mkdir(mode=0o700, exist_ok=True)
        write_whole(path, new_secret())
    return path.read_text()


def serving_console(study: Study, *routers: APIRouter) -> AbstractContextManager[int]:
    """On the port last chosen."""
    return serving(*routers, secret=console_secret(study), host=_host(study), port=_port(study))


def choose_port(study: Study) -> int:
    asked = study.settings.console.port
    for port in [asked] if asked else [_port(study), 0]:
        with suppress(OSError), socket.create_server((_host(study), port)) as probe:
            chosen = int(probe.getsockname()[1])
            break
    else:
        raise UserError(f"Port {asked} is taken. Give another `port` in [console], or none.")
    study.table.mkdir(mode=0o700, exist_ok=True)
    write_whole(study.table / "port", str(chosen))
    return chosen


def console_links(study: Study) -> list[str]:
    """Without the secret. Loopback first, and then this computer's addresses where the network is let in."""
    hosts = [LOOPBACK]
    if study.settings.console.network:
        found = (one for interface in psutil.net_if_addrs().values() for one in interface)
        hosts += [one.address for one in found if one.family == socket.AF_INET and one.address != LOOPBACK]
    return [f"http://{host}:{_port(study)}/" for host in hosts]


def invitation(study: Study) -> str:
    """For standard error. A terminal is the user's own; anything else may be a log, and gets no secret."""
    if sys.stderr.isatty():
        return "\n".join(f"Console: {link}?secret={console_secret(study)}" for link in console_links(study))
    return f"Console: {' or '.join(console_links(study))}  (secret in {study.table / 'secret'})"


def _host(study: Study) -> str:
    return "0.0.0.0" if study.settings.console.network else LOOPBACK


def _port(study: Study) -> int:
    """The one last chosen, or 0."""
    path = study.table / "port"
    return int(path.read_text()) if path.exists() else 0
