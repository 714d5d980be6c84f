import pytest
from huggingface_hub import HfApi

from pairlab.errors import UserError
from pairlab.hub.access import check_access
from pairlab.store.folder import Study
from tests.hub.studies import on_hub
from tests.support.hub import READ_TOKEN, STRANGER_TOKEN
from tests.support.studies import write_study


@pytest.fixture
def study(tmp_path):
    return Study(on_hub(write_study(tmp_path)))


def test_it_makes_private_repos(hub, study):
    check_access(study)
    assert {name: repo.private for (_, name), repo in hub.repos.items()} == dict.fromkeys(
        ("lab/cubes", "lab/cubes-study", "lab/cubes-brief"), True
    )


def test_public_repos_only_where_the_study_says_so(hub, tmp_path):
    check_access(Study(on_hub(write_study(tmp_path), 'repo = "lab/cubes"\nprivate = false')))
    assert [repo.private for repo in hub.repos.values()] == [False] * 3


def test_a_private_study_refuses_a_public_repo(hub, study):
    HfApi().create_repo("lab/cubes-brief", private=False)
    with pytest.raises(UserError, match="lab/cubes-brief is public"):
        check_access(study)


@pytest.mark.parametrize("repos_exist", [False, True])
@pytest.mark.parametrize("token", [None, "hf_revoked", READ_TOKEN, STRANGER_TOKEN])
def test_a_token_that_cannot_write_is_found_at_once(hub, study, monkeypatch, waits, token, repos_exist):
    if repos_exist:
        check_access(study)
    monkeypatch.setenv("HF_TOKEN", token or "")
    with pytest.raises(UserError, match="hf auth") as refusal:
        check_access(study)
    assert not waits
    assert "hf_" not in str(refusal.value)


def test_without_the_table_nothing_is_asked(hub, tmp_path):
    with pytest.raises(UserError, match=r"Add \[hub\]"):
        check_access(Study(write_study(tmp_path)))
    assert not hub.requests
