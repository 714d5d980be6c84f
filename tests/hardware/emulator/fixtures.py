import pytest

from hardware.robots.rigs import open_rig
from tests.hardware.emulator import EmulatedTable
from tests.hardware.emulator.client import HOME


@pytest.fixture
def emulated(tmp_path):
    with EmulatedTable(tmp_path, {"top": (96, 128), "wrist": (96, 128)}) as table:
        yield table


@pytest.fixture
def opened(emulated, tmp_path):
    """Opens a rig on the emulated table, with these guards, and closes it after the test."""
    rigs = []

    def open_one(**guards):
        rigs.append(open_rig(emulated.settings(**guards), tmp_path))
        return rigs[-1]

    yield open_one
    for rig in rigs:
        rig.close()


@pytest.fixture
def at_home(emulated, opened, tmp_path):
    """Gives a taught rig that holds its arm at home and may move, with the bus's log cleared."""

    def start(**guards):
        emulated.teach(tmp_path)
        emulated.move_by_hand(HOME)
        rig = opened(**guards)
        rig.go()
        rig.home()
        emulated.clear_log()
        return rig

    return start
