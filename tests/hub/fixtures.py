"""For the tests of publishing, and for those of the calls under it."""

import time
from types import SimpleNamespace

import pytest

from pairlab.config.hub import Repo
from pairlab.hub.access import open_for_writing
from pairlab.hub_client import calls


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that pairlab and the client would have slept."""
    from huggingface_hub import file_download
    from huggingface_hub.utils import _http

    asked = []
    for module in (calls, _http, file_download):
        monkeypatch.setattr(module, "time", SimpleNamespace(**vars(time) | {"sleep": asked.append}))
    return asked


@pytest.fixture
def repo(hub):
    made = Repo(id="lab/cubes", kind="dataset")
    open_for_writing(made, private=True)
    hub.requests.clear()
    return made
