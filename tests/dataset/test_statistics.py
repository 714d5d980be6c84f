import numpy as np
import pytest

pytestmark = pytest.mark.slow


def test_they_are_lerobot_s_own_within_a_bin():
    from lerobot.datasets.compute_stats import RunningQuantileStats

    from pairlab.dataset.statistics import describe

    stock, frames = RunningQuantileStats(), np.random.default_rng(0).integers(0, 256, (20, 600, 3), np.uint8)
    for frame in frames:
        stock.update(frame)
    expected, found = stock.get_statistics(), describe(frames.reshape(-1, 3))
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, atol=1 if name.startswith("q") else 1e-9)
