"""Libraries take some characters of a path for a pattern, an address or a variable."""

import json

import pytest

from deployments.server import own_server
from pairlab.store.folder import working_on
from pairlab.training.run import train_run
from pairlab.training.runs import run_spec, untrained_runs
from tests.store.test_damage import record
from tests.support.studies import TINY, edit_study, write_study

pytestmark = pytest.mark.slow
AWKWARD = "s[v2] a::b $HOME why? *#%41"


def test_such_a_study_is_recorded_into_twice_and_trained_with_no_hub(tmp_path, hub):
    folder = write_study(
        tmp_path / AWKWARD, TINY.replace("ions = 2", "ions = 1").replace("steps = 20", "steps = 2")
    )
    record(folder)
    edit_study(folder, "ions = 1", "ions = 2")
    record(folder)
    with working_on(folder) as study:
        [run] = untrained_runs(study)
        [manifest] = train_run(run_spec(study, run), lambda _: None)
    assert manifest.episodes == 6 and not hub.requests
    assert [path.name for path in tmp_path.iterdir()] == [AWKWARD]
    # The dataset does not hold the true positions under the name that stock LeRobot gives to any ACT.
    config = json.loads((study.runs / run.id / manifest.checkpoint / "config.json").read_bytes())
    assert (
        "observation.environment_state" in config["input_features"].keys() - study.dataset.info()["features"]
    )


def test_its_server_keeps_its_database_at_home(tmp_path, server_home):
    with own_server(home := server_home(tmp_path / AWKWARD)) as server:
        server.wait_until_ready()
        assert (home / "prefect.db-wal").exists()
    assert [path.name for path in tmp_path.iterdir()] == [AWKWARD]
