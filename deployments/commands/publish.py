"""`pairlab publish`, and `pairlab init --from`."""

from pathlib import Path

from deployments.commands.status import show_status
from pairlab.errors import UserError
from pairlab.hub.access import check_access
from pairlab.hub.rebuild import rebuild_study
from pairlab.store.folder import Study


def publish(folder: Path) -> None:
    check_access(Study(folder))  # before a server has been started for nothing
    from deployments.launch import run_flow

    run_flow("publish", folder)


def rebuild(folder: Path, source: str, *, preset: str | None, with_trials: bool) -> None:
    if preset:
        raise UserError("Give --preset or --from, not both.")
    print(f"Rebuilt {rebuild_study(folder, source, with_trials=with_trials)} in {folder}.")
    show_status(folder, as_json=False)
