"""Run a flow on a study, with a server to report to."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from pkgutil import resolve_name

from deployments.server import OwnServer, own_server
from pairlab.errors import UserError
from pairlab.study.folder import working_on

PRIVATE_AND_QUIET = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    # Prefect would print a traceback for each user's mistake. The UI still gets every log line.
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
}


def run_flow(name: str, folder: Path) -> None:
    """`name` is a module of `flows`."""
    with working_on(folder) as study, connected(study.folder) as server:
        flow = resolve_name(f"flows.{name}:{name}_flow")
        if server and server.process:
            _close_dead_runs()
        flow(study.folder)


@contextmanager
def connected(folder: Path) -> Iterator[OwnServer | None]:
    """Enter before importing Prefect, which reads its settings once. None: PREFECT_API_URL names a server.

    A server in the user's Prefect profile is not used: it may be far away, and nobody asked to send it this.
    """
    with nullcontext() if os.environ.get("PREFECT_API_URL") else own_server(folder / ".prefect") as server:
        if server:
            for name in [name for name in os.environ if name.startswith("PREFECT_")]:
                del os.environ[name]  # they are meant for some other server
            os.environ.update(server.client_environment())
        os.environ.update(PRIVATE_AND_QUIET)
        # Prefect loads here while its server starts.
        from prefect import get_client
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker

        if server:
            server.wait_until_ready()
            _announce(server)
        else:
            with get_client(sync_client=True) as client:
                if client.api_healthcheck():
                    raise UserError(
                        "The Prefect server in PREFECT_API_URL does not answer. Start it, "
                        "or unset the variable and pairlab starts its own."
                    )
        try:
            yield server
        finally:  # or the last logs and task states would find the server gone
            APILogWorker.drain_all(timeout=10)
            EventsWorker.drain_all(timeout=10)


def _announce(server: OwnServer) -> None:
    # A terminal is the user's own; anything else may be a log.
    password = os.environ["PREFECT_API_AUTH_STRING"] if sys.stderr.isatty() else f"in {server.password_file}"
    print(f"Prefect UI: {server.url}  (password {password})", file=sys.stderr)


def _close_dead_runs() -> None:
    """The server has only just started, so a command whose run it still calls live was killed."""
    from prefect import get_client
    from prefect.client.schemas.filters import FlowRunFilter
    from prefect.states import Crashed

    live = FlowRunFilter.model_validate({"state": {"type": {"any_": ["PENDING", "RUNNING", "PAUSED"]}}})
    with get_client(sync_client=True) as client:
        for run in client.read_flow_runs(flow_run_filter=live):
            if run.deployment_id is None:
                client.set_flow_run_state(run.id, Crashed(message="Its process was killed."), force=True)
