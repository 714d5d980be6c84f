import shutil

import psutil
import pytest

from tests.training.samples import changed, prepared, record, run_spec

pytestmark = pytest.mark.slow

CAMERA = "observation.images.front"


def filled(root, folder, limit=10**9, episodes=None, encoders=()):
    from lerobot.datasets import LeRobotDataset

    from pairlab.training.cache import Cache
    from pairlab.training.episodes import clips
    from pairlab.training.images import CameraImages, fill

    dataset = LeRobotDataset("test/tiny", root, episodes, video_backend="pyav", return_uint8=True)
    images = CameraImages(clips(dataset, CAMERA), Cache(folder, limit), encoders)
    fill(images.cache, [images])
    return dataset, images


def assert_reads_as_stock(dataset, images):
    for item in dataset[::3]:
        ours = images.read([int(item["episode_index"])], [int(item["frame_index"])])
        assert ours[0].permute(2, 0, 1).equal(item[CAMERA])


def files(folder):
    return {path.name: path.stat().st_ino for path in folder.glob("*.rows")}


@pytest.mark.parametrize(("limit", "episodes_held"), [(10**9, 4), (400_000, 2), (0, 0)])
def test_frames_are_stock_s_however_many_fit(dataset, tmp_path, limit, episodes_held):
    assert_reads_as_stock(*filled(dataset, tmp_path, limit))
    assert len(files(tmp_path)) == episodes_held


def test_a_cache_deleted_in_mid_run_costs_only_time(dataset, tmp_path):
    opened = filled(dataset, tmp_path / "cache")
    shutil.rmtree(tmp_path / "cache")
    assert_reads_as_stock(*opened)


def test_a_moved_and_grown_dataset_decodes_only_its_new_episode(dataset, tmp_path):
    filled(dataset, tmp_path)
    before = files(tmp_path)
    grown = record(shutil.copytree(dataset, tmp_path / "moved"), lengths=[5], seed=1)
    assert_reads_as_stock(*filled(grown, tmp_path))
    assert files(tmp_path).items() > before.items() and len(files(tmp_path)) == len(before) + 1


def test_episodes_recorded_again_in_the_same_place_are_not_read_stale(tmp_path):
    for seed in (1, 2):
        shutil.rmtree(tmp_path / "dataset", ignore_errors=True)
        assert_reads_as_stock(*filled(record(tmp_path / "dataset", lengths=[5], seed=seed), tmp_path))


def test_a_longer_chain_of_encoders_carries_on_from_a_shorter_one(dataset, tmp_path):
    from pairlab.training.images import Encoder

    seen = []
    halve = Encoder("halve", lambda rows: seen.append(len(rows)) or rows / 2)
    _, halved = filled(dataset, tmp_path, encoders=[halve])
    seen.clear()
    _, negated = filled(dataset, tmp_path, encoders=[halve, Encoder("negate", lambda rows: -rows)])
    assert negated.read([0, 3], [10, 2]).equal(-halved.read([0, 3], [10, 2]))
    assert seen == [1]  # the row that finds its shape


def test_features_of_other_weights_or_preprocessing_are_not_read_stale(tables, dataset, tmp_path):
    from safetensors.torch import load_file, save_file

    table = changed(tables["act"], frozen_stages=2, cameras={"front": "front"})
    weights = load_file(f"{table['backbone']}/model.safetensors")
    weights["bn1.running_mean"] += 0.5
    save_file(weights, tmp_path / "model.safetensors")
    variants = [{}, {"backbone": str(tmp_path)}, {"options": {"dataset.use_imagenet_stats": False}}]
    sessions = [prepared(run_spec(changed(table, **keys), dataset, tmp_path)) for keys in variants]
    first, *others = (session.loader.gather([0])["images"][0] for session in sessions)
    assert not any(first.equal(other) for other in others)


def test_memory_stays_flat_while_ten_times_the_frames_are_read(tmp_path):
    root = record(tmp_path / "dataset", lengths=[16] * 10, size=(480, 640))

    def memory_after_reading(episodes):
        _, images = filled(root, tmp_path, episodes=episodes)
        before = psutil.Process().memory_info().rss
        for episode in episodes:
            images.read([episode] * 16, range(16))
        return psutil.Process().memory_info().rss - before

    memory_after_reading([0])
    assert memory_after_reading(list(range(10))) < 40e6  # the frames come to 147 MB


def test_borrowed_cores_store_the_same_features(tables, dataset, tmp_path):
    def stored(jobs):
        spec = run_spec(changed(tables["act"], frozen_stages=3), dataset, tmp_path / str(jobs), jobs=jobs)
        prepared(spec)
        return {path.name: path.read_bytes() for path in spec.cache.glob("*.rows")}

    assert stored(3) == stored(1) != {}
