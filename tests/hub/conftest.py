import shutil
from io import BytesIO

import pytest
from PIL import Image

from pairlab.evaluation.reporting import write_study_report
from pairlab.store.folder import working_on
from tests.hub.fixtures import repo, waits  # noqa: F401
from tests.hub.studies import Publisher, on_hub
from tests.support.damage import finished_study


@pytest.fixture(scope="session")
def _reported(tmp_path_factory):
    folder = on_hub(finished_study(tmp_path_factory.mktemp("reported") / "study"))
    with working_on(folder) as study:
        write_study_report(study)
        Image.radial_gradient("L").save(frame := BytesIO(), "JPEG")
        study.files.write(study.last_frame(1), frame.getvalue())
    return folder


@pytest.fixture
def unpublished(hub, _reported, tmp_path):
    """A finished study that names lab/cubes."""
    return Publisher(hub, shutil.copytree(_reported, tmp_path / "study"))


@pytest.fixture
def published(unpublished):
    unpublished.publish()
    return unpublished
