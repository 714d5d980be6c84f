import pytest

from pairlab.errors import UserError
from pairlab.report import folder
from pairlab.report.folder import OWN_FILES, replace_report


def contents(root):
    files = (path for path in root.rglob("*") if path.is_file() and path.name != OWN_FILES)
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def test_stale_files_go_and_the_users_stay(tmp_path):
    replace_report(tmp_path, {"figures/old.png": b"1", "index.html": b"1"})
    (tmp_path / "figures/mine.png").write_bytes(b"mine")
    replace_report(tmp_path, {"index.html": b"2"})
    assert contents(tmp_path) == {"index.html": b"2", "figures/mine.png": b"mine"}


def test_a_file_of_the_users_is_never_overwritten(tmp_path):
    (tmp_path / "trials.csv").write_bytes(b"mine")
    with pytest.raises(UserError, match="which pairlab did not write"):
        replace_report(tmp_path, {"index.html": b"1", "trials.csv": b"1"})
    assert [path.name for path in tmp_path.iterdir()] == ["trials.csv"]


def test_the_sheet_is_kept_even_where_an_earlier_report_wrote_it(tmp_path):
    replace_report(tmp_path, {"trials.csv": b"edited since"})
    with pytest.raises(UserError, match="the sheet that it is made from"):
        replace_report(tmp_path, {"trials.csv": b"2"}, keep=tmp_path / ".." / tmp_path.name / "trials.csv")
    assert contents(tmp_path) == {"trials.csv": b"edited since"}


def test_the_list_of_its_files_cannot_reach_outside_the_folder(tmp_path):
    (tmp_path / "outside").write_bytes(b"mine")
    (tmp_path / "report").mkdir()
    (tmp_path / "report" / OWN_FILES).write_text(f"../outside\n{tmp_path / 'outside'}\n")
    replace_report(tmp_path / "report", {})
    assert contents(tmp_path) == {"outside": b"mine"}


def test_running_again_fixes_an_interruption(tmp_path, monkeypatch):
    replace_report(tmp_path, {"figures/old.png": b"1", "summary.json": b"1"})
    write = folder.write_whole

    def interrupted(path, content):
        write(path, content)
        if path.suffix == ".png":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(folder, "write_whole", interrupted)
        replace_report(tmp_path, {"figures/half.png": b"2", "summary.json": b"2"})
    assert not (tmp_path / "summary.json").exists()
    replace_report(tmp_path, {"summary.json": b"3"})
    assert contents(tmp_path) == {"summary.json": b"3"}


def test_a_file_in_place_of_the_folder_is_named(tmp_path):
    (tmp_path / "report").touch()
    with pytest.raises(UserError, match="Cannot write the report to"):
        replace_report(tmp_path / "report", {"index.html": b"1"})
