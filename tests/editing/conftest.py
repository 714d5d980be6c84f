import shutil

import pytest

from tests.support.edits import WITH_A_VLA, finish
from tests.support.studies import write_study


@pytest.fixture(scope="session")
def _finished(tmp_path_factory):
    folders = {
        adopted: write_study(tmp_path_factory.mktemp("finished"), WITH_A_VLA) for adopted in (False, True)
    }
    for adopted, folder in folders.items():
        assert finish(folder, adopted=adopted) == (6, 2, 22)
    return folders


@pytest.fixture
def folder(_finished, tmp_path):
    """A finished study of a real arm, with ACT and a policy that reads its instruction."""
    return shutil.copytree(_finished[False], tmp_path / "my study")


@pytest.fixture(params=["recorded", "adopted"])
def either(request, _finished, tmp_path):
    return shutil.copytree(_finished[request.param == "adopted"], tmp_path / "my study")
