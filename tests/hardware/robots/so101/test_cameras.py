import numpy as np
import pytest

from hardware.robots.so101 import cameras
from hardware.robots.so101.cameras import Camera, Frame
from pairlab.config.rig import CameraSettings
from pairlab.errors import UserError


def test_frames_that_arrive_just_as_ticks_do_are_neither_skipped_nor_repeated(monkeypatch):
    camera = Camera("top", CameraSettings(), fps=30)
    camera.close()
    arrivals = 1 + np.arange(200) / 30 + np.random.default_rng(0).uniform(-0.003, 0.003, 200)
    taken = []
    for now in 1 + np.arange(2, 199) / 30:
        monkeypatch.setattr(cameras.time, "perf_counter", lambda now=now: now)
        camera._frames.extend(Frame(number, at) for number, at in enumerate(arrivals) if at <= now)
        taken.append(camera.take()[0])
    assert set(np.diff(taken[5:])) == {1}


@pytest.mark.parametrize(("source", "message"), [("", "has no source"), ("/no/such/camera", "is not at")])
def test_a_camera_that_is_not_there_names_its_fix(source, message):
    with pytest.raises(UserError, match=f"'top' {message}"):
        Camera("top", CameraSettings(source=source), fps=30).wait()


@pytest.mark.slow
def test_another_size_than_the_studys_is_refused(emulated):
    camera = Camera("top", CameraSettings(source=emulated.settings().cameras["top"].source), fps=30)
    with pytest.raises(UserError, match="Set height = 96 and width = 128"):
        camera.wait()
    camera.close()
