from collections import Counter

import pytest
from huggingface_hub import HfApi

from pairlab.errors import UserError
from pairlab.hub_client import pushing
from pairlab.hub_client.pushing import move_tag, push
from tests.support.hub import WRITE_TOKEN

FILES = {f"videos/{n}.mp4": bytes([n]) * 50_000 for n in range(3)} | {"README.md": b"card", "a.json": b"{}"}


def held(hub, revision="main"):
    files = hub.repos["dataset", "lab/cubes"].files(revision)
    return {name: content for name, content in files.items() if not name.startswith(".")}


def commits(hub):
    return len(hub.repos["dataset", "lab/cubes"].commits) - 1


def test_an_unchanged_push_only_looks(hub, repo, tmp_path):
    (tmp_path / "big").write_bytes(b"weights")
    files = FILES | {"model.safetensors": tmp_path / "big"}
    first = push(repo, files, message="One")
    hub.requests.clear()
    assert push(repo, files, message="Two") == first
    assert {request.method for request in hub.requests} == {"GET"}


def test_only_stale_files_of_its_own_kind_are_deleted(hub, repo):
    push(repo, FILES, message="One")
    push(repo, {"videos/0.mp4": b"new"}, message="Two", owns=lambda name: name.startswith("videos/"))
    assert held(hub) == {"videos/0.mp4": b"new", "README.md": b"card", "a.json": b"{}"}


@pytest.mark.parametrize("answer", [429, 500, "cut", "lose"])
@pytest.mark.parametrize(
    "call",
    ["/revision/", "/tree/", "validate-yaml", "/preupload/", "objects/batch", "PUT", "/commit/", "/tag/"],
)
def test_a_passing_failure_ends_in_the_same_single_commit(hub, repo, answer, call):
    move_tag("v3.0", push(repo, {"old.json": b"[]"}, message="Before"))
    hub.fail(answer, call, times=2)
    pinned = push(repo, FILES, message="One")
    move_tag("v3.0", pinned)
    assert hub.faults[0].times < 2
    assert held(hub, "v3.0") == held(hub, pinned.commit) == FILES
    assert commits(hub) == 2


def test_an_upload_that_broke_off_resumes_with_the_files_that_are_left(hub, repo):
    hub.fail("cut", "PUT", after=2, times=1000)
    with pytest.raises(UserError, match="Run the command again"):
        push(repo, FILES, message="One")
    assert commits(hub) == 0
    hub.faults.clear()
    push(repo, FILES, message="One")
    assert held(hub) == FILES
    assert list(Counter(one.path for one in hub.matching("PUT") if one.status == 200).values()) == [1, 1, 1]


@pytest.mark.parametrize("status", [401, 403])
@pytest.mark.parametrize("call", ["/preupload/", "PUT", "/commit/"])
def test_a_refusal_stops_at_once_with_its_fix(hub, repo, waits, status, call):
    hub.fail(status, call, times=1000)
    with pytest.raises(UserError, match=f"{status}.*hf auth login"):
        push(repo, {"one.mp4": b"video"}, message="One")
    assert len(hub.matching(call)) == 1
    assert not waits


def test_many_files_go_in_several_commits_and_the_last_ones_together(hub, repo, monkeypatch):
    monkeypatch.setattr(pushing, "FILES_A_COMMIT", 4)
    hub.fail(403, "/commit/", after=1)
    with pytest.raises(UserError):
        push(repo, FILES, message="One")
    assert held(hub).keys() == {"videos/0.mp4"}
    push(repo, FILES, message="One")
    assert (held(hub), commits(hub)) == (FILES, 2)


def test_somebody_elses_files_are_never_replaced(hub, repo):
    HfApi().upload_file(
        path_or_fileobj=b"theirs", path_in_repo="a.json", repo_id=repo.id, repo_type=repo.kind
    )
    with pytest.raises(UserError, match="did not put there"):
        push(repo, FILES, message="One")
    assert held(hub) == {"a.json": b"theirs"}


@pytest.mark.parametrize("token", [WRITE_TOKEN, "hf_" + "a" * 34])
def test_a_file_with_a_token_stops_the_push(hub, repo, token):
    with pytest.raises(UserError, match=r"notes\.csv would carry a Hub token") as refusal:
        push(repo, FILES | {"notes.csv": f"pasted {token} here".encode()}, message="One")
    assert token not in str(refusal.value)
    assert not hub.matching("POST|PUT")
