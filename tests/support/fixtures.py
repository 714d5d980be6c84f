"""Costly things that many tests share."""

import shutil

import pytest

from deployments.server import own_server
from tests.support.prefect_api import PrefectApi
from tests.support.studies import write_study


@pytest.fixture(scope="session")
def prefect(tmp_path_factory):
    """A real server. Give `prefect.env` to a command, and it reports there and starts none of its own."""
    with own_server(tmp_path_factory.mktemp("prefect")) as server:
        server.wait_until_ready()
        yield PrefectApi(server)


@pytest.fixture(scope="session")
def _trained_study(tmp_path_factory):
    from hardware.recording import record
    from hardware.rigs import open_rig
    from pairlab.study.episodes import missing_demonstrations
    from pairlab.study.folder import working_on
    from pairlab.study.runs import record_run, run_spec, untrained_runs
    from pairlab.training.run import train_run

    with working_on(write_study(tmp_path_factory.mktemp("trained"))) as study:
        record(study, open_rig(study.settings.rig), missing_demonstrations(study), lambda: None)
        for run in untrained_runs(study):
            record_run(study, run, train_run(run_spec(study, run), lambda _: None))
    return study.folder


@pytest.fixture
def trained_study(_trained_study, tmp_path):
    """A copy of the tiny study, recorded and trained but not evaluated."""
    return shutil.copytree(_trained_study, tmp_path / "étude 1", symlinks=True)
