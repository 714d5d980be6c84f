import pytest
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import httpx

from pairlab.config.hub import Repo
from pairlab.errors import UserError
from pairlab.hub_client.calls import SECONDS_BETWEEN_TRIES, patiently
from pairlab.hub_client.pulling import pin

REPO = Repo(id="lab/cubes", kind="dataset")


def limited_once(headers):
    answers = [httpx.Response(429, headers=headers, request=httpx.Request("GET", "http://127.0.0.1"))]

    def call():
        if answers:
            raise HfHubHTTPError("Too many", response=answers.pop())
        return "done"

    return call


@pytest.mark.parametrize("headers", [{"Retry-After": "42"}, {"RateLimit": '"api";r=0;t=42'}])
def test_it_waits_as_long_as_the_hub_asks(waits, headers):
    assert patiently(REPO, limited_once(headers)) == "done"
    assert waits == [42]


def test_it_does_not_sleep_through_an_hourly_limit(waits):
    with pytest.raises(UserError, match="429"):
        patiently(REPO, limited_once({"Retry-After": "3600"}))
    assert not waits


def test_it_gives_up_on_a_hub_that_stays_down(hub, repo, waits):
    hub.fail(500, times=1000)
    with pytest.raises(UserError, match="answered 500"):
        pin(repo)
    assert tuple(waits) == SECONDS_BETWEEN_TRIES


def test_a_wrong_name_or_revision_is_named(hub, repo):
    with pytest.raises(UserError, match="no such revision"):
        pin(repo, "v9")
    with pytest.raises(UserError, match="no dataset lab/spheres"):
        pin(Repo(id="lab/spheres", kind="dataset"))
