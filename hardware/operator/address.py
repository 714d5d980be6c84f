"""Where a study's console is served, and behind which secret. Both last, so an open page finds it again.

Each function takes a `rater` for that rater's page, whose port and secret are its own.
"""

import socket
import sys
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import psutil
from fastapi import APIRouter

from hardware.console.serving import new_secret, serving
from pairlab.errors import UserError
from pairlab.files import write_whole
from pairlab.machine import LOOPBACK
from pairlab.naming import folded_name, slug
from pairlab.store.folder import Study


def console_secret(study: Study, rater: str = "") -> str:
    return _lasting_secret(study, _home(study, rater) / "secret")


def order_key(study: Study, rater: str) -> str:
    """What draws the rater's order. Unlike their secret, it never reaches their browser."""
    return _lasting_secret(study, _home(study, rater) / "order")


def serving_console(study: Study, *routers: APIRouter, rater: str = "") -> AbstractContextManager[int]:
    """On the port last chosen."""
    return serving(*routers, secret=console_secret(study, rater), host=_host(study), port=_port(study, rater))


def choose_port(study: Study, rater: str = "") -> int:
    asked = None if rater else study.settings.console.port
    for port in [asked] if asked else [_port(study, rater), 0]:
        with suppress(OSError), socket.create_server((_host(study), port)) as probe:
            chosen = int(probe.getsockname()[1])
            break
    else:
        raise UserError(f"Port {asked} is taken. Give another `port` in [console], or none.")
    study.table.mkdir(mode=0o700, exist_ok=True)
    write_whole(_home(study, rater) / "port", str(chosen))
    return chosen


def console_links(study: Study, rater: str = "") -> list[str]:
    """Without the secret. Loopback first, and then this computer's addresses where the network is let in."""
    hosts = [LOOPBACK]
    if study.settings.console.network:
        found = (one for interface in psutil.net_if_addrs().values() for one in interface)
        hosts += [one.address for one in found if one.family == socket.AF_INET and one.address != LOOPBACK]
    return [f"http://{host}:{_port(study, rater)}/" for host in hosts]


def invitation(study: Study, rater: str = "") -> str:
    """For standard error. A terminal is the user's own; anything else may be a log, and gets no secret."""
    page, links = "Rater's page" if rater else "Console", console_links(study, rater)
    if sys.stderr.isatty():
        return "\n".join(f"{page}: {link}?secret={console_secret(study, rater)}" for link in links)
    return f"{page}: {' or '.join(links)}  (secret in {_home(study, rater) / 'secret'})"


def _home(study: Study, rater: str) -> Path:
    return study.table / "raters" / slug(folded_name(rater)) if rater else study.table


def _lasting_secret(study: Study, path: Path) -> str:
    if not path.exists():
        study.table.mkdir(mode=0o700, exist_ok=True)
        write_whole(path, new_secret())
    return path.read_text()


def _host(study: Study) -> str:
    return "0.0.0.0" if study.settings.console.network else LOOPBACK


def _port(study: Study, rater: str) -> int:
    """The one last chosen, or 0."""
    path = _home(study, rater) / "port"
    return int(path.read_text()) if path.exists() else 0
