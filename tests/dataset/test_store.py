from contextlib import suppress

import pytest

from pairlab.dataset import store as module
from pairlab.dataset.store import DatasetStore

FILES = ("data/1.parquet", "videos/1.mp4", "meta/episodes/0/1.parquet", "meta/stats.json", "meta/info.json")


@pytest.mark.parametrize("moves", range(2 * len(FILES) + 1))
def test_wherever_a_commit_is_cut_short_it_ends_up_whole_or_not_at_all(tmp_path, monkeypatch, moves):
    store, move, left = DatasetStore(tmp_path / "dataset"), module.replace_durably, iter(range(moves))
    for name in FILES:
        (store.draft / name).parent.mkdir(parents=True, exist_ok=True)
        (store.draft / name).write_text('{"total_episodes": 1}')

    def until_killed(*paths):
        next(left)
        move(*paths)

    with monkeypatch.context() as patch, suppress(StopIteration):
        patch.setattr(module, "replace_durably", until_killed)
        store.commit_draft()
    assert store.episode_count() == 0 or all((store.root / name).exists() for name in FILES)
    store.recover()
    assert {(store.root / name).exists() for name in FILES} == {moves >= len(FILES)}
    assert {path.name for path in tmp_path.iterdir()} <= {"dataset"}
