from contextlib import suppress

import psutil

from tests.support.waiting import wait_until


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def kill_and_see_its_children_go(command):
    """`kill -9` the command alone. Give how many processes it had started."""
    children = psutil.Process(command.pid).children(recursive=True)
    command.kill()
    wait_until(lambda: all(map(gone, children)), seconds=20)
    return len(children)


def trainers(parent=None):
    """The live ones under this process, or under `parent`."""
    found = []
    for process in psutil.Process(parent and parent.pid).children(recursive=True):
        with suppress(psutil.Error):
            found += [process] * ("pairlab.training.trainer" in process.cmdline())
    return found
