import numpy as np
import pytest

from hardware.control.loop import ticks
from hardware.robots.rigs import open_rig
from hardware.safety.faults import StoppedError
from pairlab.config.rig import RigSettings
from pairlab.design.matrix import Condition
from pairlab.design.placement import Placement

pytestmark = pytest.mark.slow  # the simulated rig loads LeRobot


@pytest.fixture
def rig(tmp_path):
    rig = open_rig(RigSettings(kind="sim", fps=10, cameras={"top": {"height": 32, "width": 32}}), tmp_path)
    rig.place(Placement(Condition("T", "G"), 0, (0.2, 0.09), (0.2, -0.09)))
    return rig


def test_the_loop_ends_with_its_controller_or_its_time(rig):
    assert len(list(ticks(rig, rig.demonstrator(), seconds=30))) == 50 and rig.stage() == "place"
    run = ticks(rig, lambda seen: seen["observation.state"], seconds=0.3)
    assert np.allclose([sent.at for _, sent in run], [0, 0.1, 0.2])


def test_a_stop_ends_the_loop_before_its_next_action(rig):
    run = ticks(rig, rig.demonstrator(), seconds=30)
    next(run)
    assert rig.state().arm == "moving"
    rig.stop()
    with pytest.raises(StoppedError):
        next(run)
    assert rig.state().arm == "holding" and rig.state().stopped
