import shutil

import numpy as np
import pandas as pd
import pytest

from pairlab.errors import UserError
from tests.training.samples import OWN_EPISODES, changed, prepared, run_spec

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", ["act", "smolvla", "pi05-expert"])
def test_a_checkpoint_s_statistics_come_from_its_own_episodes_alone(name, trained, dataset):
    from safetensors.numpy import load_file

    rows = pd.read_parquet(dataset / "data")
    rows = rows[rows.episode_index.isin(OWN_EPISODES)]
    files = list(trained(name)[0].glob("*normalizer*.safetensors"))
    assert len(files) == 2
    for saved in map(load_file, files):
        for key in ("action", "observation.state"):
            values = np.stack(rows[key])
            expected = {
                "mean": values.mean(0),
                "std": values.std(0),
                "q99": np.quantile(values, 0.99, axis=0),
            }
            for statistic, value in expected.items():
                np.testing.assert_allclose(saved[f"{key}.{statistic}"], value, atol=1e-3)


def test_nor_do_held_out_images_reach_them(tables, dataset, tmp_path):
    table = changed(tables["act"], options={"dataset.use_imagenet_stats": False})
    statistics = prepared(run_spec(table, dataset, tmp_path)).dataset.meta.stats
    assert statistics["observation.images.front"]["max"].max() < 0.9  # the held-out episode is white


def test_relative_actions_get_statistics_of_their_own(tables, dataset, tmp_path):
    table = changed(tables["pi05-expert"], options={"policy.use_relative_actions": True})
    statistics = prepared(run_spec(table, dataset, tmp_path)).dataset.meta.stats
    assert statistics["action"]["q99"].max() > 45  # the joints themselves stay within 35


def test_only_the_reference_policy_sees_true_positions(trained, dataset, tmp_path):
    from pairlab.policies.checks import read_config

    for name in ("act", "smolvla", "pi05-expert"):
        assert "observation.environment_state" not in read_config(trained(name)[0])["input_features"]
    reference = prepared(run_spec({"recipe": "act-positions"}, dataset, tmp_path)).model.config
    assert list(reference.input_features) == ["observation.state", "observation.environment_state"]


def test_a_missing_episode_or_video_is_refused(tables, dataset, tmp_path):
    with pytest.raises(UserError, match="no episode 9"):
        prepared(run_spec(tables["act"], dataset, tmp_path, episodes=[0, 9]))
    copy = shutil.copytree(dataset, tmp_path / "copy")
    video = next(copy.rglob("*.mp4"))
    video.write_bytes(video.read_bytes()[:100])
    with pytest.raises(UserError, match=r"The video .* cannot be read"):
        prepared(run_spec(tables["act"], copy, tmp_path))
    video.unlink()
    with pytest.raises(UserError, match="missing or damaged"):
        prepared(run_spec(tables["act"], copy, tmp_path))
