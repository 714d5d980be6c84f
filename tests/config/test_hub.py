import pytest
from huggingface_hub.utils import validate_repo_id
from hypothesis import given
from hypothesis import strategies as st

from pairlab.config.hub import LONGEST_NAME, HubSettings
from pairlab.config.parsing import parse_settings
from pairlab.errors import UserError
from tests.support.studies import TINY

NAMES = st.text("aB0_-. /π", min_size=1, max_size=200) | st.sampled_from(
    ["act", "ACT", "π0.5", "a--b", "x.git", "-"]
)


@given(NAMES, NAMES)
def test_each_policy_gets_a_repo_of_its_own_that_the_client_accepts(one, other):
    hub = HubSettings(repo="lab/" + "n" * LONGEST_NAME)
    validate_repo_id(hub.policy(one).id)
    assert (hub.policy(one).id.casefold() == hub.policy(other).id.casefold()) == (one == other)


def test_a_study_is_private_unless_it_says_otherwise():
    assert parse_settings(TINY).hub is None
    assert parse_settings(TINY + '[hub]\nrepo = "lab/cubes"').hub.private


@pytest.mark.parametrize("name", ["cubes", "https://huggingface.co/lab/cubes", "lab/a--b", "lab/" + "n" * 57])
def test_a_bad_name_is_refused_with_the_form(name):
    with pytest.raises(UserError, match="owner/name"):
        parse_settings(TINY + f'[hub]\nrepo = "{name}"')


def test_a_study_cannot_publish_over_the_dataset_that_it_follows():
    with pytest.raises(UserError, match="overwrite"):
        parse_settings(TINY + '[hub]\nrepo = "lab/cubes"\n[follow]\ndataset = "lab/cubes@main"')
