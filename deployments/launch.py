"""Run a flow on a study, with a server to report to."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from pkgutil import resolve_name

from deployments.server import HOST, OwnServer, own_server, running_up
from pairlab.errors import UserError
from pairlab.machine import machine_folder
from pairlab.store.folder import StudyBusyError, working_on
from tasks.remote.pools import GPU_POOL

SERVER_FOLDER = ".server"
PRIVATE_AND_QUIET = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    # Prefect would print a traceback for each user's mistake. The UI still gets every log line.
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
}


def run_flow(name: str, folder: Path, load_early: Callable[[], object] | None = None) -> None:
    """`name` is a module of `flows`. `load_early` is called while a new server starts."""
    flow = f"flows.{name}:{name}_flow"

    def load() -> None:
        resolve_name(flow)  # first: if another library sets logging up, Prefect's lines reach the terminal
        if load_early:
            load_early()

    with working_on(folder) as study, connected(study.folder / SERVER_FOLDER, meanwhile=load) as server:
        if server and server.process:
            close_dead_runs()
        with noticing_deletion():
            resolve_name(flow)(study.folder)


@contextmanager
def noticing_deletion() -> Iterator[None]:
    """Of a flow run, in Prefect's UI. The engine then fails anew, as it cannot store the run's last state."""
    from prefect.exceptions import ObjectNotFound

    from tasks.options import RUN_DELETED

    try:
        yield
    except Exception as error:
        if isinstance(error, ObjectNotFound) or any(str(one) == RUN_DELETED for one in _chain(error)):
            raise UserError(RUN_DELETED) from None
        raise


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__context__


@contextmanager
def connected(
    home: Path | None, *, host: str = HOST, port: int = 0, meanwhile: Callable[[], None] | None = None
) -> Iterator[OwnServer | None]:
    """To the server in PREFECT_API_URL (giving None), or that of `pairlab up`, or else a new one in `home`.

    Enter before importing Prefect, which reads its settings once. A server in the user's Prefect profile is
    not used: it may be far away, and nobody asked to send it this study.
    """
    with ExitStack() as running:
        server = None
        if not os.environ.get("PREFECT_API_URL"):
            server = running_up() or (
                running.enter_context(own_server(home, host=host, port=port)) if home else None
            )
            if server is None:
                raise UserError("No server is running. Start `pairlab up`, or name one in PREFECT_API_URL.")
            for name in [name for name in os.environ if name.startswith("PREFECT_")]:
                del os.environ[name]  # they are meant for some other server
            os.environ.update(server.client_environment())
        else:  # or a key from the user's profile would be sent to this server
            (profile := machine_folder() / "prefect").mkdir(mode=0o700, parents=True, exist_ok=True)
            os.environ.update(PREFECT_HOME=str(profile), PREFECT_PROFILES_PATH=str(profile / "profiles.toml"))
            os.environ.pop("PREFECT_PROFILE", None)
        os.environ.update(PRIVATE_AND_QUIET)
        logging.root.handlers.clear()  # importing LeRobot adds one, which would print all of Prefect's lines
        # Prefect loads here while its server starts.
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker

        if server:
            if server.process and meanwhile:
                meanwhile()
            server.wait_until_ready()
            _announce(server)
        else:
            _check_named_server()
        try:
            yield server
        finally:  # or the last logs and task states would find the server gone
            APILogWorker.drain_all(timeout=10)
            EventsWorker.drain_all(timeout=10)


def close_dead_runs() -> None:
    """Of a server that has only just started. A GPU worker may have outlived it, and so may a command."""
    from prefect import get_client
    from prefect.client.schemas.filters import FlowRunFilter
    from prefect.states import Crashed

    live = {"state": {"type": {"any_": ["PENDING", "RUNNING", "PAUSED", "CANCELLING"]}}}
    with get_client(sync_client=True) as client:
        runs = client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(live))
        if any(map(_is_busy, {run.parameters["folder"] for run in runs if "folder" in run.parameters})):
            return
        for run in runs:
            if run.work_pool_name != GPU_POOL:
                client.set_flow_run_state(run.id, Crashed(message="Its process was killed."), force=True)


def _is_busy(folder: str) -> bool:
    try:
        with working_on(folder):
            return False
    except UserError as refusal:
        return isinstance(refusal, StudyBusyError)


def _announce(server: OwnServer) -> None:
    # A terminal is the user's own; anything else may be a log.
    password = os.environ["PREFECT_API_AUTH_STRING"] if sys.stderr.isatty() else f"in {server.password_file}"
    print(f"Prefect UI: {server.url}  (password {password})", file=sys.stderr)


def _check_named_server() -> None:
    import httpx
    from prefect import get_client

    try:
        with get_client(sync_client=True) as client:
            client.read_flow_runs(limit=1)
    except httpx.HTTPStatusError as refusal:
        raise UserError(
            f"The server in PREFECT_API_URL answers {refusal.response.status_code}. Check that it ends in "
            "/api, and put its password in PREFECT_API_AUTH_STRING (for Prefect Cloud, PREFECT_API_KEY)."
        ) from None
    except (httpx.HTTPError, RuntimeError):
        raise UserError(
            "The server in PREFECT_API_URL does not answer. Start it, or unset it to use pairlab's own."
        ) from None
