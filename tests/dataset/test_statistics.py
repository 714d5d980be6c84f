import numpy as np
import pytest

pytestmark = pytest.mark.slow


def test_they_are_lerobot_s_own_within_a_bin():
    from lerobot.datasets.compute_stats import RunningQuantileStats

    from pairlab.dataset.statistics import Collected

    stock, ours = RunningQuantileStats(), Collected()
    for frame in np.random.default_rng(0).integers(0, 256, (20, 600, 3), np.uint8):
        stock.update(frame)
        ours.update(frame)
    expected, found = stock.get_statistics(), ours.get_statistics()
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, atol=1 if name.startswith("q") else 1e-9)
