from contextlib import suppress

import pytest

from pairlab.errors import UserError
from pairlab.store.datasets import store as module
from pairlab.store.datasets.store import DatasetStore
from tests.support.damage import DATA, EPISODES, VIDEO, contents, finished_study, info_text

FILES = (DATA, VIDEO, EPISODES, "meta/stats.json", "meta/info.json")


@pytest.mark.parametrize("moves", range(2 * len(FILES) + 1))
def test_wherever_a_commit_is_cut_short_it_ends_up_whole_or_not_at_all(tmp_path, monkeypatch, moves):
    store, move, left = DatasetStore(tmp_path / "dataset"), module.replace_durably, iter(range(moves))
    for name in FILES:
        (store.draft / name).parent.mkdir(parents=True, exist_ok=True)
        (store.draft / name).write_text(info_text(1))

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


def test_a_draft_never_joins_a_dataset_that_changed_under_it(tmp_path):
    store = DatasetStore(finished_study(tmp_path / "study") / "dataset")
    before = contents(store.root)
    store.open_draft()
    store.check_draft(6)
    with pytest.raises(UserError, match="had 9 episodes"):
        store.check_draft(9)
    (store.draft / DATA).parent.mkdir(parents=True)
    (store.draft / DATA).write_text("other episodes")
    for step in (lambda: store.check_draft(6), store.commit_draft, store.recover):
        with pytest.raises(UserError, match="would overwrite"):
            step()
    assert contents(store.root) == before
