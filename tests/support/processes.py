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
