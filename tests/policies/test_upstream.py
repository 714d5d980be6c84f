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


def test_sizes_change_nothing_for_lerobots_own_pi05_and_mistakes_in_them_are_named():
    from lerobot.policies.pi05 import PI05Config, modeling_pi05

    from pairlab.policies.upstream import allow_small_pi05
    from tests.training.miniatures import GEMMA, PI05

    allow_small_pi05()
    small = PI05Config(**PI05, device="cpu")
    assert modeling_pi05.PI05Pytorch(small).action_in_proj.out_features == 32
    assert small.paligemma_variant == PI05["paligemma_variant"]
    assert modeling_pi05.get_gemma_config("gemma_2b").width == 2048
    mistakes = {
        "Invalid paligemma_variant": {"paligemma_variant": "gemma_1b"},
        "must read width=N,depth=N": {"action_expert_variant": "gemma_300m"},
        "the same depth": {"action_expert_variant": GEMMA.replace("depth=3", "depth=2")},
    }
    for message, change in mistakes.items():
        with pytest.raises(ValueError, match=message):
            PI05Config(**PI05 | change, device="cpu")
