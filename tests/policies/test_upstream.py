"""These fail when LeRobot moves what pairlab leans on. The tests that train cover the rest."""

import pytest

pytestmark = pytest.mark.slow


def test_the_training_loop_still_calls_each_seam():
    from lerobot.scripts import lerobot_train

    from pairlab.policies.upstream import SEAMS
    from pairlab.training.session import Session

    assert set(SEAMS.values()) <= set(lerobot_train.train.__wrapped__.__code__.co_names)
    assert all(hasattr(Session, hook) for hook in SEAMS)


def test_the_reader_still_fetches_its_frames_in_one_method():
    from lerobot.datasets.dataset_reader import DatasetReader

    assert "_query_videos" in DatasetReader.get_items.__code__.co_names
