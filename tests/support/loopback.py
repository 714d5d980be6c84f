"""Notes, and refuses, each try by a Python process to reach or look up anything but loopback."""

import os

HOOK = """
import sys

LOOPBACK = "127.0.0.1", b"127.0.0.1", "::1", "localhost", None

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        address = arguments[1] if event in ("socket.connect", "socket.sendto") else arguments
        if isinstance(address, tuple) and address[0] not in LOOPBACK:
            with open({log!r}, "a") as log:
                print(event, address, sys.argv, file=log)
            raise OSError("only loopback may be reached")

sys.addaudithook(watch)
"""


def loopback_only(folder):
    """The environment for such a process and its children, and the file that stays empty if all is well."""
    folder.mkdir()
    (log := folder / "tries.log").touch()
    (folder / "sitecustomize.py").write_text(HOOK.format(log=str(log)))
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))}, log
