"""Child processes that never outlive their parent, even when it is killed outright.

The parent holds the write end of the child's standard input. The system closes it when the parent ends,
however it ends, and the child then kills its own process group.
"""

import gc
import os
import runpy
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

SECONDS_TO_STOP = 10


def collect_garbage_less_often() -> None:
    """At Python's own threshold, a quarter of the time that torch or Prefect takes to load is collection."""
    gc.set_threshold(100_000)


@contextmanager
def child_module(module: str, *arguments: str, **popen_options: Any) -> Iterator[subprocess.Popen[Any]]:
    """Run `python -m module arguments` for the length of the block, and no longer."""
    # -P keeps somebody else's `tasks.py` or `flows/` in the working folder off the import path.
    command = [sys.executable, "-P", "-m", __name__, module, *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True, **popen_options) as child:
        try:
            yield child
        finally:
            child.terminate()
            with suppress(subprocess.TimeoutExpired):
                child.wait(SECONDS_TO_STOP)
            with suppress(ProcessLookupError):
                _kill_group(child.pid)


def _kill_group(leader: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader)], capture_output=True, check=False)
    else:
        os.killpg(leader, signal.SIGKILL)


def _die_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    _kill_group(os.getpid())


if __name__ == "__main__":
    threading.Thread(target=_die_with_parent, daemon=True).start()
    collect_garbage_less_often()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
