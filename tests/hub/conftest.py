import shutil
import time
from types import SimpleNamespace

import pytest
from PIL import Image

from pairlab.config.hub import Repo
from pairlab.evaluation.reporting import write_study_report
from pairlab.hub.access import open_for_writing
from pairlab.hub_client import calls
from pairlab.store.folder import working_on
from tests.hub.studies import Publisher, on_hub
from tests.support.damage import finished_study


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


@pytest.fixture(scope="session")
def _reported(tmp_path_factory):
    folder = on_hub(finished_study(tmp_path_factory.mktemp("reported") / "study"))
    with working_on(folder) as study:
        write_study_report(study)
        study.last_frame(1).parent.mkdir()
        Image.radial_gradient("L").save(study.last_frame(1))
    return folder


@pytest.fixture
def unpublished(hub, _reported, tmp_path):
    """A finished study that names lab/cubes."""
    return Publisher(hub, shutil.copytree(_reported, tmp_path / "study"))


@pytest.fixture
def published(unpublished):
    unpublished.publish()
    return unpublished
