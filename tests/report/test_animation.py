from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from pairlab.dataset.clips import clips
from pairlab.design.matrix import Condition
from pairlab.design.placement import Placement
from pairlab.report.animation import MAX_BYTES, animation
from pairlab.store.datasets.store import DatasetStore
from tests.support.review import draft_episodes


@pytest.mark.slow
def test_a_video_that_does_not_compress_loses_frames_to_stay_small(tmp_path):
    store, noise = DatasetStore(tmp_path / "dataset"), np.random.default_rng(0)
    images = noise.integers(0, 256, (75, 240, 320, 3), np.uint8)
    draft_episodes(store, [(Placement(Condition("T1", "G1"), 0, None, None), images)])
    store.commit_draft()
    webp = animation(clips(store)[0]["front"], tmp_path / "no last frame.jpg")
    assert len(webp) <= MAX_BYTES and 10 < Image.open(BytesIO(webp)).n_frames < 26
