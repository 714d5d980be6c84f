import json

import numpy as np
import pytest

from pairlab.dataset.clips import clips
from pairlab.design.matrix import Condition
from pairlab.design.placement import Placement
from pairlab.errors import UserError
from pairlab.store.datasets.store import DatasetStore
from tests.support.studies import tiny_settings

pytestmark = pytest.mark.slow
CAMERA = "observation.images.top"
FEATURES = {CAMERA: {"dtype": "video", "shape": (96, 128, 3), "names": ["height", "width", "channels"]}}
IMAGE = np.broadcast_to(np.linspace(0, 255, 128, dtype=np.uint8)[:, None], (96, 128, 3))


def recording(store, fps=10):
    from pairlab.dataset.episode_recorder import EpisodeRecorder

    settings = tiny_settings()
    settings = settings.model_copy(update={"rig": settings.rig.model_copy(update={"fps": fps})})
    recorder = EpisodeRecorder(store, settings, features=FEATURES, robot_type="test")
    recorder.begin(Placement(Condition("T1", "G1"), 0, None, None))
    return recorder


def test_only_a_committed_episode_of_two_frames_or_more_joins_the_dataset(tmp_path):
    store = DatasetStore(tmp_path / "dataset")
    for frames, keep in (5, True), (7, False), (1, True), (0, True), (11, True):
        with recording(store) as one:
            for _ in range(frames):
                one.add({CAMERA: IMAGE})
            if one.finish()[0] and keep:
                store.commit_draft()
    lengths = {index: found["top"].end - found["top"].start for index, found in clips(store).items()}
    assert lengths == pytest.approx({0: 0.4, 1: 1.0})
    stats = json.loads((store.root / "meta/stats.json").read_bytes())[CAMERA]
    assert np.ravel([stats["mean"], stats["std"]]) == pytest.approx([0.5] * 3 + [0.29] * 3, abs=0.01)


def test_a_writer_that_fails_never_blocks_the_loop(tmp_path):
    with recording(DatasetStore(tmp_path / "dataset")) as one:
        for _ in range(500):
            one.add({CAMERA: IMAGE[:10]})
        with pytest.raises(UserError, match="could not be written"):
            one.finish()


def test_stock_lerobot_reads_each_frame_of_episodes_that_share_a_file(tmp_path):
    from lerobot.datasets import LeRobotDataset

    store = DatasetStore(tmp_path / "dataset")
    shades = [np.arange(count) * 13 + count for count in (2, 7, 4, 11, 5, 13, 8, 17, 10, 14, 16, 3)]
    for draft in shades[:-1], shades[-1:]:
        with recording(store, fps=30) as recorder:
            for episode in draft:
                recorder.begin(Placement(Condition("T2", "G1"), 0, None, None))
                for shade in episode:
                    recorder.add({CAMERA: np.full_like(IMAGE, shade)})
            assert [one and one.frames for one in recorder.finish()] == [None, *map(len, draft)]
            store.commit_draft()
    dataset = LeRobotDataset("local/test", root=store.root, video_backend="pyav")
    frames = [dataset[index] for index in range(len(dataset))]
    assert [255 * float(frame[CAMERA].mean()) for frame in frames] == pytest.approx(
        np.concatenate(shades), abs=3
    )
    assert {(frame["placement.target"], frame["task"]) for frame in frames} == {
        ("T2", "Put the cube in the cup")
    }
    assert dataset.meta.features[CAMERA]["info"]["video.codec"] == "h264"
    assert len(list(store.root.glob("videos/*/*/*"))) == 2
