import shutil

import pytest

from pairlab.store.folder import working_on
from tests.support.foreign import REAL, record_foreign
from tests.support.studies import write_study


@pytest.fixture(scope="session")
def _seven_episodes(tmp_path_factory):
    return record_foreign(tmp_path_factory.mktemp("foreign") / "cubes", range(7))


@pytest.fixture
def source(_seven_episodes, tmp_path):
    """Seven episodes with LeRobot's default codec, AV1."""
    return shutil.copytree(_seven_episodes, tmp_path / "cubes")


@pytest.fixture
def study(tmp_path):
    """Its design asks for two demonstrations each of T1-G1, T1-G2 and T2-G1."""
    with working_on(write_study(tmp_path / "study", REAL)) as held:
        yield held
