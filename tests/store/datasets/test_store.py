import os
from contextlib import suppress
from itertools import count

import pytest

from pairlab import files
from pairlab.errors import UserError
from pairlab.store.datasets.store import DatasetStore, rewriting
from pairlab.store.folder import Study
from pairlab.store.stored_files import StoredFiles
from pairlab.store.tables.files import Files
from tests.support.damage import DATA, EPISODES, VIDEO, contents, finished_study, info_text

FILES = (DATA, VIDEO, EPISODES, "meta/stats.json", "meta/info.json")


class KilledError(Exception):
    pass


def killed_after(monkeypatch, steps):
    """Each sync of a file or folder, and each commit of the ledger, is a step. Nothing tidies up."""
    left, sync, put = iter(range(steps)), files._sync, Files.put

    def step(do):
        def counted(*arguments):
            if next(left, None) is None:
                monkeypatch.setattr(DatasetStore, "recover", lambda _: None)
                raise KilledError
            return do(*arguments)

        return counted

    monkeypatch.setattr(files, "_sync", step(sync))
    monkeypatch.setattr(Files, "put", step(put))


def fill_draft(store, episodes):
    for name in FILES:
        (store.draft / name).parent.mkdir(parents=True, exist_ok=True)
        (store.draft / name).write_text(info_text(episodes))


@pytest.mark.parametrize("rewrites", [False, True])
def test_wherever_a_commit_is_cut_short_it_ends_up_whole_or_not_at_all(tmp_path, monkeypatch, rewrites):
    outcomes = []
    for steps in count():
        stored = StoredFiles(tmp_path / str(steps))
        store = DatasetStore(stored.folder / "dataset", stored)
        if rewrites:
            fill_draft(store, 1)
            store.commit_draft()
        fill_draft(store, 2)
        stored.ledger.create()
        with monkeypatch.context() as patch, suppress(KilledError):
            killed_after(patch, steps)
            with rewriting(stored.ledger, store) if rewrites else store.appending(0):
                stored.ledger.draws.add({"row": "1"})
            break
        assert store.episode_count() == 0 or all((store.root / name).exists() for name in FILES)
        assert not list(store.damage())
        store.recover()
        outcomes.append(committed := stored.ledger.draws.get("row") is not None)
        expected = [info_text(2 if committed else 1).encode()] * len(FILES) if committed or rewrites else []
        assert list(contents(store.root).values()) == expected
        assert not list(store.damage())
        assert {path.name for path in stored.folder.iterdir()} <= {"dataset", "ledger.sqlite"}
    assert outcomes == sorted(outcomes) and set(outcomes) == {False, True}


def test_a_draft_never_joins_a_dataset_that_changed_under_it(tmp_path):
    store = Study(finished_study(tmp_path / "study")).dataset
    before = contents(store.root)
    store.open_draft()
    with pytest.raises(UserError, match="had 9 episodes"), store.appending(9):
        pass
    (store.draft / DATA).parent.mkdir(parents=True)
    (store.draft / DATA).write_text("other episodes")
    with pytest.raises(UserError, match="would overwrite"):
        store.commit_draft()
    store.recover()
    assert contents(store.root) == before


def test_a_colleague_can_read_what_a_library_wrote_for_its_owner_alone(tmp_path):
    fill_draft(store := DatasetStore(tmp_path / "dataset"), 1)
    (store.draft / VIDEO).chmod(0o600)
    store.draft.chmod(0o750)
    store.commit_draft()
    assert (store.root / VIDEO).stat().st_mode & 0o777 == 0o640


def test_each_folder_that_gains_a_name_is_synced_afterwards(tmp_path, monkeypatch):
    synced, path = [], tmp_path / "new/folder/file"
    monkeypatch.setattr(files.os, "fsync", lambda one: synced.append((os.fstat(one).st_ino, path.exists())))
    files.write_whole(path, "content")
    expected = [(tmp_path, False), (tmp_path / "new", False), (path, False), (path.parent, True)]
    assert synced == [(one.stat().st_ino, exists) for one, exists in expected]
