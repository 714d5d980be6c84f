"""`pairlab up`, `deploy` and `worker`."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from deployments.launch import SERVER_FOLDER, close_dead_runs, connected
from deployments.server import HOST, offered_to_other_commands, running_up
from deployments.workers import keep_working, study_slot, training_slots
from pairlab.config.parsing import STUDY_FILE
from pairlab.errors import UserError
from pairlab.machine import machine_folder, visible_gpus
from pairlab.store.folder import Study

EVERY_NETWORK = "0.0.0.0"


def up(folders: Sequence[Path], *, host: str, port: int) -> None:
    studies = [Study(folder) for folder in folders or [Path()] * Path(STUDY_FILE).exists()]
    if server := running_up():
        raise UserError(f"pairlab is up already, at {server.url}. Add studies to it with `pairlab deploy`.")
    if host not in (HOST, EVERY_NETWORK):
        raise UserError(f"--host is {HOST} for this computer alone, or {EVERY_NETWORK} for its networks.")
    planned_trials = [study_slot()]
    if visible_gpus() and any(study.settings.training.workers for study in studies):
        planned_trials += training_slots()
    home = (studies[0].folder if studies else machine_folder()) / SERVER_FOLDER
    with connected(home, host=host, port=port) as server, suppress(KeyboardInterrupt), ExitStack() as offer:
        if server and not server.process:
            raise UserError(f"Another command runs the server of {home.parent}. Wait for it to end.")
        if server:
            close_dead_runs()
            offer.enter_context(offered_to_other_commands(server))
        _register(studies)
        print(f"pairlab is up at {server.url if server else os.environ['PREFECT_API_URL']}", flush=True)
        keep_working(planned_trials, goes_on=lambda: server is None or server.is_running())
        raise UserError(f"The Prefect server stopped. Its log is in {home}.")


def deploy(folders: Sequence[Path]) -> None:
    studies = [Study(folder) for folder in folders or [Path()]]
    with connected(None):
        _register(studies)


def worker(memory_gb: float | None) -> None:
    planned_trials = training_slots(memory_gb)
    with connected(None), suppress(KeyboardInterrupt):
        _register([])
        for planned in planned_trials:
            print(f"Worker {planned.name} takes runs of up to {planned.queues[-1]}.", flush=True)
        keep_working(planned_trials)


def _register(studies: Sequence[Study]) -> None:
    from deployments.registry import register  # loads Prefect, which must first know its server

    for study, name in zip(studies, register(studies), strict=True):
        print(f"Deployed {study.folder} as {name}.")
