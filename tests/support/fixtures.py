"""Costly things that many tests share."""

import os
import shutil

import pytest
from filelock import FileLock

from deployments.server import own_server
from tests.support.prefect_api import PrefectApi
from tests.support.studies import write_study


def built_once(tmp_path_factory, name, build):
    """A folder that `build` has filled, shared by the workers of one test run."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / name
    with FileLock(folder.with_suffix(".lock")):
        if not folder.with_suffix(".built").exists():
            shutil.rmtree(folder, ignore_errors=True)  # left by a build that failed
            build(folder)
            folder.with_suffix(".built").touch()
    return folder


@pytest.fixture(scope="session")
def server_home(tmp_path_factory):
    """Gives a folder the empty history of a server that has started once, which halves the next start."""

    def start_once(folder):
        with own_server(folder) as server:
            server.wait_until_ready()

    def prepare(home):
        home.mkdir(mode=0o700, exist_ok=True)
        for path in built_once(tmp_path_factory, "server", start_once).glob("prefect.db*"):
            shutil.copy(path, home)
        return home

    return prepare


@pytest.fixture(scope="session")
def prefect(tmp_path_factory, server_home):
    """A real server. Give `prefect.env` to a command, and it reports there and starts none of its own."""
    with own_server(server_home(tmp_path_factory.mktemp("prefect"))) as server:
        server.wait_until_ready()
        yield PrefectApi(server)


@pytest.fixture(scope="session")
def _trained_study(tmp_path_factory):
    from hardware.control.recording import record
    from hardware.robots.rigs import open_rig
    from pairlab.dataset.demonstrations import missing_demonstrations
    from pairlab.store.folder import working_on
    from pairlab.training.run import train_run
    from pairlab.training.runs import record_run, run_spec, untrained_runs

    def build(folder):
        with working_on(write_study(folder)) as study:
            record(study, open_rig(study.settings.rig), missing_demonstrations(study), lambda: None)
            for run in untrained_runs(study):
                record_run(study, run, train_run(run_spec(study, run), lambda _: None))

    return built_once(tmp_path_factory, "trained", build)


@pytest.fixture
def trained_study(_trained_study, tmp_path):
    """A copy of the tiny study, recorded and trained but not evaluated."""
    return shutil.copytree(_trained_study, tmp_path / "étude 1", symlinks=True)
