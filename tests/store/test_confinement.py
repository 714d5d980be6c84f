import pytest

from pairlab.errors import UserError
from pairlab.store.folder import Study, working_on
from tests.support.damage import INFO, MODEL, VIDEO, contents, finished_study, remove, with_keys


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/notes.txt").write_text("mine")
    yield finished_study(tmp_path / "study")
    assert contents(tmp_path / "private") == {tmp_path / "private/notes.txt": b"mine"}


@pytest.mark.parametrize(
    "name",
    [
        *(f"dataset/{VIDEO}", "dataset/data", "rollouts/last-frames/1.jpg", f"{MODEL}/tokenizer"),
        *(".dataset-sealed", "rollouts/.dataset-sealed", ".table", "report/.index.html.partial"),
    ],
)
def test_a_link_out_of_the_study_is_refused(folder, name):
    link = folder / name
    if link.exists():
        remove(link)
    link.parent.mkdir(exist_ok=True)
    link.symlink_to(folder.parent / ("private/notes.txt" if link.suffix else "private"))
    with pytest.raises(UserError, match=f"{link.name} is a link"), working_on(folder):
        pass


def test_a_whole_folder_may_lie_on_another_disk_and_the_users_own_links_are_theirs(folder):
    (folder / MODEL).parent.with_name("last").symlink_to("000400")
    (folder / "runs").symlink_to((folder / "runs").rename(folder.parent / "scratch"))
    (folder / "my-base").symlink_to(folder.parent / "private")
    with working_on(folder) as study:
        assert study.dataset.episode_count() == 6


@pytest.mark.parametrize("place", ["/nowhere", "runs/../../private", "C:\\private", "runs\\..\\..", "."])
def test_the_ledger_cannot_name_a_checkpoint_elsewhere(folder, place):
    with Study(folder).ledger.transaction() as ledger:
        ledger.execute("UPDATE checkpoints SET folder = ?", (place,))
    with pytest.raises(UserError, match="outside runs/"), working_on(folder):
        pass


def test_a_dataset_cannot_say_where_its_files_are_written(folder):
    with_keys(data_path=str(folder.parent / "private/notes.txt"))(folder / "rollouts/dataset" / INFO)
    with pytest.raises(UserError, match="data_path"):
        Study(folder).rollout_dataset.open_draft()
