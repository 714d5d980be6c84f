from types import SimpleNamespace

import pytest

from hardware.robots.so101 import ports
from pairlab.config.rig import ArmSettings
from pairlab.errors import UserError


@pytest.fixture
def plug(monkeypatch, tmp_path):
    """Stands in for the system's list of USB serial ports."""
    monkeypatch.setattr(ports, "LOCKS", tmp_path)

    def plug_in(**serials):
        boards = [
            SimpleNamespace(device=str(tmp_path / n), serial_number=s, vid=1) for n, s in serials.items()
        ]
        for name in serials:
            (tmp_path / name).touch()
        monkeypatch.setattr(ports, "comports", lambda: boards)

    return plug_in


def test_an_arm_and_its_lock_follow_its_serial_number_to_another_port(plug):
    arm = ArmSettings(serial_number="5A46")
    plug(ttyACM0="5A46", ttyACM1="58FA")
    lock = ports.lock_port(ports.find_port("follower", arm))
    plug(ttyACM0="58FA", ttyACM1="5A46")
    port = ports.find_port("follower", arm)
    assert port.endswith("ttyACM1")
    with pytest.raises(ports.ArmBusyError):
        ports.lock_port(port)
    lock.release()
    ports.lock_port(port).release()


@pytest.mark.parametrize(
    ("arm", "message"),
    [
        (ArmSettings(), r"\[rig.leader\] names no arm.*now: 5A46 on .*ttyACM0"),
        (ArmSettings(serial_number="0000"), "No USB board has.*now: 5A46"),
        (ArmSettings(serial_number="twin"), "share the serial number.*by-path"),
        (ArmSettings(port="/no/such/port"), "is not there. Plug its USB cable in"),
    ],
)
def test_a_refusal_names_its_fix(plug, arm, message):
    plug(ttyACM0="5A46", ttyACM1="twin", ttyACM2="twin")
    with pytest.raises(UserError, match=message):
        ports.find_port("leader", arm)


def test_a_port_without_permission_names_the_group(plug, monkeypatch):
    plug(ttyACM0="5A46")
    monkeypatch.setattr(ports.os, "access", lambda *_: False)  # root may open anything
    with pytest.raises(UserError, match=r"sudo usermod -aG \w+"):
        ports.find_port("leader", ArmSettings(serial_number="5A46"))
