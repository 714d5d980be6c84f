import subprocess
import sys

import psutil

from pairlab.processes import child_module
from tests.support.waiting import wait_until

SLEEP = "timeit", "-n1", "-r1", "import time; print('up', flush=True); time.sleep(60)"


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_child_ends_with_its_block():
    with child_module(*SLEEP, stdout=subprocess.PIPE) as child:
        assert child.stdout.readline() == b"up\n"
    assert gone(child.pid)


def test_a_child_does_not_outlive_a_killed_parent():
    script = f"from pairlab.processes import *\nwith child_module(*{SLEEP}) as child: child.wait()"
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"up\n"
        [child] = psutil.Process(parent.pid).children()
        parent.kill()
    wait_until(lambda: gone(child.pid))


def test_a_child_does_not_import_from_the_working_folder(tmp_path):
    (tmp_path / "tasks.py").write_text("raise SystemExit('the wrong tasks')")
    with child_module("timeit", "-n1", "-r1", "import tasks", cwd=tmp_path) as child:
        assert child.wait() == 0
