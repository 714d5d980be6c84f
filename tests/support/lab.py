"""`pairlab up` and its workers, as a lab runs them."""

import signal
from contextlib import contextmanager

import psutil

from deployments.server import OwnServer
from tests.support.prefect_api import PrefectApi
from tests.support.processes import gone
from tests.support.studies import start
from tests.support.waiting import wait_until


@contextmanager
def running(*arguments, log, until, env=None):
    """A command that runs until it is stopped, once it has printed `until`."""
    with log.open("w") as output, start(*arguments, stdout=output, env=env) as command:
        wait_until(lambda: until in log.read_text() or command.poll() is not None)
        assert command.poll() is None, log.read_text()
        yield command


@contextmanager
def up(folder, logs):
    """Ends with Ctrl-C, which must stop all that it started."""
    with running("up", folder, log=logs / "up.log", until="pairlab is up at http://127.0.0.1:") as command:
        yield PrefectApi(OwnServer(folder / ".server", None))
        children = psutil.Process(command.pid).children(recursive=True)
        command.send_signal(signal.SIGINT)
        assert command.wait(60) == 0
        wait_until(lambda: all(map(gone, children)), seconds=20)


def worker(home, api, hub):
    """On a machine of its own: it gets the two addresses and their secrets, and no folder of the study."""
    home.mkdir(exist_ok=True)
    env = hub.environment(home) | api.env | {"PAIRLAB_HOME": str(home), "PREFECT_HOME": str(home / "prefect")}
    return running("worker", log=home / "worker.log", until="takes runs of up to 2-gb", env=env)


def deployment(api, flow):
    [found] = api.post("/deployments/filter", flows={"name": {"any_": [flow]}})
    return found


def start_run(api, flow):
    return api.post(f"/deployments/{deployment(api, flow)['id']}/create_flow_run")


def ended(api, run):
    return wait_until(lambda: _final_state(api, run), seconds=600, every=0.5)


def wait_during(api, run, condition):
    """Fails at once, with the logs, if the run ends first."""
    wait_until(lambda: condition() or _final_state(api, run), seconds=600, every=0.5)
    value = condition()
    assert value, logged(api)
    return value


def _final_state(api, run):
    state = api.get(f"/flow_runs/{run['id']}")["state"]
    return state if state["type"] in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED") else None


def logged(api):
    return "\n".join(line["message"] for line in api.post("/logs/filter", sort="TIMESTAMP_DESC"))
