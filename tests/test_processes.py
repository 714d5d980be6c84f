import subprocess
import sys

from pairlab.processes import child_module
from tests.support.processes import kill_and_see_its_children_go

SLEEP = "timeit", "-n1", "-r1", "import time; print('up', flush=True); time.sleep(60)"


def test_a_child_ends_with_its_block():
    with child_module(*SLEEP, stdout=subprocess.PIPE) as child:
        assert child.stdout.readline() == b"up\n"
    assert child.returncode is not None


def test_a_child_does_not_outlive_a_killed_parent():
    script = f"from pairlab.processes import *\nwith child_module(*{SLEEP}) as child: child.wait()"
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"up\n"
        assert kill_and_see_its_children_go(parent) == 1


def test_a_child_does_not_import_from_the_working_folder(tmp_path):
    (tmp_path / "hardware.py").write_text("raise SystemExit(1)")
    with child_module("hardware.robots.rig", cwd=tmp_path) as child:
        assert child.wait() == 0
